-- Unlocked watermarks. DueAt only caches ReadyAt, which is derived from the partition's first unexpired message, and is NULL if it has none.
-- AwaitsAdoption is 1 while a message of the partition lies in a queue that its service has left.
CREATE OR ALTER VIEW broker._Watermarks
AS
SELECT t.QueueId, t.PartitionKey, t.LastPosition, t.DispatchOrder, t.Priority, t.DueAt, t.Handle,
       (SELECT TOP (1) m.ReadyAt FROM broker._QueuedMessages AS m WITH (NOLOCK)
        WHERE m.QueueId = t.QueueId AND m.PartitionKey = t.PartitionKey AND (m.ExpiresAt IS NULL OR m.ExpiresAt > SYSUTCDATETIME())
        ORDER BY m.Position) AS ReadyAt,
       COALESCE((SELECT TOP (1) 1 FROM broker._FormerTargets AS f WITH (NOLOCK)
                 WHERE f.ServiceId > 0
                   AND (f.QueueId = t.QueueId OR t.QueueId = (SELECT s.QueueId FROM broker._Services AS s WITH (NOLOCK) WHERE s.ServiceId = f.ServiceId))
                   AND (SELECT TOP (1) 1 FROM broker._Messages AS m WITH (NOLOCK)
                        WHERE m.QueueId = f.QueueId AND m.StorageState = 0 AND m.PartitionKey = t.PartitionKey AND m.ServiceId = f.ServiceId
                        ORDER BY m.Position) = 1), 0) AS AwaitsAdoption
FROM broker._UnlockedWatermarks AS t;
