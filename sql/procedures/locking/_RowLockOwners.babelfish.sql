-- PostgreSQL does not say which session a subtransaction belongs to. So this lists each older transaction that has written to the table.
CREATE OR ALTER VIEW broker._RowLockOwners
AS
SELECT r.Handle, r.QueueId, CAST(a.pid AS int) AS SessionId
FROM (SELECT Handle, CAST(NULL AS int) AS QueueId, xmax AS LockedBy, xmin AS CreatedBy, tableoid AS TableId FROM broker._Endpoints
      UNION ALL
      SELECT CAST(NULL AS uniqueidentifier), QueueId, xmax, xmin, tableoid FROM broker._QueueLocks WHERE LockKind = 'DEFINITION') AS r
JOIN pg_catalog.pg_locks AS l ON l.relation = r.TableId AND CAST(l.mode AS varchar(30)) = 'RowExclusiveLock'
JOIN pg_catalog.pg_stat_activity AS a ON a.pid = l.pid AND pg_catalog.age(a.backend_xid) >= pg_catalog.age(r.LockedBy)
WHERE CASE WHEN r.LockedBy = 0 OR r.LockedBy = r.CreatedBy THEN 0 ELSE broker._IsOpenTransaction(CAST(CAST(r.LockedBy AS text) AS bigint)) END = 1;
