-- Retries or discards matching errored messages, oldest first, 1,000 to a transaction.
CREATE OR ALTER PROCEDURE broker._ResolveErrored
    @IsRetry     bit,
    @MessageId   bigint,
    @Queue       nvarchar(max),
    @ErrorNumber int,
    @ErroredFrom datetime2,
    @ErroredTo   datetime2,
    @WhatIf      bit,
    @Count       int OUTPUT
AS
BEGIN
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
    SET ROWCOUNT 0;
    DECLARE @QueueId int, @After bigint = COALESCE(@MessageId - 1, 0), @Last bigint = @MessageId, @Done int, @Refused int = 0, @Reason nvarchar(2000);
    SET @QueueId = (SELECT TOP (1) QueueId FROM broker._QueueRecords WHERE Name = @Queue);
    IF @Queue IS NOT NULL AND @QueueId IS NULL EXEC broker._FindQueue @Queue, @QueueId OUTPUT;
    IF @MessageId IS NOT NULL AND NOT EXISTS (SELECT 1 FROM broker._Errored WITH (READCOMMITTED) WHERE MessageId = @MessageId)
        EXEC broker._Throw 51022, N'Message {1} is not in broker.ErroredMessages. It may have been retried or discarded already.', @MessageId;
    IF @Last IS NULL SET @Last = (SELECT MAX(MessageId) FROM broker._Errored WITH (NOLOCK));

    SET @Count = 0;
    IF @WhatIf = 1
    BEGIN
        SELECT v.* FROM broker._MatchingErrored(2147483647, @After, @Last, @QueueId, @ErrorNumber, @ErroredFrom, @ErroredTo) AS e
        JOIN broker.ErroredMessages AS v ON v.MessageId = e.MessageId
        ORDER BY v.MessageId;
        SET @Count = @@ROWCOUNT;
        RETURN;
    END;

    WHILE @After < @Last
    BEGIN
        EXEC broker._ResolveChunk @IsRetry, @After OUTPUT, @Last, @QueueId, @ErrorNumber, @ErroredFrom, @ErroredTo,
            @Done OUTPUT, @Refused OUTPUT, @Reason OUTPUT;
        SET @Count = @Count + @Done;
    END;
    IF @Refused > 0
        EXEC broker._Throw 51023, N'{1} messages were retried. {2} would be refused again and stay errored: {3}', @Count, @Refused, @Reason;
END;
