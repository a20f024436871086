-- Commits the attempt of a call in the OWN mode. @MessageId is NULL if the reader's batch has nothing for the handler.
-- No transaction covers the call, so a session lock shows that the server is still running it, until broker._EndCall.
CREATE OR ALTER PROCEDURE broker._BeginCall
    @QueueId      int,
    @ReaderId     bigint,
    @FencingToken bigint,
    @CallMarkerId int,
    @MessageId    bigint OUTPUT
AS
BEGIN
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
    SET NOCOUNT, XACT_ABORT ON;
    DECLARE @HasContext bit = (SELECT HasContext FROM broker._RunnerSettings WHERE QueueId = @QueueId AND TransactionMode = 'OWN'),
            @Resource nvarchar(255) = CONCAT(N'broker call ', @ReaderId), @LockResult int, @Context nvarchar(max);
    IF @HasContext IS NULL THROW 51202, N'The procedure or its transaction mode has changed.', 1;
    SELECT TOP (1) @MessageId = MessageId, @Context = Context FROM broker._Batches
    WHERE ReaderId = @ReaderId AND IsIntercepted = 0 ORDER BY Priority DESC, DispatchOrder, Position;
    IF @MessageId IS NULL RETURN;
    IF @HasContext = 1 EXEC broker._RestoreContext @QueueId, @Context;

    EXEC broker._GetApplicationLock @Resource, 'Session', 1, @LockResult OUTPUT;
    UPDATE broker._Readers WITH (UPDLOCK) SET RunningMessageId = @MessageId, CallMarkerId = @CallMarkerId, HasCallEnded = 0, SessionId = @@SPID
    WHERE QueueId = @QueueId AND ReaderId = @ReaderId AND FencingToken = @FencingToken AND RunningMessageId IS NULL AND @LockResult >= 0;
    IF @@ROWCOUNT = 0 THROW 51201, N'The reader''s fencing token is stale: its lease expired, or it was stopped.', 1;
    IF @HasContext = 1 EXEC broker._RequireCapturedContext @MessageId;
END;
