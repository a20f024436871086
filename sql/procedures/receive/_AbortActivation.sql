-- Ends an activated procedure from inside one of its receives, and does not return. An error would not do: the procedure's
-- CATCH block would take it for the failure of the previous message. @HasReceived is 1 if the open transaction has taken messages.
CREATE OR ALTER PROCEDURE broker._AbortActivation
    @HasReceived bit
AS
BEGIN
    DECLARE @ReaderId bigint = CAST(SESSION_CONTEXT(N'broker.ReaderId') AS bigint), @IsAborted int = 1, @None bigint,
            @Received int = COALESCE(CAST(SESSION_CONTEXT(N'broker.Received') AS int), 0);
    -- The rollback that follows is not the procedure's, so it counts as no attempt.
    IF @HasReceived = 1 AND broker._RolledBackMessage() IS NULL
    BEGIN
        SET @Received = @Received - CAST(SESSION_CONTEXT(N'broker.TransactionCount') AS int);
        EXEC sp_set_session_context N'broker.TransactionId', @None;
    END;
    EXEC sp_set_session_context N'broker.Received', @Received;
    EXEC sp_set_session_context N'broker.IsAborted', @IsAborted;
    EXEC broker._EndCall @ReaderId;
    EXEC broker._AbortRequest @ReaderId;
END;
