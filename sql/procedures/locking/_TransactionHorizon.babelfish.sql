-- OldestId also covers a transaction that has only a snapshot so far.
CREATE OR ALTER VIEW broker._TransactionHorizon
AS
SELECT pg_catalog.txid_current() AS CurrentId,
       pg_catalog.txid_current() - MAX(COALESCE(pg_catalog.age(backend_xmin), pg_catalog.age(backend_xid), 0)) AS OldestId
FROM pg_catalog.pg_stat_activity;
