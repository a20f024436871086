-- Creates or updates a queue. An omitted parameter keeps its value, and a pause is never undone.
CREATE OR ALTER PROCEDURE broker.DeclareQueue
    @Name                  nvarchar(max),
    @Procedure             nvarchar(max) = NULL,
    @MaxQueueReaders       int = NULL,
    @Status                bit = NULL,
    @Retention             bit = NULL,
    @Activation            bit = NULL,
    @SystemMessages        nvarchar(max) = NULL,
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
    @DeduplicationSeconds  int = NULL,
    @TransactionMode       nvarchar(max) = NULL
AS
BEGIN
    SET NOCOUNT, CONCAT_NULL_YIELDS_NULL ON;
    SET ROWCOUNT 0;
    EXEC broker._RequireName N'@Name', @Name, 256;
    EXEC broker._RequireRange N'@MaxQueueReaders', @MaxQueueReaders, 0, 32767;
    EXEC broker._RequireRange N'@ImmediateRetries', @ImmediateRetries, 0, 1000;
    EXEC broker._RequireRange N'@RetryCycles', @RetryCycles, 0, 1000000;
    EXEC broker._RequireRange N'@RetryDelaySeconds', @RetryDelaySeconds, 0;
    EXEC broker._RequireRange N'@MaxRetryDelaySeconds', @MaxRetryDelaySeconds, 1;
    EXEC broker._RequireRange N'@TimeToLiveSeconds', @TimeToLiveSeconds, 0;
    EXEC broker._RequireRange N'@MaxMessageBytes', @MaxMessageBytes, 0;
    EXEC broker._RequireRange N'@HandlerTimeoutSeconds', @HandlerTimeoutSeconds, 0;
    EXEC broker._RequireRange N'@BreakAfterFailures', @BreakAfterFailures, 0;
    EXEC broker._RequireRange N'@HistoryDays', @HistoryDays, 0, 36500;
    EXEC broker._RequireRange N'@MaxBatchSize', @MaxBatchSize, 1, 1000;
    EXEC broker._RequireRange N'@DeduplicationSeconds', @DeduplicationSeconds, 1;
    EXEC broker._RequireChoice N'@SystemMessages', @SystemMessages OUTPUT, N'HANDLE, DELIVER';
    EXEC broker._RequireChoice N'@OnError', @OnError OUTPUT, N'HOLD, SKIP, END';
    EXEC broker._RequireChoice N'@Backoff', @Backoff OUTPUT, N'FIXED, EXPONENTIAL';
    EXEC broker._RequireChoice N'@TransactionMode', @TransactionMode OUTPUT, N'AUTO, BROKER, OWN';
    IF LEN(@ContextKeys) > 2000 OR EXISTS (SELECT 1 FROM broker._ListItems(@ContextKeys) WHERE LEN(Item) > 128)
        THROW 51001, N'@ContextKeys may have at most 2,000 characters, and each key at most 128.', 1;

    DECLARE @QueueId int, @DeadLetterQueueId int, @OwnsTransaction bit = CASE WHEN @@TRANCOUNT = 0 THEN 1 ELSE 0 END;
    IF @DeadLetterQueue <> N'' EXEC broker._FindDeadLetterQueue @Name, @DeadLetterQueue, @DeadLetterQueueId OUTPUT;

    SET XACT_ABORT ON;
    BEGIN TRY
        BEGIN TRANSACTION;
        EXEC broker._EnsureQueue @Name, @QueueId OUTPUT;
        UPDATE broker._Queues
        SET MaxQueueReaders = COALESCE(@MaxQueueReaders, MaxQueueReaders),
            DisabledAt = CASE @Status WHEN 1 THEN NULL WHEN 0 THEN COALESCE(DisabledAt, SYSUTCDATETIME()) ELSE DisabledAt END,
            IsRetentionOn = COALESCE(@Retention, IsRetentionOn),
            IsActivationOn = COALESCE(@Activation, IsActivationOn),
            SystemMessages = COALESCE(@SystemMessages, SystemMessages),
            OnError = COALESCE(@OnError, OnError),
            ImmediateRetries = COALESCE(@ImmediateRetries, ImmediateRetries),
            RetryCycles = COALESCE(@RetryCycles, RetryCycles),
            RetryDelaySeconds = COALESCE(@RetryDelaySeconds, RetryDelaySeconds),
            Backoff = COALESCE(@Backoff, Backoff),
            MaxRetryDelaySeconds = COALESCE(@MaxRetryDelaySeconds, MaxRetryDelaySeconds),
            DeadLetterQueueId = CASE WHEN @DeadLetterQueue IS NULL THEN DeadLetterQueueId ELSE @DeadLetterQueueId END,
            FailOnReturnCode = COALESCE(@FailOnReturnCode, FailOnReturnCode),
            TimeToLiveSeconds = COALESCE(@TimeToLiveSeconds, TimeToLiveSeconds),
            MaxMessageBytes = COALESCE(@MaxMessageBytes, MaxMessageBytes),
            HandlerTimeoutSeconds = COALESCE(@HandlerTimeoutSeconds, HandlerTimeoutSeconds),
            BreakAfterFailures = COALESCE(@BreakAfterFailures, BreakAfterFailures),
            HistoryDays = COALESCE(@HistoryDays, HistoryDays),
            DeclaredContextKeys = NULLIF(COALESCE(@ContextKeys, DeclaredContextKeys), N''),
            TransactionMode = COALESCE(@TransactionMode, TransactionMode),
            MaxBatchSize = COALESCE(@MaxBatchSize, MaxBatchSize),
            DeduplicationSeconds = COALESCE(@DeduplicationSeconds, DeduplicationSeconds)
        WHERE QueueId = @QueueId;
        IF @Procedure IS NOT NULL EXEC broker._BindHandler @QueueId, @Procedure;
        EXEC broker._DefineRunner @QueueId;
        EXEC broker._RequireTransactionMode @QueueId;
        COMMIT;
    END TRY
    BEGIN CATCH
        IF @OwnsTransaction = 1 AND @@TRANCOUNT > 0 ROLLBACK;
        THROW;
    END CATCH;
END;
