-- The rows of broker._QueueLocks that no other transaction has locked.
CREATE OR ALTER VIEW broker._UnlockedQueueLocks
AS
SELECT QueueId, LockKind
FROM broker._QueueLocks WITH (READPAST, READCOMMITTEDLOCK);
