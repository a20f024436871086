-- Work that waits for an open transaction, and that transaction's session. The activator's own transactions are left out.
CREATE OR ALTER VIEW broker.Blockers
AS
SELECT q.Name AS QueueName, CAST(b.Reason AS varchar(20)) AS Reason,
       CAST(CASE WHEN LEFT(b.PartitionKey, 1) = N'k' THEN SUBSTRING(b.PartitionKey, 2, 401) END AS nvarchar(402)) AS OrderingKey,
       b.Handle AS ConversationHandle, b.SessionId AS BlockingSessionId, b.WaitingSince
FROM (SELECT o.QueueId, 'DECLARATION' AS Reason, CAST(NULL AS nvarchar(402)) COLLATE Latin1_General_BIN2 AS PartitionKey, o.Handle, o.SessionId,
             (SELECT MIN(m.SentAt) FROM broker._Messages AS m WITH (NOLOCK) WHERE m.QueueId = o.QueueId AND m.StorageState = 0) AS WaitingSince
      FROM broker._RowLockOwners AS o WHERE o.QueueId IS NOT NULL
      UNION ALL
      SELECT s.QueueId, 'DIALOG', NULL, o.Handle, o.SessionId,
             COALESCE((SELECT MIN(p.RequestedAt) FROM broker._PendingEnds AS p WITH (NOLOCK) WHERE p.Handle IN (e.Handle, e.FarHandle)),
                      (SELECT MIN(m.SentAt) FROM broker._Messages AS m WITH (NOLOCK)
                       WHERE m.QueueId = s.QueueId AND m.StorageState = 0 AND m.PartitionKey = CAST(e.Handle AS nvarchar(402))))
      FROM broker._RowLockOwners AS o
      JOIN broker._Endpoints AS e WITH (NOLOCK) ON e.Handle = o.Handle
      JOIN broker._Services AS s WITH (NOLOCK) ON s.ServiceId = e.ServiceId
      UNION ALL
      SELECT DISTINCT w.QueueId, 'RETRY_OR_DISCARD', w.PartitionKey, w.Handle, w.SessionId,
             (SELECT MAX(m.SentAt) FROM broker._Messages AS m WITH (NOLOCK) WHERE m.QueueId = w.QueueId AND m.StorageState = 0 AND m.PartitionKey = w.PartitionKey)
      FROM broker._UncommittedWakeups AS w WHERE w.QueueId IN (SELECT QueueId FROM broker._StableQueues)
      UNION ALL
      SELECT r.QueueId, 'HANDLER', NULL, NULL, r.BlockingSessionId,
             COALESCE((SELECT MIN(l.LeasedAt) FROM broker._Leases AS l WITH (NOLOCK) WHERE l.ReaderId = r.ReaderId), SYSUTCDATETIME())
      FROM broker._BlockedReaders AS r) AS b
JOIN broker._QueueRecords AS q ON q.QueueId = b.QueueId
WHERE b.WaitingSince IS NOT NULL AND NOT EXISTS (SELECT 1 FROM broker._Readers AS r WITH (NOLOCK) WHERE r.SessionId = b.SessionId);
