-- Gives one spelling, of at most 200 characters, for all texts that the database's collation holds equal.
CREATE OR ALTER FUNCTION broker._FoldText (@Text nvarchar(400))
RETURNS nvarchar(400)
AS
BEGIN
    DECLARE @IgnoresCase bit = CASE WHEN N'a' = N'A' THEN 1 ELSE 0 END;
    IF @Text COLLATE Latin1_General_BIN2 NOT LIKE N'%[^ -~]%'
        RETURN RTRIM(CASE WHEN @IgnoresCase = 1 THEN LOWER(@Text COLLATE Latin1_General_BIN2) ELSE @Text END);

    DECLARE @Result nvarchar(2000) = N'', @Index int = 1, @Length int = LEN(@Text), @ClusterLength int, @NextCode int, @Folded nvarchar(4), @Character nvarchar(4);
    WHILE @Index <= @Length
    BEGIN
        -- A letter and its combining marks may equal one precomposed letter.
        SELECT @ClusterLength = 1, @Character = SUBSTRING(@Text, @Index, 1), @Folded = NULL;
        WHILE @ClusterLength < 4
        BEGIN
            SET @NextCode = COALESCE(UNICODE(SUBSTRING(@Text, @Index + @ClusterLength, 1)), 0);
            IF @NextCode NOT BETWEEN 768 AND 879 AND @NextCode NOT IN (12441, 12442, 65438, 65439) BREAK;
            SET @ClusterLength = @ClusterLength + 1;
        END;
        WHILE 1 = 1
        BEGIN
            SET @Folded = (SELECT Folded FROM broker._CharacterFolds WITH (NOLOCK) WHERE Spelling = SUBSTRING(@Text, @Index, @ClusterLength) + N'|');
            IF @Folded IS NOT NULL OR @ClusterLength = 1 BREAK;
            SET @ClusterLength = @ClusterLength - 1;
        END;
        SET @Result = @Result + COALESCE(@Folded, CASE WHEN @IgnoresCase = 1 THEN LOWER(@Character) ELSE @Character END);
        SET @Index = @Index + @ClusterLength;
    END;
    RETURN RTRIM(LEFT(@Result, 200));
END;
