-- Why this session's activated procedure should return, if it should. Only YIELD leaves time to finish a transaction.
CREATE OR ALTER VIEW broker._ActivationStatus
AS
SELECT CAST(CASE WHEN Reader.IsActive IS NULL THEN 'INACTIVE'
                 WHEN CAST(SESSION_CONTEXT(N'broker.StopAt') AS bigint) < Clock.Milliseconds THEN 'YIELD'
                 WHEN Reader.YieldRequestedAt BETWEEN DATEADD(second, -2, SYSUTCDATETIME()) AND DATEADD(second, 2, SYSUTCDATETIME())
                  AND CAST(SESSION_CONTEXT(N'broker.StartedAt') AS bigint) + 1000 < Clock.Milliseconds THEN 'YIELD' END AS varchar(20)) AS StopReason
FROM (SELECT DATEDIFF_BIG(millisecond, '20200101', SYSUTCDATETIME()) AS Milliseconds) AS Clock
LEFT JOIN (SELECT 1 AS IsActive, a.YieldRequestedAt
           FROM broker._Readers AS r WITH (NOLOCK)
           JOIN broker._Activators AS a WITH (NOLOCK) ON a.ActivatorId = r.ActivatorId
           JOIN broker._ActiveQueues AS q ON q.QueueId = r.QueueId
           WHERE r.QueueId = CAST(SESSION_CONTEXT(N'broker.QueueId') AS int) AND r.ReaderId = CAST(SESSION_CONTEXT(N'broker.ReaderId') AS bigint)
             AND a.IsDraining = 0 AND a.LeaseExpiresAt > SYSUTCDATETIME()) AS Reader ON 1 = 1;
