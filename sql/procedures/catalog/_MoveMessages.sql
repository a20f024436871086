-- Moves a service's messages between queues, 1,000 at a time. Those that are locked or leased stay, to be adopted later.
CREATE OR ALTER PROCEDURE broker._MoveMessages
    @ServiceId      int,
    @FromQueueId    int,
    @ToQueueId      int,
    @IncludesLeased bit = 0 -- After broker._InvalidateBatches.
AS
BEGIN
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
    DECLARE @MessageIds nvarchar(max), @WakeIds nvarchar(max);
    DECLARE Chunks CURSOR LOCAL STATIC FOR
        SELECT STRING_AGG(CAST(MessageId AS nvarchar(max)), N','), STRING_AGG(CASE WHEN StorageState <= 1 THEN CAST(MessageId AS nvarchar(max)) END, N',')
        FROM (SELECT m.MessageId, m.StorageState, (ROW_NUMBER() OVER (ORDER BY m.MessageId) - 1) / 1000 AS Chunk
              FROM broker._IdleMessages AS m
              WHERE m.QueueId = @FromQueueId AND m.ServiceId = @ServiceId
                AND (@IncludesLeased = 1 OR m.IsLeased = 0)) AS Numbered
        GROUP BY Chunk ORDER BY Chunk;
    OPEN Chunks;
    FETCH NEXT FROM Chunks INTO @MessageIds, @WakeIds;
    WHILE @@FETCH_STATUS = 0
    BEGIN
        -- In the old queue, another service's messages may have waited for these.
        IF @WakeIds IS NOT NULL EXEC broker._WakePartitions @WakeIds;
        IF @WakeIds IS NOT NULL EXEC broker._WakePartitions @WakeIds, @ToQueueId;
        UPDATE e SET QueueId = @ToQueueId
        FROM STRING_SPLIT(@MessageIds, N',') AS i
        JOIN broker._Errored AS e WITH (FORCESEEK) ON e.MessageId BETWEEN CAST(i.value AS bigint) AND CAST(i.value AS bigint);
        UPDATE m SET QueueId = @ToQueueId
        FROM STRING_SPLIT(@MessageIds, N',') AS i
        JOIN broker._Messages AS m WITH (FORCESEEK) ON m.MessageId BETWEEN CAST(i.value AS bigint) AND CAST(i.value AS bigint);
        EXEC broker._AddWatermarks @MessageIds;
        FETCH NEXT FROM Chunks INTO @MessageIds, @WakeIds;
    END;
    CLOSE Chunks;
    DEALLOCATE Chunks;
END;
