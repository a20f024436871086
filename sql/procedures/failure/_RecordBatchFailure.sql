-- Records the failure of a reader's batch or call, and releases its leases. Safe to repeat: the first call advances the fencing token.
-- @Cause is ERROR, TIMEOUT, INTERRUPTED (a deadlock, a lost connection or activator), OUTAGE (of a destination)
-- or UNCONFIRMED (either an OUTAGE or an ERROR of @MessageId).
CREATE OR ALTER PROCEDURE broker._RecordBatchFailure
    @QueueId           int,
    @ReaderId          bigint,
    @FencingToken      bigint,
    @Cause             varchar(20),
    @MessageId         bigint = NULL OUTPUT,
    @ErrorNumber       int = NULL,
    @ErrorMessage      nvarchar(4000) = NULL,
    @ErrorProcedure    nvarchar(600) = NULL,
    @ErrorLine         int = NULL,
    @RetryAfterSeconds int = NULL,
    @Outcome           varchar(10) = NULL OUTPUT, -- RETRY, ERRORED, SPLIT, HELD or NONE.
    @Fault             nvarchar(4000) = NULL OUTPUT,
    @NextFencingToken  bigint = NULL OUTPUT,
    @ResetSession      bit = NULL OUTPUT
AS
BEGIN
    SET NOCOUNT, XACT_ABORT ON;
    DECLARE @RunningMessageId bigint, @WasAltered bit = 0, @FaultKind varchar(20), @TrackedMessageId bigint;
    SELECT @Outcome = 'NONE', @Fault = NULL;
    EXEC broker._CleanFailedSession @QueueId, @ReaderId, @TrackedMessageId OUTPUT, @ErrorProcedure OUTPUT, @ErrorLine OUTPUT, @ResetSession OUTPUT;
    IF @Cause = 'UNCONFIRMED' EXEC broker._ClassifyUnconfirmed @MessageId, @Cause OUTPUT;
    IF @Cause IN ('OUTAGE', 'UNCONFIRMED') SELECT @FaultKind = 'DESTINATION_OUTAGE', @Fault = @ErrorMessage;
    IF @Cause = 'ERROR' EXEC broker._CheckHandler @QueueId, @ErrorNumber, @ErrorMessage, @WasAltered OUTPUT, @FaultKind OUTPUT, @Fault OUTPUT;

    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
    BEGIN TRANSACTION;
    EXEC broker._LockReader @QueueId, @ReaderId, @NextFencingToken OUTPUT, @RunningMessageId OUTPUT;
    IF @RunningMessageId IS NOT NULL
    BEGIN
        UPDATE broker._Readers SET RunningMessageId = NULL WHERE QueueId = @QueueId AND ReaderId = @ReaderId;
        -- A call in the OWN mode may have committed work, so every end counts as an attempt, unless the procedure could not even be started.
        SET @MessageId = CASE WHEN @Fault IS NULL OR @WasAltered = 1 THEN @RunningMessageId END;
        IF @Cause = 'INTERRUPTED' AND @ErrorNumber IS NULL
            SELECT @ErrorNumber = 51109, @ErrorMessage = LEFT(CONCAT(
                N'The outcome of the call is unknown: it may have done some or all of its work. Check that before a retry. ', @ErrorMessage), 3900);
        SET @Cause = 'ERROR';
    END
    -- Any other token means that the batch committed after all. No message is at fault for a procedure that was replaced under it.
    ELSE IF @NextFencingToken = @FencingToken + 1 AND @Fault IS NULL AND @WasAltered = 0
        EXEC broker._FindFailedMessage @QueueId, @ReaderId, @Cause, @ErrorNumber, @TrackedMessageId, @MessageId OUTPUT, @Outcome OUTPUT;
    ELSE
    BEGIN
        IF @NextFencingToken = @FencingToken + 1 AND @Cause = 'UNCONFIRMED'
            EXEC broker._PostponeUnconfirmed @QueueId, @MessageId, @ErrorMessage, @RetryAfterSeconds OUTPUT;
        SET @MessageId = NULL;
    END;
    IF @MessageId IS NOT NULL
        EXEC broker._RecordFailedAttempt @MessageId, @Cause, @ErrorNumber, @ErrorMessage, @ErrorProcedure, @ErrorLine, @Outcome OUTPUT, @RetryAfterSeconds;

    EXEC broker._LockQueue @QueueId;
    IF @Fault IS NOT NULL
    BEGIN
        IF @MessageId IS NULL SET @Outcome = 'HELD';
        EXEC broker._HoldQueue @QueueId, @FaultKind, @Fault, @RetryAfterSeconds;
    END
    ELSE IF @Cause = 'ERROR'
        EXEC broker._ClearQueueFault @QueueId;
    EXEC broker._ReleaseLeases @ReaderId;
    COMMIT;
    SET @NextFencingToken = COALESCE(@NextFencingToken, -1);
END;
