-- Babelfish has no security policies.
CREATE OR ALTER VIEW broker._SecurityPredicates
AS
SELECT 0 AS TableId, CAST(NULL AS nvarchar(max)) AS Definition WHERE 1 = 0;
