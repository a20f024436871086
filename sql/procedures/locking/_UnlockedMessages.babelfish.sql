CREATE OR ALTER VIEW broker._UnlockedMessages
AS
SELECT MessageId, QueueId, StorageState, PartitionKey, Position, ServiceId, Handle, ExpiresAt
FROM broker._Messages
WHERE CASE WHEN xmax = 0 OR xmax = xmin THEN 0 ELSE broker._IsOpenTransaction(CAST(CAST(xmax AS text) AS bigint)) END = 0;
