-- The rows of broker._Messages that no other transaction has locked.
CREATE OR ALTER VIEW broker._UnlockedMessages
AS
SELECT MessageId, QueueId, StorageState, PartitionKey, Position, ServiceId, Handle, ExpiresAt
FROM broker._Messages WITH (READPAST, READCOMMITTEDLOCK);
