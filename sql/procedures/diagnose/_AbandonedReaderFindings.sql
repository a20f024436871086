-- Readers that could not be taken over. An activator whose lease has expired is removed only after a takeover has been tried.
CREATE OR ALTER VIEW broker._AbandonedReaderFindings
AS
SELECT 1 AS IsFault, CAST('ABANDONED_READER' AS varchar(30)) AS Finding, q.Name AS Subject,
       CAST(N'An activator has stopped sending heartbeats, but the server still has a session that holds one of the queue''s readers.' AS nvarchar(4000)) AS Problem,
       broker._FormatString(N'-- If its handler is not still running, resume or end that activator''s process, or KILL its session:{1}SELECT * FROM sys.dm_exec_sessions WHERE open_transaction_count > 0;',
           NCHAR(10), NULL, NULL) AS Fix
FROM broker._Queues AS q WITH (NOLOCK)
WHERE q.QueueId IN (SELECT r.QueueId FROM broker._Readers AS r WITH (NOLOCK)
                    WHERE NOT EXISTS (SELECT 1 FROM broker._Activators AS a WITH (NOLOCK) WHERE a.ActivatorId = r.ActivatorId));
