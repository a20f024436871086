-- Babelfish's OBJECT_ID hides a table from those who may only write it, so the activator and the declarer would disagree.
CREATE OR ALTER FUNCTION broker._FindObjectId (@QuotedName nvarchar(600))
RETURNS int
AS
BEGIN
    DECLARE @ObjectId int = OBJECT_ID(@QuotedName);
    IF @ObjectId IS NOT NULL RETURN @ObjectId;
    DECLARE @Name nvarchar(256) = sys.babelfish_truncate_identifier(LOWER(PARSENAME(@QuotedName, 1))), @Schema nvarchar(256) = PARSENAME(@QuotedName, 2);
    -- The conversion through textout drops the variable's collation, which conflicts with the catalog's.
    RETURN (SELECT MAX(CAST(o.ObjectId AS int))
            FROM (SELECT c.oid AS ObjectId, c.relnamespace AS SchemaId FROM pg_catalog.pg_class AS c
                  WHERE c.relname = pg_catalog.namein(pg_catalog.textout(CAST(@Name AS text)))
                  UNION ALL
                  SELECT p.oid, p.pronamespace FROM pg_catalog.pg_proc AS p
                  WHERE p.proname = pg_catalog.namein(pg_catalog.textout(CAST(@Name AS text)))) AS o
            JOIN pg_catalog.pg_namespace AS n ON n.oid = o.SchemaId
            JOIN sys.babelfish_namespace_ext AS e ON e.nspname = n.nspname
            WHERE e.dbid = DB_ID() AND e.orig_name = @Schema);
END;
