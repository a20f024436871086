-- Removes messages that were handled outside any transaction, and claims the next batch.
-- With @MaxBatchSize = 0 it keeps the leases instead, for the broker._RecordBatchFailure that follows.
CREATE OR ALTER PROCEDURE broker._CompleteBatch
    @QueueId    int,
    @ReaderId   bigint,
    @FencingToken      bigint,
    @MaxBatchSize    int,
    @MessageIds nvarchar(max),
    @ElapsedMs  int,
    @ClaimedCount     int OUTPUT
AS
BEGIN
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
    SET NOCOUNT, XACT_ABORT ON;
    DECLARE @HandledCount int = 0;
    BEGIN TRANSACTION;
    EXEC broker._BeginBatch @QueueId, @ReaderId, @FencingToken;
    IF @MessageIds <> N'' EXEC broker._RemoveHandledMessages @QueueId, @MessageIds, @HandledCount OUTPUT;
    IF @MaxBatchSize > 0 EXEC broker._EndBatch @QueueId, @ReaderId, @FencingToken, @MaxBatchSize, @HandledCount, @ElapsedMs, @ClaimedCount OUTPUT;
    ELSE EXEC broker._LockQueue @QueueId;
    IF @HandledCount > 0
        UPDATE broker._UnlockedQueueStates
        SET ConfirmedBatchCount = ConfirmedBatchCount + 1, FaultKind = NULL, Fault = NULL, FaultSince = NULL, FaultRetryAt = NULL
        WHERE QueueId = @QueueId;
    COMMIT;
END;
