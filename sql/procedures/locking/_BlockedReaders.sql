-- Without VIEW SERVER STATE (VIEW DATABASE STATE in Azure SQL Database), this has no rows.
CREATE OR ALTER VIEW broker._BlockedReaders
AS
SELECT r.QueueId, r.ReaderId, CAST(q.blocking_session_id AS int) AS BlockingSessionId
FROM broker._Readers AS r WITH (NOLOCK)
JOIN sys.dm_exec_requests AS q ON q.session_id = r.SessionId
WHERE q.blocking_session_id <> 0;
