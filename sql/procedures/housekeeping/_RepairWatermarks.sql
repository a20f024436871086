-- For the partitions of the 1,000 messages after @PartitionKey, adds a watermark where none covers the last message or is due in time,
-- and deletes those of empty partitions. So no partition depends on broker._WakePartitions. A superfluous watermark is harmless.
CREATE OR ALTER PROCEDURE broker._RepairWatermarks
    @QueueId      int,
    @PartitionKey nvarchar(402) OUTPUT, -- Becomes the last key of the page.
    @IsPageFull   bit OUTPUT
AS
BEGIN
    DECLARE @Now datetime2 = SYSUTCDATETIME(), @LastKey nvarchar(402);
    SELECT @LastKey = MAX(PartitionKey), @IsPageFull = CASE WHEN COUNT(*) = 1000 THEN 1 ELSE 0 END
    FROM (SELECT TOP (1000) PartitionKey FROM broker._Messages WITH (NOLOCK)
          WHERE QueueId = @QueueId AND StorageState = 0 AND PartitionKey > @PartitionKey ORDER BY PartitionKey) AS Page;

    INSERT INTO broker._PartitionWatermarks (QueueId, PartitionKey, LastPosition, DispatchOrder, Priority, Handle)
    SELECT @QueueId, p.PartitionKey, Tail.Position, Head.MessageId * 100000,
           COALESCE((SELECT e.Priority FROM broker._Endpoints AS e WITH (NOLOCK) WHERE e.Handle = Tail.Handle), 5), Tail.Handle
    FROM (SELECT DISTINCT PartitionKey
          FROM (SELECT TOP (1000) PartitionKey FROM broker._Messages WITH (NOLOCK)
                WHERE QueueId = @QueueId AND StorageState = 0 AND PartitionKey > @PartitionKey ORDER BY PartitionKey) AS Page) AS p
    CROSS APPLY (SELECT TOP (1) m.MessageId, m.ReadyAt FROM broker._QueuedMessages AS m WITH (FORCESEEK, NOLOCK)
                 WHERE m.QueueId = @QueueId AND m.PartitionKey = p.PartitionKey AND (m.ExpiresAt IS NULL OR m.ExpiresAt > @Now) ORDER BY m.Position) AS Head
    CROSS APPLY (SELECT TOP (1) m.Position, m.Handle FROM broker._UnlockedMessages AS m WITH (FORCESEEK)
                 WHERE m.QueueId = @QueueId AND m.StorageState = 0 AND m.PartitionKey = p.PartitionKey ORDER BY m.Position DESC) AS Tail
    WHERE (SELECT TOP (1) 1 FROM broker._Leases AS l WITH (NOLOCK) WHERE l.QueueId = @QueueId AND l.PartitionKey = p.PartitionKey) IS NULL
      AND ((SELECT TOP (1) 1 FROM broker._PartitionWatermarks AS t WITH (NOLOCK)
            WHERE t.QueueId = @QueueId AND t.PartitionKey = p.PartitionKey AND t.LastPosition >= Tail.Position ORDER BY t.LastPosition) IS NULL
           OR (SELECT TOP (1) 1 FROM broker._PartitionWatermarks AS t WITH (NOLOCK)
               WHERE t.QueueId = @QueueId AND t.PartitionKey = p.PartitionKey
                 AND (t.DueAt <= @Now OR DATEADD(second, -1, t.DueAt) <= Head.ReadyAt) ORDER BY t.LastPosition) IS NULL);

    DELETE TOP (1000) FROM broker._ObsoleteWatermarks
    WHERE QueueId = @QueueId AND PartitionKey > @PartitionKey AND PartitionKey <= CASE WHEN @IsPageFull = 1 THEN @LastKey ELSE N'z' END AND DueAt > @Now;
    SET @PartitionKey = @LastKey;
END;
