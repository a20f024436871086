-- Gives a parameter's default as an expression. In a procedure's header, a bare or quoted name stands for a string.
CREATE OR ALTER FUNCTION broker._GetDefaultExpression (@DefaultText nvarchar(max))
RETURNS nvarchar(max)
AS
BEGIN
    DECLARE @Start nvarchar(10) = LOWER(LEFT(@DefaultText, 10) COLLATE Latin1_General_BIN2);
    RETURN CASE WHEN @Start IN (N'null', N'default') THEN N'NULL'
                WHEN LEFT(@Start, 1) IN (N'[', N'"') THEN broker._QuoteString(COALESCE(PARSENAME(@DefaultText, 1), N''))
                WHEN (UNICODE(@Start) BETWEEN 95 AND 122 OR UNICODE(@Start) > 191) AND CHARINDEX(N'''', @DefaultText) + CHARINDEX(N'(', @DefaultText) = 0
                THEN broker._QuoteString(@DefaultText)
                ELSE @DefaultText END;
END;
