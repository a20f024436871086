-- Undoes broker._HoldQueue.
CREATE OR ALTER PROCEDURE broker._ClearQueueFault
    @QueueId int
AS
BEGIN
    IF EXISTS (SELECT 1 FROM broker._QueueStates WITH (NOLOCK) WHERE QueueId = @QueueId AND Fault IS NOT NULL)
        UPDATE broker._UnlockedQueueStates SET FaultKind = NULL, Fault = NULL, FaultSince = NULL, FaultRetryAt = NULL WHERE QueueId = @QueueId;
END;
