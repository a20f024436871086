-- Makes the procedure's present parameters the queue's current signature. Older ones stay, for calls that still wait.
CREATE OR ALTER PROCEDURE broker._BindCalls
    @QueueId           int,
    @Handler           nvarchar(600),
    @OrderingParameter nvarchar(max)
AS
BEGIN
    DECLARE @SignatureId uniqueidentifier, @DraftSignatureId uniqueidentifier, @Ordinal int, @CatalogName nvarchar(256), @UnsupportedReason nvarchar(100), @Name nvarchar(max),
            @Default nvarchar(max), @ObjectId int = OBJECT_ID(@Handler);
    DECLARE @Definition nvarchar(max) = (SELECT definition FROM sys.sql_modules WHERE object_id = @ObjectId);
    DECLARE @Tokens nvarchar(max) = broker._ScanTokens(@Definition, 1);
    EXEC broker._RecordSignature @QueueId, @Handler, @DraftSignatureId OUTPUT;

    DECLARE ParameterCursor CURSOR LOCAL STATIC FOR
        SELECT Ordinal, Name, COALESCE(UnsupportedReason,
            CASE WHEN LOWER(Name) = N'@asynccallid' OR LOWER(LEFT(Name, 8)) = N'@broker_' THEN N'a name that the wrapper needs for itself'
                 WHEN TypeName NOT IN (SELECT c.TypeName FROM broker._TypeCodecs AS c) THEN N'of type ' + TypeName END)
        FROM broker._Parameters WHERE SignatureId = @DraftSignatureId ORDER BY Ordinal;
    OPEN ParameterCursor;
    FETCH NEXT FROM ParameterCursor INTO @Ordinal, @CatalogName, @UnsupportedReason;
    WHILE @@FETCH_STATUS = 0
    BEGIN
        IF COALESCE(@Definition, N'') = N''
            EXEC broker._Throw 51018,
                N'The text of {1} is encrypted or hidden from you (Babelfish hides it if the schema''s name needs quoting), so the default of {2} cannot be read. Call it from a plain procedure, and make that one async.',
                @Handler, @CatalogName;
        EXEC broker._ReadParameter @Tokens OUTPUT, @Name OUTPUT, @Default OUTPUT;
        IF COALESCE(LOWER(@Name), N'') <> LOWER(@CatalogName) SET @UnsupportedReason = N'named otherwise in the catalog, or too long a name for this engine';
        IF @UnsupportedReason IS NOT NULL
            EXEC broker._Throw 51018, N'{1} cannot be called asynchronously: parameter {2} is {3}. Call it from a procedure without that parameter.',
                @Handler, @Name, @UnsupportedReason;
        UPDATE broker._Parameters SET Name = @Name, DefaultText = @Default WHERE SignatureId = @DraftSignatureId AND Ordinal = @Ordinal;
        FETCH NEXT FROM ParameterCursor INTO @Ordinal, @CatalogName, @UnsupportedReason;
    END;
    CLOSE ParameterCursor;
    DEALLOCATE ParameterCursor;

    EXEC broker._AdoptSignature @QueueId, @DraftSignatureId, @SignatureId OUTPUT;
    DELETE FROM broker._Parameters WHERE SignatureId = @DraftSignatureId;
    DELETE FROM broker._Signatures WHERE SignatureId = @DraftSignatureId;

    SET @OrderingParameter = NULLIF(COALESCE(@OrderingParameter, (SELECT OrderingParameter FROM broker._Queues WHERE QueueId = @QueueId)), N'');
    SET @Name = (SELECT TOP (1) Name FROM broker._Parameters
                 WHERE SignatureId = @SignatureId AND LOWER(Name) IN (LOWER(@OrderingParameter), N'@' + LOWER(@OrderingParameter)));
    IF @OrderingParameter IS NOT NULL AND @Name IS NULL
        EXEC broker._Throw 51001, N'@OrderingParameter is {1}, but {2} has no such parameter. Name another, or pass N'''' for none.', @OrderingParameter, @Handler;
    UPDATE broker._Queues SET OrderingParameter = @Name WHERE QueueId = @QueueId;
END;
