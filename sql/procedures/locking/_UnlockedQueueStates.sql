-- The rows of broker._QueueStates that no other transaction has locked.
CREATE OR ALTER VIEW broker._UnlockedQueueStates
AS
SELECT QueueId, ConsecutiveFailureCount, PauseKind, PausedReason, FaultKind, Fault, FaultSince, FaultRetryAt, FaultRecordedAt,
       TracksMessagesUntil, ConfirmedBatchCount
FROM broker._QueueStates WITH (READPAST, READCOMMITTEDLOCK);
