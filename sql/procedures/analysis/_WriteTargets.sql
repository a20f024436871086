-- What a write to a table or view can set off: its triggers, and writes to the tables whose foreign keys cascade. NULL stands for any operation.
CREATE OR ALTER VIEW broker._WriteTargets
AS
SELECT parent_id AS TableId, CAST(NULL AS varchar(10)) AS Operation, object_id AS TargetId, CAST(NULL AS varchar(10)) AS TargetOperation FROM sys.triggers
UNION ALL
SELECT k.referenced_object_id, o.Operation, k.parent_object_id, CASE WHEN o.Operation = 'DELETE' AND k.delete_referential_action = 1 THEN 'DELETE' ELSE 'UPDATE' END
FROM sys.foreign_keys AS k CROSS JOIN (VALUES ('DELETE'), ('UPDATE')) AS o (Operation)
WHERE CASE o.Operation WHEN 'DELETE' THEN k.delete_referential_action ELSE k.update_referential_action END > 0;
