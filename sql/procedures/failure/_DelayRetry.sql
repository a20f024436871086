-- Sets when a failed message is due again: after its queue's backoff if it has finished a cycle of attempts, and no sooner than @RetryAfterSeconds.
CREATE OR ALTER PROCEDURE broker._DelayRetry
    @MessageId         bigint,
    @FinishedCycle     int, -- From 1, or NULL within a cycle.
    @RetryAfterSeconds int
AS
BEGIN
    DECLARE @QueueId int, @PartitionKey nvarchar(402), @Position bigint, @Delay float, @Backoff varchar(20), @MaxDelay int;
    SELECT @QueueId = m.QueueId, @PartitionKey = m.PartitionKey, @Position = m.Position,
           @Delay = q.RetryDelaySeconds, @Backoff = q.Backoff, @MaxDelay = q.MaxRetryDelaySeconds
    FROM broker._Messages AS m WITH (FORCESEEK, READCOMMITTED)
    JOIN broker._Queues AS q WITH (READCOMMITTED) ON q.QueueId = m.QueueId
    WHERE m.MessageId = @MessageId;

    IF @FinishedCycle IS NULL SET @Delay = 0;
    ELSE IF @Backoff = 'EXPONENTIAL'
    BEGIN
        SET @Delay = @Delay * POWER(CAST(2 AS float), CASE WHEN @FinishedCycle < 32 THEN @FinishedCycle - 1 ELSE 31 END);
        IF @Delay > @MaxDelay SET @Delay = @MaxDelay;
    END;
    IF @Delay < @RetryAfterSeconds SET @Delay = @RetryAfterSeconds;

    -- An unordered message waits in a partition of its own, where it delays no other. Its retry follows all that was sent before now.
    DECLARE @DueAt datetime2 = DATEADD(second, CAST(@Delay AS int), SYSUTCDATETIME()), @DispatchOrder bigint;
    UPDATE m
    SET DueAt = @DueAt, DelayedAt = SYSUTCDATETIME(),
        PartitionKey = CASE WHEN PartitionKey = N'' THEN CONCAT(N'm', MessageId) ELSE PartitionKey END
    FROM broker._Messages AS m WITH (FORCESEEK) WHERE MessageId = @MessageId;
    IF @PartitionKey <> N'' RETURN;
    EXEC broker._NextPosition @DispatchOrder OUTPUT;
    INSERT INTO broker._PartitionWatermarks (QueueId, PartitionKey, LastPosition, DispatchOrder, Priority, DueAt)
    VALUES (@QueueId, CONCAT(N'm', @MessageId), @Position, @DispatchOrder, 5, @DueAt);
END;
