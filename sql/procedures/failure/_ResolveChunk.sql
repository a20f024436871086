-- Retries or discards the next 1,000 matching errored messages, in one transaction.
CREATE OR ALTER PROCEDURE broker._ResolveChunk
    @IsRetry     bit,
    @After       bigint OUTPUT,
    @Last        bigint,
    @QueueId     int,
    @ErrorNumber int,
    @ErroredFrom datetime2,
    @ErroredTo   datetime2,
    @Done        int OUTPUT,
    @Refused     int OUTPUT,
    @Reason      nvarchar(2000) OUTPUT
AS
BEGIN
    SET XACT_ABORT ON;
    DECLARE @Chunk TABLE (MessageId bigint NOT NULL PRIMARY KEY);
    DECLARE @MessageId bigint, @Problem nvarchar(2000), @MessageIds nvarchar(max);
    BEGIN TRANSACTION;
    INSERT INTO @Chunk (MessageId)
    SELECT MessageId FROM broker._MatchingErrored(1000, @After, @Last, @QueueId, @ErrorNumber, @ErroredFrom, @ErroredTo);
    SET @After = COALESCE((SELECT MAX(MessageId) FROM @Chunk), @Last);
    -- Two operators must not both resolve one message. Readers would wait for these locks, so they are told to skip the partitions first.
    SELECT @MessageIds = STRING_AGG(CAST(c.MessageId AS nvarchar(max)), N',')
    FROM @Chunk AS c JOIN broker._Errored AS e WITH (FORCESEEK, NOLOCK) ON e.MessageId BETWEEN c.MessageId AND c.MessageId
    WHERE @IsRetry = 1 OR e.BlockedPartitionKey IS NOT NULL;
    IF @MessageIds IS NOT NULL EXEC broker._WakePartitions @MessageIds;
    UPDATE e SET IsRefused = e.IsRefused FROM @Chunk AS c JOIN broker._Errored AS e WITH (FORCESEEK, UPDLOCK) ON e.MessageId BETWEEN c.MessageId AND c.MessageId;
    DELETE c FROM @Chunk AS c WHERE (SELECT TOP (1) 1 FROM broker._Errored AS e WITH (NOLOCK) WHERE e.MessageId = c.MessageId) IS NULL;

    IF @IsRetry = 1
    BEGIN
        DECLARE Special CURSOR LOCAL STATIC FOR
            SELECT e.MessageId FROM @Chunk AS c JOIN broker._Errored AS e WITH (FORCESEEK) ON e.MessageId BETWEEN c.MessageId AND c.MessageId
            JOIN broker._Messages AS m WITH (FORCESEEK) ON m.MessageId BETWEEN c.MessageId AND c.MessageId
            WHERE e.IsRefused = 1 OR e.ConversationId IS NOT NULL
               OR NOT EXISTS (SELECT 1 FROM broker._Queues AS q WITH (NOLOCK) WHERE q.QueueId = m.QueueId)
               OR (m.ServiceId IS NOT NULL AND NOT EXISTS (SELECT 1 FROM broker._Services AS s WITH (NOLOCK) WHERE s.ServiceId = m.ServiceId AND s.QueueId = m.QueueId))
            ORDER BY c.MessageId;
        OPEN Special;
        FETCH NEXT FROM Special INTO @MessageId;
        WHILE @@FETCH_STATUS = 0
        BEGIN
            EXEC broker._PrepareRetry @MessageId, @Problem OUTPUT;
            IF @Problem IS NOT NULL
            BEGIN
                SELECT @Refused = @Refused + 1, @Reason = @Problem;
                DELETE FROM @Chunk WHERE MessageId = @MessageId;
            END;
            FETCH NEXT FROM Special INTO @MessageId;
        END;
        CLOSE Special;
        DEALLOCATE Special;

        UPDATE m SET StorageState = 0, Attempts = 0, Interruptions = NULL, UnconfirmedAtBatchCount = NULL,
            RetriedErrorNumber = (SELECT e.ErrorNumber FROM broker._Errored AS e WITH (FORCESEEK) WHERE e.MessageId = c.MessageId),
            BatchLimit = CASE WHEN COALESCE(DATALENGTH(m.Body), DATALENGTH(m.BinaryBody)) > 4000
                              THEN broker._BatchLimit(COALESCE(DATALENGTH(m.Body), DATALENGTH(m.BinaryBody))) END
        FROM @Chunk AS c JOIN broker._Messages AS m WITH (FORCESEEK) ON m.MessageId BETWEEN c.MessageId AND c.MessageId;
        SELECT @MessageIds = STRING_AGG(CAST(MessageId AS nvarchar(max)), N',') FROM @Chunk;
        IF @MessageIds IS NOT NULL EXEC broker._AddWatermarks @MessageIds;
    END
    ELSE
        DELETE m FROM @Chunk AS c JOIN broker._Messages AS m WITH (FORCESEEK) ON m.MessageId BETWEEN c.MessageId AND c.MessageId;

    DELETE e FROM @Chunk AS c JOIN broker._Errored AS e WITH (FORCESEEK) ON e.MessageId BETWEEN c.MessageId AND c.MessageId;
    SET @Done = @@ROWCOUNT;
    COMMIT;
END;
