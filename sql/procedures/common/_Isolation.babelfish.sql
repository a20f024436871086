-- PostgreSQL cannot change the level of an open transaction, and ignores the hints that would read past its snapshot.
CREATE OR ALTER VIEW broker._Isolation
AS
SELECT 0 AS CanChangeLevel,
       CASE WHEN CAST(pg_catalog.current_setting('transaction_isolation') AS varchar(20)) IN ('repeatable read', 'serializable') THEN 1 ELSE 0 END AS HasFixedSnapshot;
