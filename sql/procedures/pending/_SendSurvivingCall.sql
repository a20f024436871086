-- Sends a call of a queue with @SurviveRollback = 1. Inside a transaction the call is also kept in session context, which outlives a rollback,
-- until broker.Flush has seen its receipt committed. The keys there are broker.PendingCalls (the calls' total length, NULL if there are none),
-- broker.PendingToken, broker.PendingFirst and broker.PendingLast (call numbers), and broker.PendingTransaction (that of the last flush).
CREATE OR ALTER PROCEDURE broker._SendSurvivingCall
    @SignatureId     uniqueidentifier,
    @Arguments       nvarchar(max),
    @OrderingKey     nvarchar(400),
    @CallId          bigint OUTPUT,
    @OrderingKeyType nvarchar(256)
AS
BEGIN
    SET IMPLICIT_TRANSACTIONS OFF;
    IF @@TRANCOUNT = 0
    BEGIN
        EXEC broker.Flush;
        EXEC broker._SendCall @SignatureId, @Arguments, @OrderingKey, @CallId OUTPUT, @OrderingKeyType;
        RETURN;
    END;

    DECLARE @IsDoomed bit = CASE WHEN XACT_STATE() = -1 THEN 1 ELSE 0 END, @TransactionId bigint,
            @QueueId int, @MaxMessageBytes int, @ContextKeys nvarchar(4000), @Context nvarchar(max);
    SELECT @CallId = NULL, @QueueId = q.QueueId, @MaxMessageBytes = q.MaxMessageBytes, @ContextKeys = q.ContextKeys
    FROM broker._Signatures AS s WITH (READCOMMITTED) JOIN broker._Queues AS q WITH (READCOMMITTED) ON q.QueueId = s.QueueId
    WHERE s.SignatureId = @SignatureId AND q.PendingCallKey IS NOT NULL;
    IF @QueueId IS NULL THROW 51002, N'This wrapper has no queue in this database. Run broker.MakeAsync for its procedure.', 1;
    IF DATALENGTH(@Arguments) > @MaxMessageBytes EXEC broker._CheckSend @QueueId, @MaxMessageBytes, @Arguments;
    IF @ContextKeys IS NOT NULL EXEC broker._CaptureContext @ContextKeys, @Context OUTPUT;
    DECLARE @Json nvarchar(max) = CONCAT(N'{"Arguments":', broker._QuoteJson(@Arguments), N',"Context":', broker._QuoteJson(@Context),
        N',"OrderingKey":', broker._QuoteJson(broker._NormalizeOrderingKey(@OrderingKey, @OrderingKeyType)), N'}');
    DECLARE @Entry nvarchar(max) = broker._SignPendingCall(@SignatureId, @Json) + @Json;

    -- One flush in each transaction forgets the calls that earlier ones committed. Babelfish gives a doomed transaction no id.
    IF @IsDoomed = 0
    BEGIN
        SET @TransactionId = broker._GetTransactionId();
        IF COALESCE(CAST(SESSION_CONTEXT(N'broker.PendingTransaction') AS bigint), 0) <> @TransactionId EXEC broker.Flush;
        EXEC sp_set_session_context N'broker.PendingTransaction', @TransactionId;
    END;

    DECLARE @TotalLength int = CAST(SESSION_CONTEXT(N'broker.PendingCalls') AS int), @SessionToken uniqueidentifier = NEWID(), @FirstCallNumber int = 1, @CallNumber int = 1;
    IF @TotalLength IS NOT NULL
        SELECT @SessionToken = CAST(SESSION_CONTEXT(N'broker.PendingToken') AS uniqueidentifier), @FirstCallNumber = CAST(SESSION_CONTEXT(N'broker.PendingFirst') AS int),
               @CallNumber = CAST(SESSION_CONTEXT(N'broker.PendingLast') AS int) + 1;
    SET @TotalLength = COALESCE(@TotalLength, 0) + LEN(@Entry COLLATE Latin1_General_BIN2);
    IF @CallNumber - @FirstCallNumber >= 1000 OR @TotalLength > 250000
        THROW 51024, N'The call was not sent: a connection keeps at most 1,000 calls with @SurviveRollback, of 250,000 characters in all, until their transaction ends. Send fewer or shorter calls in one transaction, and run broker.Flush after it.', 1;
    IF @CallNumber = 1
    BEGIN
        EXEC sp_set_session_context N'broker.PendingToken', @SessionToken;
        EXEC sp_set_session_context N'broker.PendingFirst', @FirstCallNumber;
        IF @IsDoomed = 0 EXEC broker._DeleteCallReceipts @SessionToken, @FirstCallNumber;
    END;
    EXEC sp_set_session_context N'broker.PendingLast', @CallNumber;
    EXEC sp_set_session_context N'broker.PendingCalls', @TotalLength;
    -- A call that raises an error here is not kept.
    IF @IsDoomed = 0 EXEC broker._WritePendingCall @SessionToken, @CallNumber, @SignatureId, @Json, @CallId OUTPUT;
    EXEC broker._SetPendingCall @CallNumber, @Entry;
END;
