-- Delays a message that its destination did not confirm, without counting an attempt, so that other messages are tried first.
-- @HoldSeconds is how long its queue then waits. NULL is the default of broker._HoldQueue. It needs a transaction.
CREATE OR ALTER PROCEDURE broker._PostponeUnconfirmed
    @QueueId      int,
    @MessageId    bigint,
    @ErrorMessage nvarchar(4000),
    @HoldSeconds  int OUTPUT
AS
BEGIN
    DECLARE @ConfirmedBatchCount bigint, @FaultSeconds int, @DelaySeconds int;
    SELECT @ConfirmedBatchCount = ConfirmedBatchCount, @FaultSeconds = COALESCE(DATEDIFF(second, FaultSince, SYSUTCDATETIME()), 0)
    FROM broker._QueueStates WITH (NOLOCK) WHERE QueueId = @QueueId;
    -- A message's first failure is weak evidence of an outage, so the next message follows soon.
    SELECT @HoldSeconds = CASE WHEN UnconfirmedAtBatchCount IS NOT NULL THEN NULL WHEN @FaultSeconds < 60 THEN 0 ELSE 1 END,
           @DelaySeconds = CASE WHEN @FaultSeconds < 2 THEN 2 WHEN @FaultSeconds < 30 THEN @FaultSeconds ELSE 30 END
    FROM broker._Messages WITH (FORCESEEK, NOLOCK) WHERE MessageId = @MessageId;

    -- It runs alone from now on, so that it is not blamed for a batch that fails as a whole.
    UPDATE m SET UnconfirmedAtBatchCount = COALESCE(UnconfirmedAtBatchCount, @ConfirmedBatchCount), BatchLimit = 1, LastError = @ErrorMessage
    FROM broker._Messages AS m WITH (FORCESEEK) WHERE MessageId = @MessageId AND StorageState + 0 = 0;
    IF @@ROWCOUNT = 1 EXEC broker._DelayRetry @MessageId, NULL, @DelaySeconds;
END;
