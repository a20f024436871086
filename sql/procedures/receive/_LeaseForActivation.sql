-- broker._LeaseReceivable for an activated procedure. If the procedure should return, @MustStop has its receive come back empty.
-- A wait with no timeout must never do that, and a procedure that has ignored two such results never returns: both are aborted.
CREATE OR ALTER PROCEDURE broker._LeaseForActivation
    @QueueId      int,
    @Top          int OUTPUT,
    @Handle       uniqueidentifier,
    @GroupId      uniqueidentifier,
    @DialogsOnly  bit,
    @TimeoutMs    int,
    @LeaseId      bigint OUTPUT,
    @ClaimedCount int OUTPUT,
    @MustStop     bit OUTPUT
AS
BEGIN
    DECLARE @EmptyCount int = COALESCE(CAST(SESSION_CONTEXT(N'broker.EmptyCount') AS int), 0), @StopReason varchar(20), @HasReceived bit,
            @IsFiltered bit = CASE WHEN @Handle IS NULL AND @GroupId IS NULL THEN 0 ELSE 1 END, @IsIsolated int, @HasContext int, @None int;
    DECLARE @MayBeEmpty bit = CASE WHEN @TimeoutMs = -1 OR @EmptyCount >= 2 THEN 0 ELSE 1 END;
    SELECT @ClaimedCount = 0, @StopReason = s.StopReason,
           @HasReceived = CASE WHEN t.TransactionId = CAST(SESSION_CONTEXT(N'broker.TransactionId') AS bigint) THEN 1 ELSE 0 END
    FROM broker._ActivationStatus AS s CROSS JOIN broker._CurrentTransaction AS t;

    -- The attempt of a message that was rolled back is recorded between two runs, where the procedure cannot roll that back too.
    IF broker._RolledBackMessage() IS NOT NULL
        SET @MustStop = 1;
    ELSE
    BEGIN
        IF @HasReceived = 0 EXEC broker._AcknowledgeReceives;
        -- A filtered receive is the middle of some work, and an abort would undo what the transaction has received.
        IF @StopReason = 'YIELD' AND (@IsFiltered = 1 OR (@HasReceived = 1 AND @MayBeEmpty = 0)) SET @StopReason = NULL;
        SET @MustStop = CASE WHEN @StopReason IS NOT NULL AND @IsFiltered = 0 THEN 1 ELSE 0 END;
    END;

    IF @MustStop = 0
    BEGIN
        EXEC broker._LeaseUnreserved @QueueId, @Top, @Handle, @GroupId, @DialogsOnly, @LeaseId OUTPUT, @ClaimedCount OUTPUT, @MustStop OUTPUT,
            @IsIsolated OUTPUT, @HasContext OUTPUT;
        IF @ClaimedCount = 0 AND @StopReason IS NOT NULL AND @TimeoutMs <> 0 SET @MustStop = 1;
    END;
    -- A message that was rolled back with others is alone in its next transaction, so that a rollback shows which one fails.
    IF @ClaimedCount > 0 AND @HasReceived = 1 AND @MayBeEmpty = 1 AND @IsIsolated + CAST(SESSION_CONTEXT(N'broker.IsIsolated') AS int) > 0
    BEGIN
        EXEC broker._ReleaseLeases @LeaseId;
        SELECT @ClaimedCount = 0, @MustStop = 1;
    END;

    IF @ClaimedCount > 0
    BEGIN
        IF @IsIsolated = 1 OR @HasContext = 1 SET @Top = 1;
        IF @EmptyCount > 0 EXEC sp_set_session_context N'broker.EmptyCount', @None;
    END
    ELSE IF @MustStop = 1
    BEGIN
        IF @MayBeEmpty = 0 EXEC broker._AbortActivation @HasReceived;
        SET @EmptyCount = @EmptyCount + 1;
        EXEC sp_set_session_context N'broker.EmptyCount', @EmptyCount;
    END;
END;
