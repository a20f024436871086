-- One finding for each queue and session, once a message has waited for 10 seconds.
CREATE OR ALTER VIEW broker._BlockerFindings
AS
SELECT 0 AS IsFault, CAST('BLOCKED' AS varchar(30)) AS Finding, QueueName AS Subject,
       broker._FormatString(N'Work waits for an open transaction of session {1}. The oldest has waited since {2} UTC.',
           BlockingSessionId, CONVERT(nvarchar(19), MIN(WaitingSince), 120), NULL) AS Problem,
       broker._FormatString(N'-- Commit or roll back that transaction.{2}SELECT * FROM broker.Blockers WHERE QueueName = {1};',
           broker._QuoteString(QueueName), NCHAR(10), NULL) AS Fix
FROM broker.Blockers
WHERE WaitingSince < DATEADD(second, -10, SYSUTCDATETIME())
GROUP BY QueueName, BlockingSessionId;
