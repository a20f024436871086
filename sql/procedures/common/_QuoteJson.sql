-- Gives @Text as a JSON string, or null.
CREATE OR ALTER FUNCTION broker._QuoteJson (@Text nvarchar(max))
RETURNS nvarchar(max)
AS
BEGIN
    RETURN CASE WHEN @Text IS NULL THEN N'null' ELSE N'"' + STRING_ESCAPE(@Text, 'json') + N'"' END;
END;
