-- Reads the next parameter's name and default, which no catalog view has. @Tokens is the procedure's header from broker._ScanTokens,
-- and loses the tokens that are read. @Name is NULL if there is no further parameter.
CREATE OR ALTER PROCEDURE broker._ReadParameter
    @Tokens  broker.LongText OUTPUT,
    @Name    broker.LongText OUTPUT,
    @Default broker.LongText OUTPUT
AS
BEGIN
    DECLARE @Token nvarchar(max), @Word nvarchar(20), @Start int = 1, @End int, @Depth int = 0, @IsFirst bit = 1;
    SELECT @Name = NULL, @Default = NULL;
    WHILE UNICODE(SUBSTRING(@Tokens COLLATE Latin1_General_BIN2, @Start, 1)) = 31
    BEGIN
        SET @End = COALESCE(NULLIF(CHARINDEX(NCHAR(31), @Tokens COLLATE Latin1_General_BIN2, @Start + 1), 0), 100000000);
        SELECT @Token = broker._Unescape(Token) FROM broker._ListTokens(SUBSTRING(@Tokens COLLATE Latin1_General_BIN2, @Start, @End - @Start));
        SET @Start = @End;
        IF @Name IS NULL
        BEGIN
            IF UNICODE(@Token) = 64 SET @Name = @Token;
            CONTINUE;
        END;
        SET @Word = UPPER(SUBSTRING(@Token COLLATE Latin1_General_BIN2, 1, 10));
        SET @Depth = @Depth + CASE @Word WHEN N'(' THEN 1 WHEN N')' THEN -1 ELSE 0 END;
        IF @Depth < 0 OR (@Depth = 0 AND @Word = N',') OR (@IsFirst = 0 AND @Word IN (N'AS', N'WITH', N'FOR')) BREAK;
        SET @Default = CASE WHEN @Default IS NULL AND @Word = N'=' THEN N'' ELSE @Default + @Token END;
        SET @IsFirst = 0;
    END;
    SET @Tokens = SUBSTRING(@Tokens COLLATE Latin1_General_BIN2, @Start, 100000000);
END;
