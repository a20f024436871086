-- For each queue, the first unordered message of each gap between its readers' leases. Expired ones are left to housekeeping.
CREATE OR ALTER VIEW broker._UnleasedHeads
AS
SELECT g.QueueId, h.Position
FROM (SELECT QueueId, CAST(0 AS bigint) AS Start FROM broker._QueueStates WITH (NOLOCK)
      UNION ALL
      SELECT QueueId, ToPosition FROM broker._Leases WITH (NOLOCK) WHERE GroupKey = N'') AS g
CROSS APPLY (SELECT TOP (1) m.Position FROM broker._Messages AS m WITH (FORCESEEK, READPAST, READCOMMITTEDLOCK)
             WHERE m.QueueId = g.QueueId AND m.StorageState = 0 AND m.PartitionKey = N'' AND m.Position > g.Start
               AND (m.ExpiresAt IS NULL OR m.ExpiresAt > SYSUTCDATETIME())
             ORDER BY m.Position) AS h
WHERE NOT EXISTS (SELECT 1 FROM broker._Leases AS l WITH (NOLOCK)
                  WHERE l.QueueId = g.QueueId AND l.GroupKey = N'' AND h.Position BETWEEN l.FromPosition AND l.ToPosition);
