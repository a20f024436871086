-- The value of a string or quoted name from broker._ListTokens.
CREATE OR ALTER FUNCTION broker._UnquoteToken (@Token nvarchar(max))
RETURNS nvarchar(max)
AS
BEGIN
    DECLARE @Closer nchar(1) = RIGHT(@Token, 1);
    RETURN broker._Unescape(REPLACE(SUBSTRING(@Token COLLATE Latin1_General_BIN2, 2, LEN(@Token COLLATE Latin1_General_BIN2) - 2), @Closer + @Closer, @Closer));
END;
