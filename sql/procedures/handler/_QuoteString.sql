CREATE OR ALTER FUNCTION broker._QuoteString (@Text nvarchar(max))
RETURNS nvarchar(max)
AS
BEGIN
    RETURN N'N''' + REPLACE(@Text, N'''', N'''''') + N'''';
END;
