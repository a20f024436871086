-- Takes those of the first 1,000 watermarks of @QueueId whose partitions are not ready out of the dispatch order, in bulk.
CREATE OR ALTER PROCEDURE broker._SuspendUnreadyPartitions
    @QueueId      int,
    @ChangedCount int = NULL OUTPUT
AS
BEGIN
    DECLARE @Now datetime2 = SYSUTCDATETIME(), @Priority int, @LastDispatchOrder bigint;
    SELECT TOP (1) @Priority = Priority FROM broker._UnleasedWatermarks WHERE QueueId = @QueueId AND DueAt = '19000101' ORDER BY Priority DESC, DispatchOrder;
    SELECT @LastDispatchOrder = MAX(DispatchOrder)
    FROM (SELECT TOP (1000) DispatchOrder FROM broker._UnleasedWatermarks
          WHERE QueueId = @QueueId AND DueAt = '19000101' AND Priority = @Priority ORDER BY DispatchOrder) AS Front;

    UPDATE broker._Watermarks SET DueAt = ReadyAt
    WHERE QueueId = @QueueId AND DueAt = '19000101' AND Priority = @Priority AND DispatchOrder <= @LastDispatchOrder AND ReadyAt > @Now;
    SET @ChangedCount = @@ROWCOUNT;
    DELETE FROM broker._ObsoleteWatermarks WHERE QueueId = @QueueId AND DueAt = '19000101' AND Priority = @Priority AND DispatchOrder <= @LastDispatchOrder;
    SET @ChangedCount = @ChangedCount + @@ROWCOUNT;
END;
