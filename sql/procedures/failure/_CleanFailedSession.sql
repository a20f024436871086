-- Clears what a runner that failed has left in this session, and gives the message that it noted, if any.
-- @ResetSession is 1 if the procedure may have left more.
CREATE OR ALTER PROCEDURE broker._CleanFailedSession
    @QueueId          int,
    @ReaderId         bigint,
    @TrackedMessageId bigint OUTPUT,
    @ErrorProcedure   nvarchar(600) OUTPUT,
    @ErrorLine        int OUTPUT,
    @ResetSession     bit OUTPUT
AS
BEGIN
    DECLARE @NoMessage bigint = 0, @NoProcedure nvarchar(1) = N'', @HasContext bit;
    SET @TrackedMessageId = NULLIF(CAST(SESSION_CONTEXT(N'broker.FailedMessageId') AS bigint), 0);
    IF @TrackedMessageId IS NOT NULL
    BEGIN
        IF @ErrorProcedure IS NULL
        BEGIN
            SET @ErrorProcedure = NULLIF(CAST(SESSION_CONTEXT(N'broker.FailedProcedure') AS nvarchar(600)), N'');
            IF @ErrorProcedure IS NOT NULL SET @ErrorLine = NULLIF(CAST(SESSION_CONTEXT(N'broker.FailedLine') AS int), 0);
        END;
        EXEC sp_set_session_context N'broker.FailedMessageId', @NoMessage;
        EXEC sp_set_session_context N'broker.FailedProcedure', @NoProcedure;
    END;
    SELECT @ResetSession = COALESCE(a.ChangesSession, 0), @HasContext = CASE WHEN q.ContextKeys IS NULL THEN 0 ELSE 1 END
    FROM broker._Queues AS q WITH (NOLOCK)
    LEFT JOIN broker._HandlerAnalyses AS a WITH (NOLOCK) ON a.QueueId = q.QueueId
    WHERE q.QueueId = @QueueId;
    IF @HasContext = 1 AND @ResetSession = 0 EXEC broker._RestoreContext @QueueId, NULL;
    EXEC broker._EndCall @ReaderId;
    IF SESSION_CONTEXT(N'broker.PendingCalls') IS NOT NULL EXEC broker.Flush;
END;
