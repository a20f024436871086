-- PostgreSQL shows a login the state of its own sessions with no further permission.
CREATE OR ALTER VIEW broker._OtherSessions
AS
SELECT a.pid AS SessionId, CASE WHEN CAST(a.wait_event AS varchar(64)) IN ('ClientRead', 'ClientWrite') THEN 1 ELSE 0 END AS IsWaitingForClient
FROM pg_catalog.pg_stat_activity AS a
WHERE a.pid <> @@SPID;
