-- Partitions whose messages another open transaction is retrying, discarding or moving. A read of those messages would wait for it.
CREATE OR ALTER VIEW broker._UncommittedWakeups
AS
SELECT w.QueueId, w.PartitionKey, w.Handle, w.SessionId
FROM broker._PartitionWatermarks AS w WITH (NOLOCK)
WHERE w.LastPosition = 0
  AND NOT EXISTS (SELECT 1 FROM broker._UnlockedWatermarks AS u
                  WHERE u.QueueId = w.QueueId AND u.PartitionKey = w.PartitionKey AND u.LastPosition = 0 AND u.DispatchOrder = w.DispatchOrder);
