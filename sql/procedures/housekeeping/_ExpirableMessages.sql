-- Expired messages that housekeeping can move to errored without waiting. A Receive's lease may be invisible,
-- so it gets a second to remove a message that it took just before the expiry.
CREATE OR ALTER VIEW broker._ExpirableMessages
AS
SELECT m.MessageId, m.QueueId + 0 AS QueueId, m.Handle, m.ExpiresAt
FROM broker._IdleMessages AS m
WHERE m.ExpiresAt <= DATEADD(second, -1, SYSUTCDATETIME())
  AND CASE m.StorageState
           WHEN 2 THEN (SELECT TOP (1) 1 FROM broker._UnlockedEndpoints AS e WHERE e.Handle = m.Handle)
           WHEN 0 THEN (SELECT TOP (1) 1 FROM broker._StableQueues AS q WHERE q.QueueId = m.QueueId) END = 1
  AND m.IsLeased = 0;
