CREATE OR ALTER VIEW broker._CurrentTransaction
AS
SELECT CAST(pg_catalog.txid_current() AS bigint) AS TransactionId;
