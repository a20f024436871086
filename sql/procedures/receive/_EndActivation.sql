-- Records the outcome of one run of a procedure that receives for itself, on the session that ran it. A message that it rolled back
-- has had an attempt, and one that it failed on after the commit is errored. Any other failure, or a run with no receive, stalls the queue.
CREATE OR ALTER PROCEDURE broker._EndActivation
    @QueueId        int,
    @ReaderId       bigint,
    @Cause          varchar(20),
    @ErrorNumber    int,
    @ErrorMessage   nvarchar(4000),
    @ErrorProcedure nvarchar(600),
    @ErrorLine      int,
    @HandledCount   int OUTPUT,
    @WasAborted     bit OUTPUT,
    @MessageId      bigint OUTPUT,
    @Outcome        varchar(10) OUTPUT,
    @Fault          nvarchar(4000) OUTPUT,
    @ResetSession   bit OUTPUT
AS
BEGIN
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
    SET NOCOUNT, XACT_ABORT ON;
    DECLARE @None int, @AbortResource nvarchar(255) = CONCAT(N'broker abort ', @ReaderId), @IsStarted bit;
    -- A procedure that was altered during the run has no settings, and may have left anything in the session.
    SELECT @Outcome = 'NONE', @Fault = NULL, @MessageId = NULL, @WasAborted = COALESCE(CAST(SESSION_CONTEXT(N'broker.IsAborted') AS int), 0),
           @IsStarted = CASE WHEN CAST(SESSION_CONTEXT(N'broker.QueueId') AS int) = @QueueId THEN 1 ELSE 0 END,
           @ResetSession = COALESCE((SELECT ChangesSession FROM broker._RunnerSettings WHERE QueueId = @QueueId), 1);
    IF @WasAborted = 1 SELECT @Cause = 'ERROR', @ErrorNumber = NULL, @ErrorMessage = NULL, @ErrorProcedure = NULL, @ErrorLine = NULL;
    DECLARE @HasFailed bit = CASE WHEN @ErrorNumber IS NOT NULL OR @Cause <> 'ERROR' THEN 1 ELSE 0 END;

    BEGIN TRANSACTION;
    EXEC broker._RecordRolledBackAttempt @Cause, @ErrorNumber, @ErrorMessage, @ErrorProcedure, @ErrorLine, @Outcome OUTPUT, @MessageId OUTPUT;
    SET @HandledCount = CASE WHEN @IsStarted = 1 THEN CAST(SESSION_CONTEXT(N'broker.Received') AS int) END;
    IF @MessageId IS NULL AND @HasFailed = 1 AND CAST(SESSION_CONTEXT(N'broker.TransactionId') AS bigint) IS NOT NULL
    BEGIN
        EXEC broker._MoveReceivedToErrored @ReaderId, 0, @ErrorNumber, @ErrorMessage, @ErrorProcedure, @ErrorLine, @MessageId OUTPUT;
        IF @MessageId IS NOT NULL SELECT @Outcome = 'ERRORED', @HandledCount = @HandledCount - CAST(SESSION_CONTEXT(N'broker.TransactionCount') AS int);
    END;
    IF @IsStarted = 1 EXEC broker._AcknowledgeReceives;

    IF @HandledCount > 0 OR @MessageId IS NOT NULL
    BEGIN
        EXEC broker._ClearQueueFault @QueueId;
        IF @MessageId IS NULL AND EXISTS (SELECT 1 FROM broker._QueueStates WITH (NOLOCK) WHERE QueueId = @QueueId AND ConsecutiveFailureCount > 0)
            UPDATE broker._UnlockedQueueStates SET ConsecutiveFailureCount = 0 WHERE QueueId = @QueueId;
    END;
    IF @MessageId IS NULL AND @Cause <> 'INTERRUPTED' AND (@HandledCount IS NULL OR @HasFailed = 1)
    BEGIN
        SELECT @Outcome = 'HELD', @Fault = LEFT(broker._FormatString(N'The queue is stalled: procedure {1} {2}{3}', Handler,
            CASE WHEN @HasFailed = 0 THEN N'returned without receiving from it. It must call broker.Receive or broker.ReceiveOne.'
                 WHEN @HandledCount > 0 THEN CONCAT(N'failed with error ', @ErrorNumber, N' after it had handled its messages: ')
                 ELSE N'failed before it received a message: ' END, COALESCE(@ErrorMessage, N'')), 3900)
        FROM broker._Queues WITH (NOLOCK) WHERE QueueId = @QueueId;
        EXEC broker._HoldQueue @QueueId, 'RECEIVER_STALLED', @Fault;
    END;
    COMMIT;

    IF SESSION_CONTEXT(N'broker.PendingCalls') IS NOT NULL EXEC broker.Flush;
    SET @HandledCount = COALESCE(@HandledCount, 0);
    EXEC broker._ReserveMessage;
    EXEC sp_set_session_context N'broker.QueueId', @None;
    EXEC sp_set_session_context N'broker.IsAutocommit', @None;
    IF @HasFailed = 1 EXEC broker._EndCall @ReaderId;
    IF @WasAborted = 1
    BEGIN
        EXEC broker._ReleaseSessionLock @AbortResource;
        EXEC sp_set_session_context N'broker.IsAborted', @None;
    END;
    IF EXISTS (SELECT 1 FROM broker._Queues WITH (NOLOCK) WHERE QueueId = @QueueId AND ContextKeys IS NOT NULL) EXEC broker._RestoreContext @QueueId, NULL;
END;
