-- broker.QueueStatus with exact counts, for which it reads every waiting and errored message once.
-- A message has no age until it is due.
CREATE OR ALTER VIEW broker.QueueHealth
AS
SELECT s.QueueName, s.State, s.Reason, COALESCE(w.Depth, 0) AS Depth, COALESCE(w.NotYetDue, 0) AS NotYetDue, w.OldestSentAt,
       CASE WHEN w.FirstDueAt <= SYSUTCDATETIME() THEN DATEDIFF_BIG(second, w.FirstDueAt, SYSUTCDATETIME()) END AS OldestAgeSeconds,
       (SELECT COUNT_BIG(*) FROM broker._Errored AS e WITH (NOLOCK) WHERE e.QueueId = s.QueueId) AS Errored,
       (SELECT COUNT_BIG(DISTINCT e.BlockedPartitionKey) FROM broker._Errored AS e WITH (NOLOCK) WHERE e.QueueId = s.QueueId AND e.BlockedPartitionKey IS NOT NULL) AS HeldKeys,
       s.Readers, s.MaxQueueReaders, s.LastHeartbeatAt, s.IsServed
FROM broker.QueueStatus AS s
LEFT JOIN (SELECT QueueId, COUNT_BIG(*) AS Depth, SUM(CASE WHEN DueAt > SYSUTCDATETIME() THEN 1 ELSE 0 END) AS NotYetDue,
                  MIN(SentAt) AS OldestSentAt, MIN(COALESCE(DueAt, SentAt)) AS FirstDueAt
           FROM broker._Messages WITH (NOLOCK) WHERE StorageState = 0 GROUP BY QueueId) AS w ON w.QueueId = s.QueueId;
