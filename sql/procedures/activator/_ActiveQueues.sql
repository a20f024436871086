-- Queues whose readers may take new work.
CREATE OR ALTER VIEW broker._ActiveQueues
AS
SELECT q.QueueId, q.Name, q.HandlerKind, q.Destination, q.MaxQueueReaders, q.HandlerTimeoutSeconds, q.MaxBatchSize, q.OnError, q.ContextKeys
FROM broker._Queues AS q WITH (NOLOCK)
JOIN broker._QueueStates AS s WITH (NOLOCK) ON s.QueueId = q.QueueId
WHERE q.DisabledAt IS NULL AND q.IsActivationOn = 1 AND q.MaxQueueReaders > 0 AND s.PausedReason IS NULL
  AND (SELECT TOP (1) 1 FROM broker._StableQueues AS d WHERE d.QueueId = q.QueueId) = 1
  AND (s.FaultRetryAt IS NULL OR s.FaultRetryAt <= SYSUTCDATETIME());
