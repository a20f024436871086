-- Creates or updates a schedule, and its queue. Activators read the expression, and report a bad one in broker.Schedules.
CREATE OR ALTER PROCEDURE broker.DeclareSchedule
    @Name      nvarchar(max),
    @Procedure nvarchar(max) = NULL,
    @Cron      nvarchar(max) = NULL,
    @TimeZone  nvarchar(max) = NULL,
    @Enabled   bit = NULL,
    @OnOverlap nvarchar(max) = NULL,
    @OnMissed  nvarchar(max) = NULL,
    @TransactionMode nvarchar(max) = NULL
AS
BEGIN
    SET NOCOUNT, CONCAT_NULL_YIELDS_NULL ON;
    SET ROWCOUNT 0;
    SET @Cron = LTRIM(RTRIM(@Cron));
    EXEC broker._RequireName N'@Name', @Name;
    IF @Cron IS NOT NULL EXEC broker._RequireName N'@Cron', @Cron, 200;
    IF @TimeZone IS NOT NULL EXEC broker._RequireName N'@TimeZone', @TimeZone, 100;
    EXEC broker._RequireChoice N'@OnOverlap', @OnOverlap OUTPUT, N'SKIP, QUEUE';
    EXEC broker._RequireChoice N'@OnMissed', @OnMissed OUTPUT, N'RUN_ONCE, SKIP';
    EXEC broker._RequireChoice N'@TransactionMode', @TransactionMode OUTPUT, N'AUTO, BROKER, OWN';
    IF LEFT(@Cron, 1) <> N'@' AND (SELECT COUNT(*) FROM broker._ListItems(REPLACE(REPLACE(REPLACE(@Cron, N',', N'.'), NCHAR(9), N','), N' ', N','))) NOT IN (5, 6)
        EXEC broker._Throw 51001, N'@Cron is ''{1}'', but needs five fields: minute, hour, day of the month, month and day of the week. Seconds may come first.', @Cron;

    DECLARE @Queue nvarchar(512) = N'schedule:' + @Name, @QueueId int, @ObjectId int, @Handler nvarchar(600),
            @OwnsTransaction bit = CASE WHEN @@TRANCOUNT = 0 THEN 1 ELSE 0 END;
    IF @Procedure IS NOT NULL EXEC broker._FindProcedure @Procedure, @ObjectId OUTPUT, @Handler OUTPUT;
    IF (@Procedure IS NULL OR @Cron IS NULL) AND NOT EXISTS (SELECT 1 FROM broker._Schedules WHERE Name = @Name)
        EXEC broker._Throw 51001, N'Schedule ''{1}'' is new, so it needs a @Procedure and a @Cron.', @Name;
    IF EXISTS (SELECT 1 FROM broker._Queues AS q WHERE q.Name = @Queue AND NOT EXISTS (SELECT 1 FROM broker._Schedules AS s WHERE s.QueueId = q.QueueId))
        EXEC broker._Throw 51015, N'Queue ''{1}'' exists and is not a schedule''s. Drop it first, or give the schedule another name.', @Queue;

    SET XACT_ABORT ON;
    BEGIN TRY
        BEGIN TRANSACTION;
        EXEC broker._EnsureQueue @Queue, @QueueId OUTPUT, @HandlerTimeoutSeconds = 0;
        IF NOT EXISTS (SELECT 1 FROM broker._Schedules WHERE QueueId = @QueueId)
            INSERT INTO broker._Schedules (QueueId, Name, Cron, EvaluatedThrough) VALUES (@QueueId, @Name, @Cron, SYSUTCDATETIME());
        -- New times count from now. A declaration that leaves them alone loses no tick that is owed.
        UPDATE broker._Schedules
        SET Cron = COALESCE(@Cron, Cron), TimeZone = COALESCE(@TimeZone, TimeZone), IsEnabled = COALESCE(@Enabled, IsEnabled),
            EvaluatedThrough = SYSUTCDATETIME(), NextTickAt = NULL, Problem = NULL, Revision = Revision + 1
        WHERE QueueId = @QueueId AND (Cron <> @Cron OR TimeZone <> @TimeZone OR IsEnabled <> @Enabled OR Problem IS NOT NULL);
        UPDATE broker._Schedules SET OnOverlap = COALESCE(@OnOverlap, OnOverlap), OnMissed = COALESCE(@OnMissed, OnMissed) WHERE QueueId = @QueueId;

        IF @TransactionMode IS NOT NULL UPDATE broker._Queues SET TransactionMode = @TransactionMode WHERE QueueId = @QueueId;

        -- With no parameters recorded, the runner passes no arguments. Each run has a transaction to itself.
        IF @Handler IS NOT NULL
        BEGIN
            UPDATE broker._Queues SET HandlerKind = 'MESSAGE', Handler = @Handler, MaxBatchSize = 1 WHERE QueueId = @QueueId;
            EXEC broker._DefineRunner @QueueId;
        END;
        COMMIT;
    END TRY
    BEGIN CATCH
        IF @OwnsTransaction = 1 AND @@TRANCOUNT > 0 ROLLBACK;
        THROW;
    END CATCH;
END;
