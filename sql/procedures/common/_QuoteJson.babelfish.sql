-- Babelfish's STRING_ESCAPE garbles text that is not ASCII.
CREATE OR ALTER FUNCTION broker._QuoteJson (@Text nvarchar(max))
RETURNS nvarchar(max)
AS
BEGIN
    RETURN CASE WHEN @Text IS NULL THEN N'null' ELSE CAST(CAST(pg_catalog.to_json(CAST(@Text AS text)) AS text) AS nvarchar(max)) END;
END;
