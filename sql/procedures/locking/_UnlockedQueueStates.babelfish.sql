CREATE OR ALTER VIEW broker._UnlockedQueueStates
AS
SELECT QueueId, ConsecutiveFailureCount, PauseKind, PausedReason, FaultKind, Fault, FaultSince, FaultRetryAt, FaultRecordedAt,
       TracksMessagesUntil, ConfirmedBatchCount
FROM broker._QueueStates
WHERE CASE WHEN xmax = 0 OR xmax = xmin THEN 0 ELSE broker._IsOpenTransaction(CAST(CAST(xmax AS text) AS bigint)) END = 0;
