-- Whether each queue is running, and who serves it. It counts no messages, so it is quick at any depth.
CREATE OR ALTER VIEW broker.QueueStatus
AS
SELECT q.QueueId, q.Name AS QueueName,
       CAST(CASE WHEN q.DisabledAt IS NOT NULL THEN 'OFF' WHEN s.PausedReason IS NOT NULL THEN 'PAUSED'
                 WHEN s.Fault IS NOT NULL THEN CASE WHEN q.HandlerKind = 'RECEIVER' THEN 'STALLED' ELSE 'HELD' END
                 WHEN c.Problem IS NOT NULL THEN 'HELD'
                 ELSE 'OK' END AS varchar(10)) AS State,
       COALESCE(s.PausedReason, s.Fault, c.Problem) AS Reason,
       (SELECT COUNT(*) FROM broker._Readers AS r WITH (NOLOCK) WHERE r.QueueId = q.QueueId) AS Readers,
       q.MaxQueueReaders, a.LastHeartbeatAt, CAST(CASE WHEN a.LeaseExpiresAt > SYSUTCDATETIME() THEN 1 ELSE 0 END AS bit) AS IsServed
FROM broker._Queues AS q WITH (NOLOCK)
JOIN broker._QueueStates AS s WITH (NOLOCK) ON s.QueueId = q.QueueId
LEFT JOIN broker._Schedules AS c WITH (NOLOCK) ON c.QueueId = q.QueueId
LEFT JOIN (SELECT k.QueueId, MAX(v.HeartbeatAt) AS LastHeartbeatAt, MAX(v.LeaseExpiresAt) AS LeaseExpiresAt
           FROM broker._Queues AS k WITH (NOLOCK) CROSS JOIN broker._Activators AS v WITH (NOLOCK)
           WHERE ((v.ServesAllQueues = 1 AND k.HandlerKind IS NOT NULL)
                  OR EXISTS (SELECT 1 FROM broker._ActivatorQueues AS t WITH (NOLOCK) WHERE t.ActivatorId = v.ActivatorId AND t.QueueName = k.Name))
             AND (k.Destination IS NULL OR CHARINDEX(LOWER(CONCAT(N',', k.Destination, N',') COLLATE Latin1_General_BIN2), v.Destinations) > 0)
             AND v.HeartbeatAt <= (SELECT LatestValidAt FROM broker._ClockTolerance)
           GROUP BY k.QueueId) AS a ON a.QueueId = q.QueueId;
