-- Undoes broker.PauseQueue or the breaker, and has a queue that is held by a fault tried at once.
CREATE OR ALTER PROCEDURE broker.ResumeQueue
    @Queue nvarchar(max)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @QueueId int;
    EXEC broker._FindQueue @Queue, @QueueId OUTPUT;
    UPDATE broker._QueueStates SET PauseKind = NULL, PausedReason = NULL, ConsecutiveFailureCount = 0, FaultRetryAt = NULL WHERE QueueId = @QueueId;
END;
