-- Cuts T-SQL into words, runs of digits, symbols, strings and quoted names, and packs them for broker._ListTokens.
-- With @IsHeaderOnly = 1 it stops at the AS that ends a procedure's parameters.
-- SUBSTRING can cost as much as its offset, so the text is read through a page, and the page through a window.
CREATE OR ALTER FUNCTION broker._ScanTokens (@Text nvarchar(max), @IsHeaderOnly bit)
RETURNS nvarchar(max)
AS
BEGIN
    DECLARE @Tokens nvarchar(max) = N'', @PageTokens nvarchar(max) = N'', @Token nvarchar(max) = N'', @PreviousCode int = 0,
            @Page nvarchar(max), @PageOffset int = -10000, @WindowOffset int = -300, @Index int = 301, @WindowLength int,
            -- Babelfish counts a surrogate pair as one character in SUBSTRING, but as two in a variable's length.
            @Window nvarchar(1100), -- Has spaces for blanks, LF for line breaks, and a last character that is no part of the text.
            @Words nvarchar(1100), -- The window with spaces for symbols too.
            @Code int, @Size int, @Closer nvarchar(2), @End int, @NestedStart int, @CommentDepth int, @TokenStart int, @TokenLine int,
            @Line int = 1, @Ordinal bigint = 10000000, @LineFeed nchar(1) = NCHAR(10), @Separator nchar(1) = NCHAR(31),
            @Blanks nvarchar(60) = NCHAR(13) + NCHAR(133) + NCHAR(160) + NCHAR(5760) + NCHAR(8232) + NCHAR(8233) + NCHAR(8239) + NCHAR(8287) + NCHAR(12288) + NCHAR(65279),
            @Symbols nvarchar(40) = N'!"%&''()*+,-./:;<=>?[\]^`{|}~' + NCHAR(10),
            @BlankReplacements nvarchar(60) = NCHAR(10) + SPACE(49), @SymbolReplacements nvarchar(40) = SPACE(29);
    SET @Code = 1;
    WHILE @Code <= 8202
    BEGIN
        IF @Code NOT IN (10, 13) SET @Blanks = @Blanks + NCHAR(@Code);
        SET @Code = CASE @Code WHEN 31 THEN 8192 ELSE @Code + 1 END;
    END;

    WHILE @Text IS NOT NULL
    BEGIN
        IF @Index > 256
        BEGIN
            SELECT @WindowOffset = @WindowOffset + @Index - 1, @Index = 1;
            IF @WindowOffset - @PageOffset > 3400
                SELECT @PageOffset = @WindowOffset, @Page = SUBSTRING(@Text COLLATE Latin1_General_BIN2, @WindowOffset + 1, 4000),
                       @Tokens = @Tokens + @PageTokens, @PageTokens = N'';
            SET @Window = TRANSLATE(REPLACE(SUBSTRING(@Page COLLATE Latin1_General_BIN2, @WindowOffset - @PageOffset + 1, 512), NCHAR(13) + @LineFeed, N' ' + @LineFeed),
                                    @Blanks, @BlankReplacements) + N';';
            SET @WindowLength = LEN(@Window COLLATE Latin1_General_BIN2);
            SET @Words = TRANSLATE(@Window COLLATE Latin1_General_BIN2, @Symbols, @SymbolReplacements);
        END;

        IF @Closer IS NULL
        BEGIN
            SET @Index = @WindowLength + 1 - LEN(LTRIM(SUBSTRING(@Window COLLATE Latin1_General_BIN2, @Index, 600)));
            IF @Index > 256 CONTINUE;
            IF @Index >= @WindowLength BREAK;
            SET @Size = CHARINDEX(N' ', @Words COLLATE Latin1_General_BIN2, @Index) - @Index;
            SET @Token = SUBSTRING(@Window COLLATE Latin1_General_BIN2, @Index, CASE @Size WHEN 0 THEN 1 ELSE @Size END);
            SET @Code = UNICODE(@Token);
            IF @Size = 0
            BEGIN
                IF @Code = 10
                BEGIN
                    SET @Line = @Line + 1;
                    SET @Index = @Index + 1;
                    CONTINUE;
                END;
                SET @Size = 1;
                IF @Code IN (34, 39, 45, 47, 91)
                BEGIN
                    SET @Closer = CASE WHEN @Code = 91 THEN N']' WHEN @Code IN (34, 39) THEN @Token
                                       ELSE CASE SUBSTRING(@Window COLLATE Latin1_General_BIN2, @Index, 2) WHEN N'--' THEN @LineFeed WHEN N'/*' THEN N'*/' END END;
                    IF @Closer IS NOT NULL
                    BEGIN
                        SELECT @TokenStart = @WindowOffset + @Index, @TokenLine = @Line, @CommentDepth = 1, @Index = @Index + CASE WHEN @Code IN (45, 47) THEN 2 ELSE 1 END;
                        CONTINUE;
                    END;
                END;
            END
            ELSE IF @Code BETWEEN 48 AND 57 AND @Size > 1 -- A keyword may follow a number without a space.
            BEGIN
                SET @Size = @Size + 1 - LEN(LTRIM(TRANSLATE(@Token COLLATE Latin1_General_BIN2, N'0123456789', N'          ')) + N';');
                SET @Token = SUBSTRING(@Token, 1, @Size);
            END;
            SET @TokenLine = @Line;
            SET @Index = @Index + @Size;
        END
        ELSE
        BEGIN
            -- Inside a string, quoted name or comment. @Code is still that of its first character.
            IF @Index >= @WindowLength BREAK;
            SET @End = CHARINDEX(@Closer, @Window COLLATE Latin1_General_BIN2, @Index);
            SET @NestedStart = CASE WHEN @Code = 47 THEN CHARINDEX(N'/*', @Window COLLATE Latin1_General_BIN2, @Index) ELSE 0 END;
            IF @NestedStart > 0 AND (@End = 0 OR @NestedStart < @End) SET @End = @NestedStart;
            IF @End NOT BETWEEN 1 AND 500
                SET @Size = 501 - @Index;
            ELSE IF @Code = 47
                SELECT @Size = @End + 2 - @Index, @CommentDepth = @CommentDepth + CASE @End WHEN @NestedStart THEN 1 ELSE -1 END;
            ELSE IF @Code <> 45 AND UNICODE(SUBSTRING(@Window COLLATE Latin1_General_BIN2, @End + 1, 1)) = UNICODE(@Closer)
                SET @Size = @End + 2 - @Index;
            ELSE
                SELECT @Size = @End + 1 - @Index, @CommentDepth = 0;
            SET @Token = SUBSTRING(@Window COLLATE Latin1_General_BIN2, @Index, @Size) + N';';
            SET @Line = @Line + LEN(@Token COLLATE Latin1_General_BIN2) - LEN(REPLACE(@Token COLLATE Latin1_General_BIN2, @LineFeed, N''));
            SET @Index = @Index + @Size;
            IF @CommentDepth > 0 CONTINUE;
            SET @Closer = NULL;
            IF @Code IN (45, 47) CONTINUE;
            SET @Size = @WindowOffset + @Index - @TokenStart;
            SET @Token = CASE WHEN @TokenStart > @PageOffset THEN SUBSTRING(@Page COLLATE Latin1_General_BIN2, @TokenStart - @PageOffset, @Size)
                              ELSE SUBSTRING(@Text COLLATE Latin1_General_BIN2, @TokenStart, @Size) END;
            SET @Token = REPLACE(REPLACE(@Token COLLATE Latin1_General_BIN2, N'%', N'%25'), @Separator, N'%1F');
        END;

        SET @Ordinal = @Ordinal + 1;
        SET @PageTokens = @PageTokens + (@Separator + CAST(@Ordinal * 10000000 + @TokenLine AS nvarchar(15)) + @Token);
        IF @IsHeaderOnly = 1
        BEGIN
            IF @PreviousCode <> 64 AND UPPER(@Token) COLLATE Latin1_General_BIN2 = N'AS' BREAK;
            SET @PreviousCode = @Code;
        END;
    END;
    RETURN @Tokens + @PageTokens;
END;
