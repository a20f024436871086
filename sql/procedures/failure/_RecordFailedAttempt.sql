-- Counts an attempt of a message that is known to have failed, and applies its queue's retry policy. It needs a transaction.
-- An interruption is not the message's fault as far as anyone knows, so it has its own, higher limit.
CREATE OR ALTER PROCEDURE broker._RecordFailedAttempt
    @MessageId         bigint,
    @Cause             varchar(20),
    @ErrorNumber       int,
    @ErrorMessage      nvarchar(4000),
    @ErrorProcedure    nvarchar(600),
    @ErrorLine         int,
    @Outcome           varchar(10) OUTPUT,
    @RetryAfterSeconds int = NULL
AS
BEGIN
    DECLARE @QueueId int, @Attempts int, @Interruptions int, @AttemptsPerCycle bigint, @RetryCycles int, @BreakAfterFailures int,
            @CountsAsAttempt int = CASE WHEN @Cause = 'INTERRUPTED' THEN 0 ELSE 1 END;
    UPDATE m
    SET Attempts = Attempts + @CountsAsAttempt, Interruptions = COALESCE(Interruptions, 0) + 1 - @CountsAsAttempt, LastError = @ErrorMessage,
        BatchLimit = CASE WHEN @CountsAsAttempt = 0 THEN 1 ELSE BatchLimit END
    FROM broker._Messages AS m WITH (FORCESEEK) WHERE MessageId = @MessageId AND StorageState + 0 = 0;
    IF @@ROWCOUNT = 0 RETURN;

    -- A procedure that receives for itself may hide a deadlock, so like Service Broker it gets five attempts.
    SELECT @QueueId = m.QueueId, @Attempts = m.Attempts, @Interruptions = m.Interruptions, @RetryCycles = q.RetryCycles,
           @AttemptsPerCycle = 1 + COALESCE(q.ImmediateRetries, CASE WHEN q.HandlerKind = 'RECEIVER' THEN 4 ELSE 0 END),
           @BreakAfterFailures = q.BreakAfterFailures
    FROM broker._Messages AS m WITH (FORCESEEK, READCOMMITTED)
    JOIN broker._Queues AS q WITH (READCOMMITTED) ON q.QueueId = m.QueueId
    WHERE m.MessageId = @MessageId;

    SET @Outcome = 'RETRY';
    IF @CountsAsAttempt = 0 AND @Interruptions < 25
    BEGIN
        SET @RetryAfterSeconds = @RetryAfterSeconds * @Interruptions;
        IF @RetryAfterSeconds > 0 EXEC broker._DelayRetry @MessageId, NULL, @RetryAfterSeconds;
        RETURN;
    END;
    IF @CountsAsAttempt = 0
        SELECT @ErrorNumber = 51103, @ErrorMessage = LEFT(CONCAT(N'The message was interrupted 25 times while it ran alone. The last time: ', @ErrorMessage), 3900);

    IF @CountsAsAttempt = 0 OR @ErrorNumber IN (51106, 51199) OR @Attempts >= @AttemptsPerCycle * (@RetryCycles + 1)
    BEGIN
        SET @Outcome = 'ERRORED';
        EXEC broker._ApplyErrorPolicy @MessageId, @ErrorNumber, @ErrorMessage, @ErrorProcedure, @ErrorLine;
    END
    ELSE IF @Attempts % @AttemptsPerCycle = 0 OR @RetryAfterSeconds > 0
    BEGIN
        DECLARE @FinishedCycle int = CASE WHEN @Attempts % @AttemptsPerCycle = 0 THEN @Attempts / @AttemptsPerCycle END;
        EXEC broker._DelayRetry @MessageId, @FinishedCycle, @RetryAfterSeconds;
    END;
    IF @BreakAfterFailures > 0 AND @CountsAsAttempt = 1 AND @Attempts = 1 EXEC broker._CountBreakerFailure @QueueId, @BreakAfterFailures;
END;
