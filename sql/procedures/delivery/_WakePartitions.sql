-- Has readers derive the readiness of these messages' keys and dialogs again, as soon as the transaction commits. It only saves
-- the wait for broker._SweepPartitions. Call it before changing the messages: until the commit, readers skip those partitions.
CREATE OR ALTER PROCEDURE broker._WakePartitions
    @MessageIds nvarchar(max), -- Separated by commas.
    @QueueId    int = NULL -- The queue that they are about to enter, if it is another.
AS
BEGIN
    DECLARE @DispatchOrder bigint;
    EXEC broker._NextPosition @DispatchOrder OUTPUT;
    INSERT INTO broker._PartitionWatermarks (QueueId, PartitionKey, LastPosition, DispatchOrder, Priority, Handle, SessionId)
    SELECT COALESCE(@QueueId, m.QueueId), m.PartitionKey, 0, @DispatchOrder + MIN(m.MessageId) % 100000, COALESCE(MAX(e.Priority), 5), m.Handle, @@SPID
    FROM STRING_SPLIT(@MessageIds, N',') AS i
    JOIN broker._Messages AS m WITH (FORCESEEK, NOLOCK) ON m.MessageId BETWEEN CAST(i.value AS bigint) AND CAST(i.value AS bigint)
    LEFT JOIN broker._Endpoints AS e WITH (NOLOCK) ON e.Handle BETWEEN m.Handle AND m.Handle
    WHERE m.PartitionKey <> N'' AND LEFT(m.PartitionKey, 1) <> N'm'
    GROUP BY m.QueueId, m.PartitionKey, m.Handle;
END;
