-- Removes the message of a call in the OWN mode that succeeded, and claims the next one. Safe to repeat: the fencing token refuses it.
CREATE OR ALTER PROCEDURE broker._CompleteCall
    @QueueId      int,
    @ReaderId     bigint,
    @FencingToken bigint,
    @ClaimedCount int OUTPUT,
    @HandledCount int OUTPUT,
    @ResetSession bit OUTPUT
AS
BEGIN
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
    SET NOCOUNT, XACT_ABORT ON;
    DECLARE @MessageId nvarchar(20), @HasContext bit;
    SELECT @HandledCount = 0, @MessageId = CAST(r.RunningMessageId AS nvarchar(20)), @ResetSession = COALESCE(m.ChangesSession, 1),
           @HasContext = CASE WHEN m.ContextKeys IS NULL THEN 0 ELSE 1 END
    FROM broker._Readers AS r WITH (NOLOCK)
    LEFT JOIN broker._TransactionModes AS m ON m.QueueId = r.QueueId
    WHERE r.QueueId = @QueueId AND r.ReaderId = @ReaderId;

    IF SESSION_CONTEXT(N'broker.PendingCalls') IS NOT NULL EXEC broker.Flush;
    BEGIN TRANSACTION;
    UPDATE broker._Readers WITH (UPDLOCK) SET FencingToken = FencingToken + 1, RunningMessageId = NULL
    WHERE QueueId = @QueueId AND ReaderId = @ReaderId AND FencingToken = @FencingToken;
    IF @@ROWCOUNT = 0 THROW 51201, N'The reader''s fencing token is stale: its lease expired, or it was stopped.', 1;
    IF @MessageId IS NOT NULL EXEC broker._RemoveHandledMessages @QueueId, @MessageId, @HandledCount OUTPUT;
    EXEC broker._EndBatch @QueueId, @ReaderId, @FencingToken, 1, @HandledCount, 0, @ClaimedCount OUTPUT;
    COMMIT;
    IF @HasContext = 1 AND @ResetSession = 0 EXEC broker._RestoreContext @QueueId, NULL;
END;
