-- Watermarks of empty partitions. A user's transaction that empties a partition locks its watermarks, so a rollback restores both.
CREATE OR ALTER VIEW broker._ObsoleteWatermarks
AS
SELECT t.QueueId, t.PartitionKey, t.DispatchOrder, t.Priority, t.DueAt
FROM broker._UnlockedWatermarks AS t
WHERE (SELECT TOP (1) 1 FROM broker._Messages AS m WITH (NOLOCK)
       WHERE m.QueueId = t.QueueId AND m.StorageState = 0 AND m.PartitionKey = t.PartitionKey ORDER BY m.Position) IS NULL
  AND (SELECT TOP (1) 1 FROM broker._Leases AS l WITH (NOLOCK) WHERE l.QueueId = t.QueueId AND l.PartitionKey = t.PartitionKey) IS NULL;
