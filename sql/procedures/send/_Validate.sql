-- Says why a body fails its message type's validation, or gives NULL. It raises nothing, so no transaction is doomed.
CREATE OR ALTER PROCEDURE broker._Validate
    @MessageTypeId int,
    @Body          nvarchar(max),
    @BinaryBody    varbinary(max),
    @Problem       nvarchar(2000) OUTPUT,
    @Code          int = NULL OUTPUT
AS
BEGIN
    SET @Problem = NULL;
    IF @MessageTypeId <= 14 OR COALESCE(DATALENGTH(@Body), DATALENGTH(@BinaryBody), 0) = 0 RETURN;
    DECLARE @Name nvarchar(256), @Validation varchar(20), @Collection nvarchar(600), @IsValid bit = 1;
    SELECT @Name = Name, @Validation = Validation, @Collection = SchemaCollection
    FROM broker._MessageTypes WITH (READCOMMITTED) WHERE MessageTypeId = @MessageTypeId;

    IF @Validation = 'EMPTY'
        SET @IsValid = 0;
    ELSE IF @Validation = 'JSON'
        SET @IsValid = COALESCE(ISJSON(@Body), 0);
    ELSE IF @Validation = 'WELL_FORMED_XML' AND @Body IS NOT NULL
        SET @IsValid = CASE WHEN TRY_CAST(@Body AS xml) IS NULL THEN 0 ELSE 1 END;
    ELSE IF @Validation = 'WELL_FORMED_XML' AND broker._IsBabelfish() = 1
        SET @IsValid = CASE WHEN TRY_CAST(TRY_CAST(@BinaryBody AS varchar(max)) AS xml) IS NULL THEN 0 ELSE 1 END;
    ELSE IF @Validation = 'WELL_FORMED_XML'
        SET @IsValid = CASE WHEN TRY_CAST(@BinaryBody AS xml) IS NULL THEN 0 ELSE 1 END;
    ELSE IF @Validation = 'VALID_XML'
    BEGIN
        DECLARE @Check nvarchar(max) = broker._FormatString(
            N'SET @IsValid = CASE WHEN TRY_CAST({1} AS xml({2})) IS NULL THEN 0 ELSE 1 END;',
            CASE WHEN @Body IS NULL THEN N'@BinaryBody' ELSE N'@Body' END, @Collection, NULL);
        EXEC sp_executesql @Check, N'@Body nvarchar(max), @BinaryBody varbinary(max), @IsValid bit OUTPUT', @Body, @BinaryBody, @IsValid OUTPUT;
    END;
    IF @IsValid = 1 RETURN;

    SET @Code = CASE WHEN @Validation = 'EMPTY' THEN -8430 ELSE -9615 END;
    SET @Problem = broker._FormatString(N'The body fails the {1} validation of message type ''{2}''. Correct the body{3}, or change the type with broker.DeclareMessageType.',
        @Validation, @Name, CASE WHEN @Validation = 'JSON' THEN N' (an object or array, passed as @Body)' ELSE N'' END);
END;
