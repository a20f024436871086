-- Moves the stored calls of @QueueId to the partitions of their normalized keys, so that later calls with an equal value wait behind them.
CREATE OR ALTER PROCEDURE broker._NormalizeStoredKeys
    @QueueId int
AS
BEGIN
    DECLARE @TypeName nvarchar(256) = (
        SELECT p.TypeName FROM broker._Queues AS q
        JOIN broker._Signatures AS s ON s.QueueId = q.QueueId AND s.IsCurrent = 1
        JOIN broker._Parameters AS p ON p.SignatureId = s.SignatureId AND p.Name = q.OrderingParameter
        WHERE q.QueueId = @QueueId);
    IF COALESCE(@TypeName, N'integer') = N'integer' RETURN;

    UPDATE broker._Messages SET PartitionKey = N'k' + broker._NormalizeOrderingKey(SUBSTRING(PartitionKey, 2, 400), @TypeName)
    WHERE QueueId = @QueueId AND LEFT(PartitionKey, 1) = N'k';
    UPDATE broker._PartitionWatermarks SET PartitionKey = N'k' + broker._NormalizeOrderingKey(SUBSTRING(PartitionKey, 2, 400), @TypeName)
    WHERE QueueId = @QueueId AND LEFT(PartitionKey, 1) = N'k';
    UPDATE broker._Errored SET BlockedPartitionKey = N'k' + broker._NormalizeOrderingKey(SUBSTRING(BlockedPartitionKey, 2, 400), @TypeName)
    WHERE QueueId = @QueueId AND LEFT(BlockedPartitionKey, 1) = N'k';
    UPDATE broker._Leases
    SET PartitionKey = N'k' + broker._NormalizeOrderingKey(SUBSTRING(PartitionKey, 2, 400), @TypeName),
        GroupKey = N'k' + broker._NormalizeOrderingKey(SUBSTRING(PartitionKey, 2, 400), @TypeName)
    WHERE QueueId = @QueueId AND LEFT(PartitionKey, 1) = N'k';
END;
