-- Endpoints and queue definitions that an open transaction has locked, with its session.
-- FORCESEEK excludes a scan of IX_Endpoints_Group, whose keys a send does not lock.
CREATE OR ALTER VIEW broker._RowLockOwners
AS
SELECT e.Handle, CAST(NULL AS int) AS QueueId, e.SessionId FROM broker._Endpoints AS e WITH (NOLOCK)
WHERE NOT EXISTS (SELECT 1 FROM broker._UnlockedEndpoints AS u WITH (FORCESEEK) WHERE u.Handle = e.Handle)
UNION ALL
SELECT NULL, l.QueueId, l.SessionId FROM broker._QueueLocks AS l WITH (NOLOCK)
WHERE l.LockKind = 'DEFINITION' AND l.QueueId NOT IN (SELECT QueueId FROM broker._StableQueues);
