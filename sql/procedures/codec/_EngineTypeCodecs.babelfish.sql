-- Babelfish's CONVERT has no exact style for these types.
CREATE OR ALTER VIEW broker._EngineTypeCodecs
AS
SELECT TypeName, N'LTRIM(CAST(pg_catalog.to_char(CAST({1} AS float), ''9.9999999999999999EEEE'') AS nvarchar(50)))' AS EncodeExpression,
       N'CAST(CAST({1} AS float) AS {2})' AS DecodeExpression
FROM (VALUES (N'float'), (N'real')) AS FloatTypes (TypeName)
UNION ALL
SELECT TypeName, N'CAST(''0x'' + pg_catalog.encode(CAST(CAST({1} AS varbinary(max)) AS bytea), ''hex'') AS nvarchar(max))',
       N'CAST(CAST(pg_catalog.decode(CAST(SUBSTRING({1}, 3, 2000000000) AS text), ''hex'') AS varbinary(max)) AS {2})'
FROM (VALUES (N'varbinary'), (N'binary')) AS BinaryTypes (TypeName);
