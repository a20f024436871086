-- Leases the first group, by Priority and DispatchOrder, that can be locked and has ready messages.
-- A miss suspends its partition or expires its message, in the caller's transaction. After 8 misses the search only skips such rows.
CREATE OR ALTER PROCEDURE broker._LeaseBestGroup
    @QueueId      int,
    @ReaderId     bigint,
    @Top          int,
    @DialogsOnly  bit,
    @ClaimedCount int OUTPUT
AS
BEGIN
    DECLARE @Now datetime2 = SYSUTCDATETIME(), @GroupKey nvarchar(402), @LastPartitionKey nvarchar(402) = N'', @PartitionKey nvarchar(402), @Handle uniqueidentifier,
            @GroupId uniqueidentifier, @Priority int, @DispatchOrder bigint, @Position bigint, @DueAt datetime2, @IsGranted bit, @MissCount int = -1,
            @PastPriority int = 11, @PastDispatchOrder bigint = 0, @PastPosition bigint = 0, @HasDelayed int, @HasUndelayed int,
            @PastDueAt datetime2 = '19000102', @PastDuePriority int, @PastDueDispatchOrder bigint;
    SET @ClaimedCount = 0;
    WHILE @ClaimedCount = 0
    BEGIN
        SELECT @PartitionKey = NULL, @MissCount = @MissCount + 1;
        -- The two tests of watermarks spare the costlier searches below.
        SELECT @Position = (SELECT TOP (1) Position FROM broker._Messages WITH (FORCESEEK, READPAST, READCOMMITTEDLOCK)
                            WHERE QueueId = @QueueId AND StorageState = 0 AND PartitionKey = N'' AND Position > @PastPosition AND @DialogsOnly = 0
                              AND (@MissCount < 8 OR ExpiresAt IS NULL OR ExpiresAt > @Now)
                            ORDER BY Position),
               @HasDelayed = (SELECT TOP (1) 1 FROM broker._PartitionWatermarks WITH (NOLOCK)
                              WHERE QueueId = @QueueId AND DueAt >= @PastDueAt AND DueAt <= @Now ORDER BY DueAt),
               @HasUndelayed = (SELECT TOP (1) 1 FROM broker._PartitionWatermarks WITH (NOLOCK)
                                WHERE QueueId = @QueueId AND DueAt = '19000101' ORDER BY Priority DESC, DispatchOrder);
        -- The delayed partition that came due first competes with the best of those that were never delayed.
        IF @HasDelayed = 1
            SELECT TOP (1) @PartitionKey = PartitionKey, @Handle = Handle, @GroupKey = GroupKey, @DueAt = DueAt, @Priority = Priority, @DispatchOrder = DispatchOrder
            FROM broker._UnleasedWatermarks
            WHERE QueueId = @QueueId AND DueAt >= @PastDueAt AND DueAt <= @Now AND (@DialogsOnly = 0 OR Handle IS NOT NULL)
              AND (DueAt > @PastDueAt OR Priority < @PastDuePriority OR (Priority = @PastDuePriority AND DispatchOrder > @PastDueDispatchOrder))
              AND CASE WHEN @MissCount < 8 THEN @Now ELSE ReadyAt END <= @Now
            ORDER BY DueAt, Priority DESC, DispatchOrder;
        IF @HasUndelayed = 1
            SELECT @PartitionKey = PartitionKey, @Handle = Handle, @GroupKey = GroupKey, @DueAt = DueAt, @Priority = Priority, @DispatchOrder = DispatchOrder
            FROM (SELECT TOP (1) PartitionKey, Handle, GroupKey, DueAt, Priority, DispatchOrder FROM broker._UnleasedWatermarks
                  WHERE QueueId = @QueueId AND DueAt = '19000101' AND (@DialogsOnly = 0 OR Handle IS NOT NULL)
                    AND Priority <= @PastPriority AND (Priority < @PastPriority OR DispatchOrder > @PastDispatchOrder) AND PartitionKey <> @LastPartitionKey
                    AND CASE WHEN @MissCount < 8 THEN @Now ELSE ReadyAt END <= @Now
                  ORDER BY Priority DESC, DispatchOrder) AS Best
            WHERE @PartitionKey IS NULL OR Priority > @Priority OR (Priority = @Priority AND DispatchOrder < @DispatchOrder);

        IF @Position IS NOT NULL AND (@PartitionKey IS NULL OR @Priority < 5 OR (@Priority = 5 AND @DispatchOrder > @Position))
        BEGIN
            SELECT @PastPosition = @Position, @GroupKey = CONCAT(N'p', @Position);
            EXEC broker._LockGroup @QueueId, @GroupKey, 0, @IsGranted OUTPUT;
            IF @IsGranted = 0 CONTINUE;
            INSERT INTO broker._Leases (ReaderId, PartitionKey, QueueId, GroupKey, Priority, DispatchOrder, FromPosition, ToPosition)
            VALUES (@ReaderId, N'', @QueueId, N'', 5, @Position, @Position, @Position);
            EXEC broker._CountReceivable @ReaderId, @ClaimedCount OUTPUT;
            CONTINUE;
        END;
        IF @PartitionKey IS NULL RETURN;
        IF @DueAt > '19000101' SELECT @PastDueAt = @DueAt, @PastDuePriority = @Priority, @PastDueDispatchOrder = @DispatchOrder;
        ELSE SELECT @PastPriority = @Priority, @PastDispatchOrder = @DispatchOrder, @LastPartitionKey = @PartitionKey;

        SET @GroupId = CASE WHEN @Handle IS NOT NULL THEN CAST(@GroupKey AS uniqueidentifier) END;
        -- The best partition is known, so one message, or a partition that is alone in its group, needs no search of the others.
        IF @Handle IS NOT NULL AND @Top > 1 AND @GroupKey <> @PartitionKey SELECT @PartitionKey = NULL, @Handle = NULL;
        EXEC broker._LeaseGroup @QueueId, @ReaderId, @Top, @GroupId, @Handle, @PartitionKey, 0, @ClaimedCount OUTPUT;
    END;
END;
