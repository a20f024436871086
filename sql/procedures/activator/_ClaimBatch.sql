-- Leases a reader's next batch, under the queue's lock. @ClaimedCount becomes -1 if the reader should stop.
CREATE OR ALTER PROCEDURE broker._ClaimBatch
    @QueueId      int,
    @ReaderId     bigint,
    @Size         int,
    @HandledCount int, -- Of the batch that has just ended.
    @ClaimedCount int OUTPUT
AS
BEGIN
    DECLARE @Readers int, @OnError varchar(10), @From bigint, @HasWatermarks int, @HasFailures int;
    SELECT @Readers = q.MaxQueueReaders, @OnError = q.OnError,
           @Size = CASE WHEN q.MaxBatchSize < @Size THEN q.MaxBatchSize ELSE @Size END,
           @HasFailures = (SELECT CASE WHEN s.ConsecutiveFailureCount > 0 OR s.Fault IS NOT NULL THEN 1 ELSE 0 END
                           FROM broker._QueueStates AS s WITH (NOLOCK) WHERE s.QueueId = @QueueId),
           @From = (SELECT MIN(h.Position) FROM broker._UnleasedHeads AS h WHERE h.QueueId = @QueueId),
           @HasWatermarks = (SELECT TOP (1) 1 FROM broker._PartitionWatermarks AS t WITH (NOLOCK) WHERE t.QueueId = @QueueId AND t.DueAt <= SYSUTCDATETIME() ORDER BY t.DueAt)
    FROM broker._ActiveQueues AS q
    WHERE q.QueueId = @QueueId AND COALESCE(q.HandlerKind, '') <> 'RECEIVER'
      AND q.MaxQueueReaders > (SELECT COUNT(*) FROM broker._Readers WITH (FORCESEEK, NOLOCK) WHERE QueueId = @QueueId AND ReaderId < @ReaderId);

    IF @HandledCount > 0 AND COALESCE(@HasFailures, 1) = 1
        UPDATE broker._UnlockedQueueStates SET ConsecutiveFailureCount = 0, FaultKind = NULL, Fault = NULL, FaultSince = NULL, FaultRetryAt = NULL
        WHERE QueueId = @QueueId;

    SET @ClaimedCount = CASE WHEN @Readers IS NULL THEN -1 ELSE 0 END;
    IF @HasWatermarks = 1 EXEC broker._ClaimPartitions @QueueId, @ReaderId, @Size, @Readers, @OnError, @From, @ClaimedCount OUTPUT;
    IF @ClaimedCount <> 0 OR @From IS NULL RETURN;

    -- Unordered messages are leased as a run, with one row whatever its length.
    DECLARE @To bigint = @From;
    IF @Size > 1 EXEC broker._GetClaimRange @QueueId, @Size, @Readers, @From, @To OUTPUT, @ClaimedCount OUTPUT;
    ELSE SET @ClaimedCount = 1;
    IF @ClaimedCount > 0
        INSERT INTO broker._Leases (ReaderId, PartitionKey, QueueId, GroupKey, Priority, DispatchOrder, FromPosition, ToPosition)
        VALUES (@ReaderId, N'', @QueueId, N'', 5, @From, @From, @To);
END;
