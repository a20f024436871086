CREATE OR ALTER VIEW broker._ColumnDefaults
AS
SELECT parent_object_id AS TableId, object_id AS DefaultId, COL_NAME(parent_object_id, parent_column_id) AS ColumnName FROM sys.default_constraints;
