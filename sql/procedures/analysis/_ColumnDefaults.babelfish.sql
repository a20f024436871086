CREATE OR ALTER VIEW broker._ColumnDefaults
AS
SELECT d.adrelid AS TableId, CAST(d.oid AS int) AS DefaultId, CAST(a.attname AS nvarchar(128)) AS ColumnName
FROM pg_catalog.pg_attrdef AS d JOIN pg_catalog.pg_attribute AS a ON a.attrelid = d.adrelid AND a.attnum = d.adnum;
