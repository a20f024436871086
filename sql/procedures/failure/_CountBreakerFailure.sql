-- Counts a message's first failure, and pauses the queue once @BreakAfterFailures messages have failed with no success between them.
CREATE OR ALTER PROCEDURE broker._CountBreakerFailure
    @QueueId            int,
    @BreakAfterFailures int
AS
BEGIN
    EXEC broker._LockQueue @QueueId; -- With it, only an open pause or resume can have locked the row.
    UPDATE broker._UnlockedQueueStates SET ConsecutiveFailureCount = ConsecutiveFailureCount + 1 WHERE QueueId = @QueueId;
    UPDATE broker._UnlockedQueueStates
    SET PauseKind = 'BREAKER', PausedReason = CONCAT(N'The breaker paused the queue: ', @BreakAfterFailures, N' messages failed in a row.')
    WHERE QueueId = @QueueId AND PausedReason IS NULL AND ConsecutiveFailureCount >= @BreakAfterFailures;
END;
