-- Locks one group, and leases one of its partitions or, if none is named, its best dialogs.
CREATE OR ALTER PROCEDURE broker._LeaseGroup
    @QueueId  int,
    @ReaderId bigint,
    @Top      int,
    @GroupId  uniqueidentifier,
    @Handle   uniqueidentifier,
    @PartitionKey nvarchar(402),
    @Wait     bit,
    @ClaimedCount int OUTPUT
AS
BEGIN
    SET @PartitionKey = COALESCE(@PartitionKey, CAST(@Handle AS nvarchar(402)));
    DECLARE @GroupKey nvarchar(402) = COALESCE(CAST(@GroupId AS nvarchar(402)), @PartitionKey), @IsGranted bit, @Now datetime2 = SYSUTCDATETIME();
    SET @ClaimedCount = 0;
    EXEC broker._LockGroup @QueueId, @GroupKey, @Wait, @IsGranted OUTPUT;
    WHILE @IsGranted = 1 AND @ClaimedCount = 0
    BEGIN
        IF @PartitionKey IS NOT NULL
            INSERT INTO broker._Leases (ReaderId, PartitionKey, QueueId, GroupKey, Handle, Priority, DispatchOrder)
            SELECT TOP (1) @ReaderId, PartitionKey, QueueId, GroupKey, Handle, Priority, DispatchOrder
            FROM broker._UnleasedWatermarks
            WHERE QueueId = @QueueId AND PartitionKey = @PartitionKey AND DueAt <= @Now AND GroupKey = @GroupKey
            ORDER BY LastPosition;
        ELSE
            INSERT INTO broker._Leases (ReaderId, PartitionKey, QueueId, GroupKey, Handle, Priority, DispatchOrder)
            SELECT TOP (@Top) @ReaderId, t.PartitionKey, @QueueId, @GroupKey, e.Handle, e.Priority, MIN(t.DispatchOrder)
            FROM broker._Endpoints AS e WITH (NOLOCK)
            CROSS APPLY (SELECT TOP (2147483647) PartitionKey, DispatchOrder, DueAt FROM broker._UnleasedWatermarks
                         WHERE QueueId = @QueueId AND PartitionKey = CAST(e.Handle AS nvarchar(402)) ORDER BY LastPosition) AS t
            WHERE e.GroupId = @GroupId AND t.DueAt <= @Now
            GROUP BY t.PartitionKey, e.Handle, e.Priority
            ORDER BY e.Priority DESC, MIN(t.DispatchOrder);
        IF @@ROWCOUNT = 0 RETURN;
        EXEC broker._LeasePartitions @ReaderId, @Top;
        EXEC broker._CountReceivable @ReaderId, @ClaimedCount OUTPUT;
    END;
END;
