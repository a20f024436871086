-- Each expression is that of the Babelfish variant of its function or procedure. An INSERT leaves @@IDENTITY alone here.
CREATE OR ALTER VIEW broker._InlineCode
AS
SELECT N'CAST(CAST(pg_catalog.to_json(CAST({1} AS text)) AS text) AS nvarchar(max))' AS QuoteJson, ReadMember AS ReadShortMember, ReadMember AS ReadLongMember,
       N'SET @AsyncCallId = pg_catalog.length(pg_catalog.set_config(''babelfishpg_tsql.sql_dialect'', ''postgres'', false))
            + NEXT VALUE FOR broker._MessageIds
            - 2 * pg_catalog.length(pg_catalog.set_config(''babelfishpg_tsql.sql_dialect'', ''tsql'', false));' AS AssignCallId
FROM (SELECT N'CAST(pg_catalog.json_object_field_text(CAST(CAST(@Body AS text) AS pg_catalog.json), N''{1}'') AS nvarchar(max))' AS ReadMember) AS Expressions;
