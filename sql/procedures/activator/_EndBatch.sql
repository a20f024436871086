-- The last statement of a batch's transaction: releases its leases and claims the next batch, which saves a commit.
CREATE OR ALTER PROCEDURE broker._EndBatch
    @QueueId      int,
    @ReaderId     bigint,
    @FencingToken bigint,
    @MaxBatchSize int,
    @HandledCount int,
    @ElapsedMs    int,
    @ClaimedCount int OUTPUT
AS
BEGIN
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
    SET NOCOUNT ON;
    DECLARE @InterceptedCount int;
    IF @HandledCount < @ClaimedCount
    BEGIN
        EXEC broker._ProcessSystemAndExpired @ReaderId, @InterceptedCount OUTPUT;
        SET @HandledCount = @HandledCount + @InterceptedCount;
    END;

    -- After work, this also proves that the transaction is still the one that began it.
    UPDATE broker._Readers WITH (UPDLOCK) SET SessionId = @@SPID WHERE QueueId = @QueueId AND ReaderId = @ReaderId AND FencingToken = @FencingToken + 1;
    IF @@ROWCOUNT = 0
    BEGIN
        IF @HandledCount > 0
            THROW 51104, N'The handler replaced the transaction that it was given. It must not roll back or commit more than it began.', 2;
        THROW 51201, N'The reader''s fencing token is stale: its lease expired, or it was stopped.', 1;
    END;

    -- broker._LockQueue, without the cost of the call.
    UPDATE broker._QueueLocks WITH (UPDLOCK) SET SessionId = CASE WHEN SessionId = @@SPID THEN NULL ELSE @@SPID END
    WHERE QueueId = @QueueId AND LockKind = 'CLAIM';
    -- A batch is one unordered range, which has no watermarks to put back, or some partitions.
    DELETE l FROM broker._Leases AS l WITH (FORCESEEK) WHERE l.ReaderId = @ReaderId AND DATALENGTH(l.PartitionKey) = 0;
    IF @@ROWCOUNT = 0 EXEC broker._ReleaseLeases @ReaderId;

    -- The next batch is sized to take about 100 ms at the speed of this one, and is at most four times as large.
    DECLARE @Size int = CASE WHEN @HandledCount = 0 THEN 1 WHEN @ElapsedMs <= 25 THEN @HandledCount * 4 ELSE 1 + (@HandledCount * 100 - 1) / @ElapsedMs END;
    IF @Size > @MaxBatchSize SET @Size = @MaxBatchSize;
    EXEC broker._ClaimBatch @QueueId, @ReaderId, @Size, @HandledCount, @ClaimedCount OUTPUT;
END;
