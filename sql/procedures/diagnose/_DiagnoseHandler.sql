-- Finds the worst fault of a queue's procedure. @Finding is NULL if nothing is.
CREATE OR ALTER PROCEDURE broker._DiagnoseHandler
    @QueueId int,
    @Finding varchar(30) OUTPUT,
    @Problem nvarchar(4000) OUTPUT,
    @Fix     nvarchar(4000) OUTPUT
AS
BEGIN
    DECLARE @Queue nvarchar(512), @Handler nvarchar(600), @IsCall bit, @SignatureId uniqueidentifier, @FaultKind varchar(20), @Change nvarchar(1000);
    SET @Finding = NULL;
    SELECT @Queue = q.Name, @Handler = q.Handler, @IsCall = CASE WHEN q.HandlerKind = 'CALL' THEN 1 ELSE 0 END, @SignatureId = s.SignatureId, @FaultKind = t.FaultKind
    FROM broker._Queues AS q WITH (NOLOCK)
    JOIN broker._QueueStates AS t WITH (NOLOCK) ON t.QueueId = q.QueueId
    JOIN broker._Signatures AS s WITH (NOLOCK) ON s.QueueId = q.QueueId AND s.IsCurrent = 1
    WHERE q.QueueId = @QueueId;
    IF @Handler IS NULL RETURN;

    -- To a login with no permission on it, a procedure looks missing.
    DECLARE @ObjectId int = OBJECT_ID(@Handler), @SeesAll bit = CASE WHEN USER_NAME() = N'dbo' OR IS_MEMBER(N'db_owner') = 1 THEN 1 ELSE 0 END;
    IF @SeesAll = 0 AND broker._IsSqlServer() = 1
        SET @SeesAll = HAS_PERMS_BY_NAME(QUOTENAME(PARSENAME(@Handler, 2)), N'SCHEMA', N'VIEW DEFINITION');

    IF @ObjectId IS NULL AND @SeesAll = 1
        SELECT @Finding = 'MISSING_PROCEDURE', @Problem = broker._FormatString(N'Procedure {1} does not exist, so no message can be handled.', @Handler, NULL, NULL),
               @Fix = N'-- Create the procedure again. If it is meant to be gone:' + NCHAR(10)
                   + CASE WHEN @IsCall = 1 THEN broker._FormatString(N'EXEC broker.DropAsync @Procedure = {1};', broker._QuoteString(@Handler), NULL, NULL)
                          ELSE broker._FormatString(N'EXEC broker.DeclareQueue @Name = {1}, @Procedure = N'''';', broker._QuoteString(@Queue), NULL, NULL) END;
    ELSE IF @FaultKind = 'MISSING_PERMISSION'
        -- On SQL Server, ownership chaining lets the activator run a procedure that it can only see.
        OR (IS_MEMBER(N'broker_activator') = 1
            AND (@ObjectId IS NULL OR (broker._IsBabelfish() = 1 AND HAS_PERMS_BY_NAME(@Handler, N'OBJECT', N'EXECUTE') = 0)))
        SELECT @Finding = 'MISSING_PERMISSION', @Problem = broker._FormatString(N'The activator''s login may not run {1}, or cannot see it.', @Handler, NULL, NULL),
               @Fix = broker._FormatString(N'GRANT EXECUTE ON {1} TO broker_activator;', @Handler, NULL, NULL);
    IF @Finding IS NOT NULL OR @ObjectId IS NULL RETURN;

    SET @Fix = CASE WHEN @IsCall = 1 THEN broker._FormatString(N'EXEC broker.MakeAsync @Procedure = {1};', broker._QuoteString(@Handler), NULL, NULL)
                    ELSE broker._FormatString(N'EXEC broker.DeclareQueue @Name = {1}, @Procedure = {2};', broker._QuoteString(@Queue), broker._QuoteString(@Handler), NULL) END;
    SET @Change = broker._FindParameterMismatch(@SignatureId, @ObjectId);
    IF @Change IS NOT NULL
        SELECT @Finding = 'CHANGED_PROCEDURE', @Problem = broker._FormatString(N'Procedure {1} has changed: {2}.', @Handler, @Change, NULL);
    ELSE IF @IsCall = 1 AND @SeesAll = 1
    BEGIN
        EXEC broker._FindDrift @Handler, @SignatureId, @Change OUTPUT;
        IF @Change IS NOT NULL
            SELECT @Finding = 'WRAPPER_DRIFT',
                   @Problem = broker._FormatString(N'{1} no longer matches {2}: {3}.', broker._WrapperName(@Handler), @Handler, @Change);
    END;
END;
