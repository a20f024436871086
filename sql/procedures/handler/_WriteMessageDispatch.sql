-- Writes the call of a handler that takes parts of a message. Whatever would be cut or changed on the way in is an error.
CREATE OR ALTER PROCEDURE broker._WriteMessageDispatch
    @QueueId      int,
    @Columns      broker.LongText OUTPUT,
    @Declarations broker.LongText OUTPUT,
    @Call         broker.LongText OUTPUT
AS
BEGIN
    DECLARE @SignatureId uniqueidentifier = (SELECT SignatureId FROM broker._Signatures WHERE QueueId = @QueueId AND IsCurrent = 1),
            @Name nvarchar(256), @TypeName nvarchar(256), @Declaration nvarchar(600), @Source nvarchar(30), @Type nvarchar(30), @Arguments nvarchar(max) = N'',
            @TakesText bit = 0, @TakesBinary bit = 0, @Checks nvarchar(max) = N'';
    DECLARE @Count int = (SELECT COUNT(*) FROM broker._Parameters WHERE SignatureId = @SignatureId);
    SELECT @Columns = N', Body, BinaryBody', @Declarations = N', @Body nvarchar(max), @BinaryBody varbinary(max)';

    DECLARE Bound CURSOR LOCAL STATIC FOR
        SELECT Name, TypeName, Declaration, broker._GetParameterSource(Name, TypeName, Declaration, @Count)
        FROM broker._Parameters WHERE SignatureId = @SignatureId ORDER BY Ordinal;
    OPEN Bound;
    FETCH NEXT FROM Bound INTO @Name, @TypeName, @Declaration, @Source;
    WHILE @@FETCH_STATUS = 0
    BEGIN
        SET @Type = CASE WHEN @TypeName IN (N'varbinary', N'binary') THEN N'varbinary(max)'
                         WHEN @TypeName IN (N'nvarchar', N'varchar', N'nchar', N'char') THEN N'nvarchar(max)' END;
        IF @Source = N'Body' SET @TakesText = 1;
        ELSE IF @Source = N'BinaryBody' SET @TakesBinary = 1;
        ELSE IF @Source <> N'MessageId'
            SELECT @Columns = @Columns + N', ' + @Source, @Declarations = @Declarations + N', @' + @Source + N' ' + COALESCE(@Type, @Declaration);

        IF @TypeName = N'xml'
            SELECT @Declarations = @Declarations + N', @Xml xml', @Source = N'Xml', @Checks = @Checks + broker._FormatString(N'
                SET @Xml = TRY_CAST(@Body AS xml);
                IF @Xml IS NULL AND @Body IS NOT NULL EXEC broker._ThrowParameterMismatch {1}, N''xml'';', broker._QuoteString(@Name), NULL, NULL);
        ELSE IF @Type <> @Declaration
            SET @Checks = @Checks + broker._FormatString(N'
                IF ' + CASE WHEN @Type = N'varbinary(max)' THEN N'DATALENGTH(@{1}) > DATALENGTH(CAST(@{1} AS {2}))'
                            ELSE N'CAST(CAST(@{1} AS {2}) AS nvarchar(max)) COLLATE Latin1_General_BIN2 <> @{1}
                   OR DATALENGTH(CAST(CAST(@{1} AS {2}) AS nvarchar(max))) < DATALENGTH(@{1})' END + N'
                    EXEC broker._ThrowParameterMismatch {3}, N''{2}'';', @Source, @Declaration, broker._QuoteString(@Name));
        SET @Arguments = @Arguments + CASE WHEN @Arguments = N'' THEN N' ' ELSE N', ' END + @Name + N' = @' + @Source;
        FETCH NEXT FROM Bound INTO @Name, @TypeName, @Declaration, @Source;
    END;
    CLOSE Bound;
    DEALLOCATE Bound;

    SET @Call = CASE WHEN @TakesText = 1 AND @TakesBinary = 0 THEN N'
                IF @BinaryBody IS NOT NULL THROW 51106, N''The message has a binary body, and the handler takes only text. Give it a @BinaryBody parameter.'', 1;'
                     WHEN @TakesText = 0 AND @TakesBinary = 1 THEN N'
                IF @Body IS NOT NULL EXEC broker._TextAsBinary @Body, @BinaryBody OUTPUT;'
                     ELSE N'' END + @Checks + broker._CallText(@QueueId, @Arguments);
END;
