-- Counts an attempt of the message that an activated procedure rolled back. If it received several, they next come one at a time.
CREATE OR ALTER PROCEDURE broker._RecordRolledBackAttempt
    @Cause          varchar(20),
    @ErrorNumber    int,
    @ErrorMessage   nvarchar(4000),
    @ErrorProcedure nvarchar(600),
    @ErrorLine      int,
    @Outcome        varchar(10) OUTPUT,
    @MessageId      bigint = NULL OUTPUT
AS
BEGIN
    DECLARE @Count int = CAST(SESSION_CONTEXT(N'broker.LastCount') AS int), @QueueId int, @PartitionKey nvarchar(402), @GroupKey nvarchar(402), @IsIsolated bit,
            @Received int = CAST(SESSION_CONTEXT(N'broker.Received') AS int) - CAST(SESSION_CONTEXT(N'broker.LastCount') AS int);
    SET @MessageId = broker._RolledBackMessage();
    IF @MessageId IS NULL RETURN;
    SELECT @QueueId = m.QueueId, @PartitionKey = m.PartitionKey, @IsIsolated = CASE WHEN m.BatchLimit = 1 THEN 1 ELSE 0 END,
           @GroupKey = CASE WHEN m.PartitionKey = N'' THEN CONCAT(N'p', m.Position) ELSE COALESCE(CAST(e.GroupId AS nvarchar(402)), m.PartitionKey) END
    FROM broker._Messages AS m WITH (NOLOCK)
    LEFT JOIN broker._Endpoints AS e WITH (NOLOCK) ON e.Handle BETWEEN m.Handle AND m.Handle
    WHERE m.MessageId = @MessageId;
    IF @QueueId IS NULL RETURN;
    EXEC broker._LockGroup @QueueId, @GroupKey;

    -- A rollback to a savepoint may have left the transaction's earlier receives in place.
    DECLARE @Earlier TABLE (MessageId bigint NOT NULL);
    DECLARE @FirstIds nvarchar(3000) = CAST(SESSION_CONTEXT(N'broker.FirstIds') AS nvarchar(3000));
    INSERT INTO @Earlier (MessageId)
    SELECT m.MessageId FROM STRING_SPLIT(@FirstIds, N',') AS i
    JOIN broker._Messages AS m WITH (FORCESEEK, NOLOCK) ON m.MessageId BETWEEN CAST(NULLIF(i.value, N'') AS bigint) AND CAST(NULLIF(i.value, N'') AS bigint)
    WHERE m.QueueId = @QueueId AND m.StorageState = 0 AND m.MessageId <> @MessageId;
    SET @Received = @Received - @@ROWCOUNT;
    EXEC sp_set_session_context N'broker.Received', @Received;

    -- A procedure that insists on several messages for each transaction cannot be given one alone, so its last is taken for the cause.
    IF @IsIsolated = 0 AND (@Count > 1 OR EXISTS (SELECT 1 FROM @Earlier))
    BEGIN
        SET @Outcome = 'SPLIT';
        UPDATE m SET BatchLimit = 1
        FROM (SELECT MessageId FROM @Earlier UNION SELECT @MessageId) AS RolledBack
        JOIN broker._Messages AS m WITH (FORCESEEK, READPAST, READCOMMITTEDLOCK) ON m.MessageId BETWEEN RolledBack.MessageId AND RolledBack.MessageId;
        UPDATE m SET BatchLimit = 1
        FROM (SELECT TOP (@Count) MessageId FROM broker._Messages WITH (FORCESEEK, READPAST, READCOMMITTEDLOCK)
              WHERE QueueId = @QueueId AND StorageState = 0 AND PartitionKey = @PartitionKey ORDER BY Position) AS RolledBack
        JOIN broker._Messages AS m WITH (FORCESEEK) ON m.MessageId BETWEEN RolledBack.MessageId AND RolledBack.MessageId;
        RETURN;
    END;
    SELECT @ErrorNumber = COALESCE(@ErrorNumber, 51104),
           @ErrorMessage = COALESCE(@ErrorMessage, N'The activation procedure received this message and rolled back, without raising an error.');
    EXEC broker._RecordFailedAttempt @MessageId, @Cause, @ErrorNumber, @ErrorMessage, @ErrorProcedure, @ErrorLine, @Outcome OUTPUT;
END;
