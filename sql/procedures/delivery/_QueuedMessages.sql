-- The one definition of readiness. A message may start at ReadyAt, once those before it in its partition have gone:
-- 1900-01-01 if nothing delays it, its due time, or 9999-01-01 behind an errored message. System messages are never held.
-- Each caller gives the table hints.
CREATE OR ALTER VIEW broker._QueuedMessages
AS
SELECT m.QueueId, m.PartitionKey, m.Position, m.MessageId, m.Attempts, m.ExpiresAt,
       CASE WHEN m.MessageTypeId >= 14
                 AND (SELECT TOP (1) e.Position FROM broker._Errored AS e
                      WHERE e.QueueId = m.QueueId AND e.BlockedPartitionKey = m.PartitionKey ORDER BY e.Position) < m.Position
            THEN CAST('99990101' AS datetime2)
            ELSE COALESCE(m.DueAt, CAST('19000101' AS datetime2)) END AS ReadyAt
FROM broker._Messages AS m
WHERE m.StorageState = 0;
