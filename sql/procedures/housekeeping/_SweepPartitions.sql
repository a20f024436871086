-- Brings the watermarks into agreement with the messages: the front of each queue, and the next 1,000 ordered messages of a full pass.
CREATE OR ALTER PROCEDURE broker._SweepPartitions
    @HasMore bit OUTPUT
AS
BEGIN
    DECLARE @QueueId int, @ChangedCount int, @CursorQueueId int, @CursorKey nvarchar(402), @IsPageFull bit = 0;
    SELECT @HasMore = 0, @CursorQueueId = QueueId, @CursorKey = PartitionKey FROM broker._SweepCursor WITH (NOLOCK);
    DECLARE Swept CURSOR LOCAL STATIC FOR
        SELECT q.QueueId FROM broker._StableQueues AS q
        WHERE (SELECT TOP (1) 1 FROM broker._PartitionWatermarks AS t WITH (NOLOCK) WHERE t.QueueId = q.QueueId ORDER BY t.PartitionKey) = 1
           OR (SELECT TOP (1) 1 FROM broker._Messages AS m WITH (NOLOCK)
               WHERE m.QueueId = q.QueueId AND m.StorageState = 0 AND m.PartitionKey > N'' ORDER BY m.PartitionKey) = 1
        ORDER BY q.QueueId;
    OPEN Swept;
    FETCH NEXT FROM Swept INTO @QueueId;
    WHILE @@FETCH_STATUS = 0
    BEGIN
        EXEC broker._SuspendUnreadyPartitions @QueueId, @ChangedCount OUTPUT;
        IF @ChangedCount >= 500 SET @HasMore = 1;
        IF @IsPageFull = 0 AND @QueueId >= @CursorQueueId
        BEGIN
            IF @QueueId > @CursorQueueId SELECT @CursorQueueId = @QueueId, @CursorKey = N'';
            EXEC broker._RepairWatermarks @QueueId, @CursorKey OUTPUT, @IsPageFull OUTPUT;
        END;
        FETCH NEXT FROM Swept INTO @QueueId;
    END;
    CLOSE Swept;
    DEALLOCATE Swept;
    UPDATE broker._SweepCursor
    SET QueueId = CASE WHEN @IsPageFull = 1 THEN @CursorQueueId ELSE 0 END, PartitionKey = CASE WHEN @IsPageFull = 1 THEN @CursorKey ELSE N'' END,
        SweptAt = CASE WHEN @HasMore = 1 THEN SweptAt ELSE SYSUTCDATETIME() END;
END;
