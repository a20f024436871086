-- PostgreSQL carries out a foreign key's action with an internal trigger, whose function names the action.
CREATE OR ALTER VIEW broker._WriteTargets
AS
SELECT t.tgrelid AS TableId,
       CAST(CASE WHEN t.tgconstrrelid = 0 THEN NULL WHEN CAST(p.proname AS varchar(128)) LIKE '%del' THEN 'DELETE' ELSE 'UPDATE' END AS varchar(10)) AS Operation,
       CAST(CASE WHEN t.tgconstrrelid = 0 THEN t.tgfoid ELSE t.tgconstrrelid END AS int) AS TargetId,
       CAST(CASE WHEN t.tgconstrrelid = 0 THEN NULL WHEN CAST(p.proname AS varchar(128)) LIKE '%cascade_del' THEN 'DELETE' ELSE 'UPDATE' END AS varchar(10)) AS TargetOperation
FROM pg_catalog.pg_trigger AS t JOIN pg_catalog.pg_proc AS p ON p.oid = t.tgfoid
WHERE t.tgconstrrelid = 0 OR CAST(p.proname AS varchar(128)) LIKE 'RI_FKey_cascade%' OR CAST(p.proname AS varchar(128)) LIKE 'RI_FKey_set%';
