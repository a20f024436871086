-- Handlers that have run for over ten minutes. Async calls, schedules and ported queues have no timeout by default, so nothing else would show one that hangs.
CREATE OR ALTER VIEW broker._LongRunFindings
AS
SELECT 0 AS IsFault, CAST('LONG_RUN' AS varchar(30)) AS Finding, q.Name AS Subject,
       broker._FormatString(N'A handler has been running for {1} minutes, since {2} UTC. It keeps one of the queue''s readers until it ends.',
           DATEDIFF(minute, r.StartedAt, SYSUTCDATETIME()), CONVERT(nvarchar(19), r.StartedAt, 120), NULL) AS Problem,
       broker._FormatString(N'-- Check whether it is blocked. To limit later runs:{2}EXEC broker.DeclareQueue @Name = {1}, @HandlerTimeoutSeconds = 3600;',
           broker._QuoteString(q.Name), NCHAR(10), NULL) AS Fix
FROM (SELECT QueueId, MIN(StartedAt) AS StartedAt
      FROM (SELECT QueueId, LeasedAt AS StartedAt FROM broker._Leases WITH (NOLOCK) WHERE ReaderId > 0
            UNION ALL
            -- Babelfish still shows a copy that a waiting receive has deleted in its open transaction.
            SELECT d.QueueId, d.ReceivedAt FROM broker._Readers AS d WITH (NOLOCK)
            JOIN broker._ReceivedMessages AS c WITH (NOLOCK) ON c.ReaderId = d.ReaderId
            WHERE c.IsAutocommitted = 1 OR broker._IsBabelfish() = 0) AS Running
      GROUP BY QueueId) AS r
JOIN broker._Queues AS q WITH (NOLOCK) ON q.QueueId = r.QueueId
WHERE r.StartedAt < DATEADD(minute, -10, SYSUTCDATETIME());
