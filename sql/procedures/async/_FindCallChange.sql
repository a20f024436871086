-- Says in @Change why the wrapper of @QueueId no longer stands for its procedure, or gives NULL.
CREATE OR ALTER PROCEDURE broker._FindCallChange
    @QueueId int,
    @Change  nvarchar(1000) OUTPUT
AS
BEGIN
    DECLARE @ObjectId int, @SignatureId uniqueidentifier, @Name nvarchar(max), @Default nvarchar(max), @TypeName nvarchar(256),
            @Declaration nvarchar(600), @CatalogName nvarchar(256);
    SELECT @ObjectId = OBJECT_ID(q.Handler), @SignatureId = s.SignatureId
    FROM broker._Queues AS q JOIN broker._Signatures AS s ON s.QueueId = q.QueueId WHERE q.QueueId = @QueueId AND s.IsCurrent = 1;
    DECLARE @Definition nvarchar(max) = (SELECT NULLIF(definition, N'') FROM sys.sql_modules WHERE object_id = @ObjectId);
    DECLARE @Tokens nvarchar(max) = broker._ScanTokens(@Definition, 1);
    SET @Change = (SELECT TOP (1) CONCAT(N'it no longer has parameter ', Name) FROM broker._Parameters
                   WHERE SignatureId = @SignatureId AND LOWER(Name) NOT IN (SELECT LOWER(p.Name) FROM broker._ProcedureParameters(@ObjectId) AS p) ORDER BY Ordinal);

    DECLARE ParameterCursor CURSOR LOCAL STATIC FOR SELECT Name, TypeName, Declaration FROM broker._ProcedureParameters(@ObjectId) ORDER BY Ordinal;
    OPEN ParameterCursor;
    WHILE @Change IS NULL
    BEGIN
        FETCH NEXT FROM ParameterCursor INTO @CatalogName, @TypeName, @Declaration;
        IF @@FETCH_STATUS <> 0 BREAK;
        IF @Definition IS NULL
        BEGIN
            SET @Change = CONCAT(N'its text is encrypted or hidden, so the default of ', @CatalogName, N' cannot be read');
            BREAK;
        END;
        EXEC broker._ReadParameter @Tokens OUTPUT, @Name OUTPUT, @Default OUTPUT;
        SELECT @Change = LEFT(CASE
            WHEN broker._ClassifyTypeChange(TypeName, Declaration, @TypeName, @Declaration) <> 'COMPATIBLE'
            THEN CONCAT(N'parameter ', Name, N' was ', Declaration, N' and is now ', @Declaration)
            WHEN broker._IsDefaultChanged(DefaultText, @Default) = 1
            THEN CONCAT(N'the default of ', Name, N' was ', LEFT(DefaultText, 200), N' and is now ', COALESCE(LEFT(@Default, 200), N'removed')) END, 1000)
        FROM broker._Parameters WHERE SignatureId = @SignatureId AND LOWER(Name) = LOWER(@CatalogName);
        IF @@ROWCOUNT = 0
            SET @Change = CASE WHEN broker._GetSenderExpression(@CatalogName, @TypeName) IS NOT NULL THEN CONCAT(N'the wrapper does not fill its new parameter ', @Name)
                               WHEN @Default IS NULL THEN CONCAT(N'its new parameter ', @Name, N' has no default') END;
    END;
    CLOSE ParameterCursor;
    DEALLOCATE ParameterCursor;
END;
