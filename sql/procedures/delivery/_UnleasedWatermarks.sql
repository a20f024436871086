-- Watermarks of the partitions that may be leased. The group is looked up each time, because a dialog can be moved.
CREATE OR ALTER VIEW broker._UnleasedWatermarks
AS
SELECT t.QueueId, t.PartitionKey, t.LastPosition, t.DispatchOrder, t.Priority, t.DueAt, t.ReadyAt, t.Handle, t.GroupKey
FROM (SELECT QueueId, PartitionKey, LastPosition, DispatchOrder, Priority, DueAt, ReadyAt, Handle, AwaitsAdoption,
             CASE WHEN Handle IS NULL THEN PartitionKey
                  ELSE COALESCE((SELECT CAST(e.GroupId AS nvarchar(402)) FROM broker._Endpoints AS e WITH (NOLOCK) WHERE e.Handle = k.Handle), PartitionKey)
             END COLLATE Latin1_General_BIN2 AS GroupKey
      FROM broker._Watermarks AS k) AS t
WHERE (SELECT TOP (1) 1 FROM broker._Leases AS l WITH (NOLOCK) WHERE l.QueueId = t.QueueId AND l.GroupKey = t.GroupKey) IS NULL
  AND (t.Handle IS NULL
       OR ((SELECT TOP (1) 1 FROM broker._Leases AS l WITH (NOLOCK) WHERE l.QueueId = t.QueueId AND l.PartitionKey = t.PartitionKey) IS NULL
           AND (SELECT TOP (1) 1 FROM broker._PendingEnds AS p WITH (NOLOCK) WHERE p.Handle = t.Handle) IS NULL))
  AND t.AwaitsAdoption = 0
  AND NOT EXISTS (SELECT 1 FROM broker._UncommittedWakeups AS w WHERE w.QueueId = t.QueueId AND w.PartitionKey = t.PartitionKey);
