-- Makes the activator skip a queue until this transaction ends, and waits up to @TimeoutMs for the batches that it has already claimed.
-- It locks no row that a reader needs, so readers finish and give up their slots. The caller holds the catalog's lock.
CREATE OR ALTER PROCEDURE broker._StopClaims
    @QueueId   int,
    @TimeoutMs int,
    @IsIdle    bit = NULL OUTPUT
AS
BEGIN
    DECLARE @Deadline datetime2 = DATEADD(millisecond, @TimeoutMs, SYSUTCDATETIME());
    -- SessionId must change, as in broker._LockQueue, even if this session was the last to lock the row.
    UPDATE broker._QueueLocks WITH (UPDLOCK) SET SessionId = NULL WHERE QueueId = @QueueId AND LockKind = 'DEFINITION';
    UPDATE broker._QueueLocks WITH (UPDLOCK) SET SessionId = @@SPID WHERE QueueId = @QueueId AND LockKind = 'DEFINITION';
    SET @IsIdle = 0;
    WHILE @IsIdle = 0 AND SYSUTCDATETIME() < @Deadline
    BEGIN
        -- A claim in progress has not yet committed its leases, so it is tested first.
        IF EXISTS (SELECT 1 FROM broker._UnlockedQueueLocks WHERE QueueId = @QueueId AND LockKind = 'CLAIM')
            IF NOT EXISTS (SELECT 1 FROM broker._ReaderLeases AS l
                           JOIN broker._Readers AS r WITH (NOLOCK) ON r.QueueId = l.QueueId AND r.ReaderId = l.ReaderId
                           WHERE l.QueueId = @QueueId AND l.SessionId <> @@SPID
                             AND (r.RunningMessageId IS NOT NULL OR r.ReaderId NOT IN (SELECT ReaderId FROM broker._ExpiredReaders)))
                SET @IsIdle = 1;
        IF @IsIdle = 0 EXEC broker._Sleep 20;
    END;
END;
