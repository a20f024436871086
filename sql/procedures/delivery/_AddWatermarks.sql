-- Announces messages that were put in a queue by a retry or a move. Their partitions join the end of the dispatch order, by message id.
CREATE OR ALTER PROCEDURE broker._AddWatermarks
    @MessageIds nvarchar(max) -- Separated by commas.
AS
BEGIN
    DECLARE @DispatchOrder bigint;
    EXEC broker._NextPosition @DispatchOrder OUTPUT;
    INSERT INTO broker._PartitionWatermarks (QueueId, PartitionKey, LastPosition, DispatchOrder, Priority, Handle, DueAt)
    SELECT m.QueueId, m.PartitionKey, MAX(m.Position), @DispatchOrder + MIN(m.MessageId) % 100000, COALESCE(MAX(e.Priority), 5), m.Handle,
           MIN(COALESCE(m.DueAt, CAST('19000101' AS datetime2)))
    FROM STRING_SPLIT(@MessageIds, N',') AS i
    JOIN broker._Messages AS m WITH (FORCESEEK, NOLOCK) ON m.MessageId BETWEEN CAST(i.value AS bigint) AND CAST(i.value AS bigint)
    LEFT JOIN broker._Endpoints AS e WITH (NOLOCK) ON e.Handle BETWEEN m.Handle AND m.Handle
    WHERE m.PartitionKey <> N'' AND m.StorageState + 0 = 0
    GROUP BY m.QueueId, m.PartitionKey, m.Handle;
END;
