-- Stops a queue's readers for a fault that is no message's, and sets when to try again: sooner while the fault is young.
CREATE OR ALTER PROCEDURE broker._HoldQueue
    @QueueId           int,
    @FaultKind         varchar(20),
    @Fault             nvarchar(4000),
    @RetryAfterSeconds int = NULL
AS
BEGIN
    DECLARE @Now datetime2 = SYSUTCDATETIME();
    UPDATE broker._UnlockedQueueStates
    SET FaultKind = @FaultKind, Fault = @Fault, FaultSince = COALESCE(FaultSince, @Now), FaultRecordedAt = @Now,
        FaultRetryAt = DATEADD(second, CASE WHEN @RetryAfterSeconds >= 0 THEN @RetryAfterSeconds
                                            WHEN FaultSince < DATEADD(minute, -1, @Now) THEN 10 ELSE 1 END, @Now)
    WHERE QueueId = @QueueId;
END;
