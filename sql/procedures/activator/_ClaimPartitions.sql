-- Leases up to @Size messages from ready partitions, by Priority and DispatchOrder. Leases none if @FirstUnorderedPosition sorts first.
CREATE OR ALTER PROCEDURE broker._ClaimPartitions
    @QueueId                int,
    @ReaderId               bigint,
    @Size                   int,
    @Readers                int,
    @OnError                varchar(10),
    @FirstUnorderedPosition bigint,
    @ClaimedCount           int OUTPUT
AS
BEGIN
    DECLARE @Now datetime2 = SYSUTCDATETIME(), @MissCount int = 0, @Priority int, @DispatchOrder bigint, @Window int, @PartitionCount int, @Quota int, @Limit int,
            @PartitionKey nvarchar(402), @GroupKey nvarchar(402), @Handle uniqueidentifier;
    UPDATE TOP (1000) t SET DueAt = '19000101'
    FROM broker._UnlockedWatermarks AS t WITH (FORCESEEK)
    WHERE t.QueueId = @QueueId AND t.DueAt > '19000101' AND t.DueAt <= @Now;

    -- A miss is an iteration whose partitions were not ready. The limit keeps the queue's lock short.
    WHILE @MissCount < CASE WHEN @FirstUnorderedPosition IS NULL THEN 20 ELSE 3 END
    BEGIN
        SELECT TOP (1) @Priority = Priority, @DispatchOrder = DispatchOrder, @PartitionKey = PartitionKey, @GroupKey = GroupKey, @Handle = Handle
        FROM broker._ClaimableWatermarks
        WHERE QueueId = @QueueId AND DueAt = '19000101' ORDER BY Priority DESC, DispatchOrder;
        IF @@ROWCOUNT = 0 OR (@FirstUnorderedPosition IS NOT NULL AND (@Priority < 5 OR (@Priority = 5 AND @DispatchOrder > @FirstUnorderedPosition))) RETURN;

        SELECT @PartitionCount = @Size, @Window = @Size * CASE WHEN @Readers < 16 THEN @Readers ELSE 16 END;
        -- Leave the other readers their share of the partitions.
        IF @Size > 1 AND @Readers > 1
            SELECT @PartitionCount = CASE WHEN COUNT(DISTINCT PartitionKey) < @Window THEN (COUNT(DISTINCT PartitionKey) + @Readers - 1) / @Readers ELSE @Size END
            FROM (SELECT TOP (@Window) PartitionKey FROM broker._ClaimableWatermarks
                  WHERE QueueId = @QueueId AND DueAt = '19000101' AND Priority = @Priority ORDER BY DispatchOrder) AS Front;

        IF @PartitionCount = 1
            INSERT INTO broker._Leases (ReaderId, PartitionKey, QueueId, GroupKey, Handle, Priority, DispatchOrder)
            VALUES (@ReaderId, @PartitionKey, @QueueId, @GroupKey, @Handle, @Priority, @DispatchOrder);
        ELSE
        BEGIN
            INSERT INTO broker._Leases (ReaderId, PartitionKey, QueueId, GroupKey, Handle, Priority, DispatchOrder)
            SELECT TOP (@PartitionCount) @ReaderId, PartitionKey, @QueueId, MAX(GroupKey), Handle, @Priority, MIN(DispatchOrder)
            FROM (SELECT TOP (@Window) PartitionKey, GroupKey, Handle, DispatchOrder FROM broker._ClaimableWatermarks
                  WHERE QueueId = @QueueId AND DueAt = '19000101' AND Priority = @Priority ORDER BY DispatchOrder) AS Front
            GROUP BY PartitionKey, Handle
            ORDER BY MIN(DispatchOrder);
            SET @PartitionCount = @@ROWCOUNT;
            IF @PartitionCount = 0 RETURN;
        END;

        -- Ending a dialog for one message would move the earlier ones that were rolled back with it to errored.
        SET @Quota = CASE WHEN @OnError = 'END' THEN 1 ELSE @Size / @PartitionCount END;
        EXEC broker._LeasePartitions @ReaderId, @Quota;
        SELECT @ClaimedCount = COUNT(*), @Limit = MIN(COALESCE(BatchLimit, @Size)) FROM broker._LeasedMessages WHERE ReaderId = @ReaderId;
        IF @ClaimedCount > 0 AND @ClaimedCount <= @Limit RETURN;

        IF @ClaimedCount = 0 OR @Limit >= @Size SET @MissCount = @MissCount + 1;
        SELECT @Size = CASE WHEN @Limit < @Size THEN @Limit ELSE @Size END, @ClaimedCount = 0;
        EXEC broker._ReleaseLeases @ReaderId;
        IF @MissCount > 1 EXEC broker._SuspendUnreadyPartitions @QueueId;
    END;
END;
