-- The rows of broker._PartitionWatermarks that no other transaction has locked.
CREATE OR ALTER VIEW broker._UnlockedWatermarks
AS
SELECT QueueId, PartitionKey, LastPosition, DispatchOrder, Priority, DueAt, Handle
FROM broker._PartitionWatermarks WITH (READPAST, READCOMMITTEDLOCK);
