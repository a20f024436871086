-- Sends a set of one-way messages in the order of their ordinals: all of them, or none.
CREATE OR ALTER PROCEDURE broker.EnqueueMany
    @ToService         nvarchar(max),
    @Messages          broker.MessageList READONLY,
    @MessageType       nvarchar(max) = N'DEFAULT',
    @TimeToLiveSeconds int = NULL,
    @TraceParent       nvarchar(max) = NULL
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    DECLARE @Identity decimal(38, 0) = @@IDENTITY;
    DECLARE @QueueId int, @ServiceId int, @ContractId int, @MessageTypeId int, @Priority int, @MaxMessageBytes int, @ContextKeys nvarchar(4000),
            @Count int, @Keyed int, @Ordinal int, @Body nvarchar(max), @BinaryBody varbinary(max), @OrderingKey nvarchar(4000),
            @Problem nvarchar(2000), @Context nvarchar(max), @Position bigint, @Now datetime2;
    EXEC broker._ResolveTarget @ToService, @MessageType, @QueueId OUTPUT, @ServiceId OUTPUT, @ContractId OUTPUT, @MessageTypeId OUTPUT,
        @Priority OUTPUT, @MaxMessageBytes OUTPUT, @TimeToLiveSeconds OUTPUT, @ContextKeys OUTPUT;
    EXEC broker._CheckSend @QueueId, @MaxMessageBytes, NULL, @TimeToLiveSeconds = @TimeToLiveSeconds, @TraceParent = @TraceParent;
    SELECT @Count = COUNT(*), @Keyed = SUM(CASE WHEN OrderingKey IS NULL THEN 0 ELSE 1 END) FROM @Messages;
    IF @Count = 0 RETURN;
    IF @Count > 100000 THROW 51001, N'@Messages may have at most 100,000 rows. Send them in several calls.', 1;

    -- Only rows that could fail a check are looked at one by one.
    DECLARE @IsValidated bit = (SELECT CASE WHEN Validation = 'NONE' THEN 0 ELSE 1 END
                                FROM broker._MessageTypes WITH (READCOMMITTED) WHERE MessageTypeId = @MessageTypeId);
    DECLARE Doubtful CURSOR LOCAL STATIC FOR
        SELECT Ordinal, Body, BinaryBody, OrderingKey FROM @Messages
        WHERE @IsValidated = 1 OR DATALENGTH(OrderingKey) > 200 OR (Body IS NOT NULL AND BinaryBody IS NOT NULL)
           OR COALESCE(DATALENGTH(Body), DATALENGTH(BinaryBody)) > NULLIF(@MaxMessageBytes, 0);
    OPEN Doubtful;
    FETCH NEXT FROM Doubtful INTO @Ordinal, @Body, @BinaryBody, @OrderingKey;
    WHILE @@FETCH_STATUS = 0
    BEGIN
        EXEC broker._CheckSend @QueueId, @MaxMessageBytes, @Body, @BinaryBody, @OrderingKey = @OrderingKey;
        EXEC broker._Validate @MessageTypeId, @Body, @BinaryBody, @Problem OUTPUT;
        IF @Problem IS NOT NULL EXEC broker._Throw 51010, N'Ordinal {1}: {2}', @Ordinal, @Problem;
        FETCH NEXT FROM Doubtful INTO @Ordinal, @Body, @BinaryBody, @OrderingKey;
    END;
    CLOSE Doubtful;
    DEALLOCATE Doubtful;
    IF @ContextKeys IS NOT NULL EXEC broker._CaptureContext @ContextKeys, @Context OUTPUT;

    SET XACT_ABORT ON; -- A client's timeout must not leave this transaction open.
    BEGIN TRANSACTION;
    IF @Keyed > 0
    BEGIN
        DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
        -- broker._Lock for every key, in one order so that two such calls cannot deadlock.
        INSERT INTO broker._Locks (QueueId, Name)
        SELECT DISTINCT @QueueId, N'k' + OrderingKey FROM @Messages WHERE OrderingKey IS NOT NULL ORDER BY 2;
        -- Babelfish sees no other transaction's rows, and is slow at the join.
        IF broker._IsBabelfish() = 1
            DELETE FROM broker._Locks WHERE QueueId = @QueueId;
        ELSE
            DELETE l FROM @Messages AS m
            JOIN broker._Locks AS l WITH (FORCESEEK, READCOMMITTED) ON l.QueueId = @QueueId AND l.Name = N'k' + m.OrderingKey
            WHERE m.OrderingKey IS NOT NULL
            OPTION (LOOP JOIN, FORCE ORDER);
    END;
    EXEC broker._NextPosition @Position OUTPUT;
    SET @Now = SYSUTCDATETIME();
    DECLARE @Login nvarchar(256) = SUSER_SNAME(),
            @ExpiresAt datetime2 = CASE WHEN @TimeToLiveSeconds > 0 THEN DATEADD(second, @TimeToLiveSeconds, @Now) END;

    -- One id's worth of positions places the whole set. An unordered message needs a partition of its own to carry a priority.
    DECLARE @SingletonKeyPrefix nvarchar(30) = CASE WHEN @Priority <> 5 THEN CONCAT(N'm', @Position, N'.') END;
    EXEC broker._InsertMessageList @Messages, @QueueId, @Position, @SingletonKeyPrefix, @MessageTypeId, @ServiceId, @ContractId, @Now, @Login,
        @ExpiresAt, @Context, @TraceParent;

    IF @Keyed > 0 OR @SingletonKeyPrefix IS NOT NULL
        INSERT INTO broker._PartitionWatermarks (QueueId, PartitionKey, LastPosition, DispatchOrder, Priority)
        SELECT @QueueId, PartitionKey, @Position + MAX(Number) - 1, @Position + MIN(Number) - 1, @Priority
        FROM (SELECT CASE WHEN OrderingKey IS NOT NULL THEN N'k' + OrderingKey WHEN @SingletonKeyPrefix IS NOT NULL THEN CONCAT(@SingletonKeyPrefix, Ordinal) END AS PartitionKey,
                     ROW_NUMBER() OVER (ORDER BY Ordinal) AS Number FROM @Messages) AS Numbered
        WHERE PartitionKey IS NOT NULL
        GROUP BY PartitionKey;
    COMMIT;
    IF @Identity IS NOT NULL AND @@IDENTITY IS NULL EXEC broker._RestoreIdentity @Identity;
END;
