-- Queues, dropped ones included, that no other open transaction is declaring, moving or dropping.
CREATE OR ALTER VIEW broker._StableQueues
AS
SELECT QueueId FROM broker._UnlockedQueueLocks WHERE LockKind = 'DEFINITION';
