-- The sessions that this login can see besides its own: none without VIEW SERVER STATE, or VIEW DATABASE STATE on Azure SQL Database.
CREATE OR ALTER VIEW broker._OtherSessions
AS
SELECT s.session_id AS SessionId,
       CASE WHEN (r.session_id IS NULL AND s.status = N'sleeping') OR r.wait_type = N'ASYNC_NETWORK_IO' THEN 1 ELSE 0 END AS IsWaitingForClient
FROM sys.dm_exec_sessions AS s
LEFT JOIN sys.dm_exec_requests AS r ON r.session_id = s.session_id
WHERE s.session_id <> @@SPID AND s.is_user_process = 1;
