-- Gives a procedure a wrapper whose name ends in Async, and a queue named after it. Run it again after altering the procedure.
CREATE OR ALTER PROCEDURE broker.MakeAsync
    @Procedure             nvarchar(max),
    @MaxQueueReaders       int = NULL,
    @OrderingParameter     nvarchar(max) = NULL,
    @ScriptOnly            bit = 0,
    @OnError               nvarchar(max) = NULL,
    @ImmediateRetries      int = NULL,
    @RetryCycles           int = NULL,
    @RetryDelaySeconds     int = NULL,
    @Backoff               nvarchar(max) = NULL,
    @MaxRetryDelaySeconds  int = NULL,
    @DeadLetterQueue       nvarchar(max) = NULL,
    @FailOnReturnCode      bit = NULL,
    @TimeToLiveSeconds     int = NULL,
    @MaxMessageBytes       int = NULL,
    @HandlerTimeoutSeconds int = NULL,
    @BreakAfterFailures    int = NULL,
    @HistoryDays           int = NULL,
    @ContextKeys           nvarchar(max) = NULL,
    @MaxBatchSize          int = NULL,
    @TransactionMode       nvarchar(max) = NULL,
    @SurviveRollback       bit = NULL,
    @AllowActivatorContext bit = NULL
AS
BEGIN
    SET NOCOUNT, CONCAT_NULL_YIELDS_NULL ON;
    SET ROWCOUNT 0;
    DECLARE @ObjectId int, @Handler nvarchar(600), @QueueId int, @WrapperText nvarchar(max), @RunnerText nvarchar(max), @InvokerText nvarchar(max),
            @Refusal nvarchar(4000), @OwnsTransaction bit = CASE WHEN @@TRANCOUNT = 0 THEN 1 ELSE 0 END;
    EXEC broker._FindProcedure @Procedure, @ObjectId OUTPUT, @Handler OUTPUT;
    IF LEN(PARSENAME(@Handler, 1) + N'.') > 124
        EXEC broker._Throw 51018, N'The name of {1} is too long: with Async added it would pass 128 characters. Rename the procedure.', @Handler;
    DECLARE @Queue nvarchar(512) = broker._CallQueueName(@Handler), @Wrapper nvarchar(700) = broker._WrapperName(@Handler);
    EXEC broker._RequireName N'The procedure''s name', @Queue, 256;
    IF OBJECT_ID(@Wrapper) IS NOT NULL AND broker._IsWrapper(@Wrapper) = 0
        EXEC broker._Throw 51015, N'{1} exists and was not made by broker.MakeAsync. Rename or drop it first.', @Wrapper;
    IF EXISTS (SELECT 1 FROM broker._Queues WHERE Name = @Queue AND (COALESCE(HandlerKind, '') <> 'CALL' OR Handler <> @Handler))
        EXEC broker._Throw 51015, N'Queue ''{1}'' exists and does not carry the calls of {2}. Drop it first, or rename the procedure.', @Queue, @Handler;

    SET XACT_ABORT ON;
    BEGIN TRY
        BEGIN TRANSACTION;
        IF @ScriptOnly = 1 SAVE TRANSACTION broker_script_only;
        EXEC broker._EnsureQueue @Queue, @QueueId OUTPUT, @HandlerTimeoutSeconds = 0;
        UPDATE broker._Queues
        SET HandlerKind = 'CALL', Handler = @Handler, SurviveRollback = COALESCE(@SurviveRollback, SurviveRollback),
            PendingCallKey = COALESCE(PendingCallKey, NEWID()), AllowActivatorContext = COALESCE(@AllowActivatorContext, AllowActivatorContext, 0)
        WHERE QueueId = @QueueId;
        EXEC broker._BindCalls @QueueId, @Handler, @OrderingParameter;
        EXEC broker.DeclareQueue @Name = @Queue, @MaxQueueReaders = @MaxQueueReaders, @OnError = @OnError, @ImmediateRetries = @ImmediateRetries,
            @RetryCycles = @RetryCycles, @RetryDelaySeconds = @RetryDelaySeconds, @Backoff = @Backoff, @MaxRetryDelaySeconds = @MaxRetryDelaySeconds,
            @DeadLetterQueue = @DeadLetterQueue, @FailOnReturnCode = @FailOnReturnCode, @TimeToLiveSeconds = @TimeToLiveSeconds,
            @MaxMessageBytes = @MaxMessageBytes, @HandlerTimeoutSeconds = @HandlerTimeoutSeconds, @BreakAfterFailures = @BreakAfterFailures,
            @HistoryDays = @HistoryDays, @ContextKeys = @ContextKeys, @MaxBatchSize = @MaxBatchSize, @TransactionMode = @TransactionMode;
        SET @Refusal = broker._DescribeActivatorContext(@QueueId);
        IF @Refusal IS NOT NULL EXEC broker._Throw 51018, N'{1}', @Refusal;
        IF @ScriptOnly = 1
        BEGIN
            EXEC broker._RenderWrapper @QueueId, @WrapperText OUTPUT;
            EXEC broker._RenderRunners @QueueId, @RunnerText OUTPUT, @InvokerText OUTPUT;
            ROLLBACK TRANSACTION broker_script_only;
        END
        ELSE
            EXEC broker._DefineWrapper @QueueId;
        COMMIT;
    END TRY
    BEGIN CATCH
        IF @OwnsTransaction = 1 AND @@TRANCOUNT > 0 ROLLBACK;
        THROW;
    END CATCH;

    IF @ScriptOnly = 1
        SELECT CONCAT(@WrapperText, NCHAR(10), N'GO', NCHAR(10), @RunnerText, NCHAR(10), N'GO', NCHAR(10), @InvokerText, NCHAR(10)) AS Script;
    ELSE
        EXEC broker._PrintAsyncNotices @QueueId;
END;
