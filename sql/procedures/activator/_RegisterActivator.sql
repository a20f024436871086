-- Adds an activator that is starting, or that was removed when its lease expired.
CREATE OR ALTER PROCEDURE broker._RegisterActivator
    @ActivatorId  bigint,
    @Name         nvarchar(256),
    @LeaseMs      int,
    @IsDraining   bit,
    @Queues       nvarchar(max), -- Empty for all.
    @GoQueues     nvarchar(max),
    @Destinations nvarchar(max)
AS
BEGIN
    SET NOCOUNT, XACT_ABORT ON;
    DECLARE @Now datetime2 = SYSUTCDATETIME();
    BEGIN TRANSACTION;
    INSERT INTO broker._Activators (ActivatorId, Name, ServesAllQueues, IsDraining, StartedAt, HeartbeatAt, LeaseExpiresAt, Destinations)
    VALUES (@ActivatorId, @Name, CASE WHEN @Queues = N'' THEN 1 ELSE 0 END, @IsDraining, @Now, @Now, DATEADD(millisecond, @LeaseMs, @Now), @Destinations);
    INSERT INTO broker._ActivatorQueues (ActivatorId, QueueName, HasGoHandler)
    SELECT @ActivatorId, LEFT(Item, 256), 0 FROM broker._ListItems(@Queues)
    UNION ALL
    SELECT @ActivatorId, LEFT(Item, 256), 1 FROM broker._ListItems(@GoQueues);
    COMMIT;
END;
