-- The rows of broker._TypeCodecs that differ between engines.
CREATE OR ALTER VIEW broker._EngineTypeCodecs
AS
SELECT TypeName, N'CONVERT(nvarchar(50), CAST({1} AS float), 3)' AS EncodeExpression, N'CAST(CAST({1} AS float) AS {2})' AS DecodeExpression
FROM (VALUES (N'float'), (N'real')) AS FloatTypes (TypeName)
UNION ALL
SELECT TypeName, N'CONVERT(nvarchar(max), CAST({1} AS varbinary(max)), 1)', N'CAST(CONVERT(varbinary(max), {1}, 1) AS {2})'
FROM (VALUES (N'varbinary'), (N'binary'), (N'hierarchyid'), (N'geometry'), (N'geography')) AS BinaryTypes (TypeName);
