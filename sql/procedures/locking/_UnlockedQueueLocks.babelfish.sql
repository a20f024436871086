CREATE OR ALTER VIEW broker._UnlockedQueueLocks
AS
SELECT QueueId, LockKind
FROM broker._QueueLocks
WHERE CASE WHEN xmax = 0 OR xmax = xmin THEN 0 ELSE broker._IsOpenTransaction(CAST(CAST(xmax AS text) AS bigint)) END = 0;
