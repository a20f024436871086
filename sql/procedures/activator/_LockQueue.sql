-- Serializes a queue's claims. Lock order: the reader's row, this row, watermarks, messages. Never call it in a user's transaction.
CREATE OR ALTER PROCEDURE broker._LockQueue
    @QueueId int
AS
BEGIN
    -- SessionId must change: SQL Server may read an unmodified page without row locks, and READPAST would then not skip the row.
    UPDATE broker._QueueLocks WITH (UPDLOCK) SET SessionId = CASE WHEN SessionId = @@SPID THEN NULL ELSE @@SPID END
    WHERE QueueId = @QueueId AND LockKind = 'CLAIM';
END;
