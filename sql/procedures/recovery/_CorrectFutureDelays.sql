-- Restarts the delay of each message that was sent or retried after @LatestValidAt, 1,000 messages to a transaction.
CREATE OR ALTER PROCEDURE broker._CorrectFutureDelays
    @LatestValidAt datetime2
AS
BEGIN
    DECLARE @Delays TABLE (
        MessageId bigint NOT NULL PRIMARY KEY, QueueId int NOT NULL, PartitionKey nvarchar(402) COLLATE Latin1_General_BIN2 NOT NULL, DueAt datetime2 NOT NULL);
    DECLARE @Now datetime2, @MessageCount int = 1000;
    WHILE @MessageCount = 1000
    BEGIN
        SET @Now = SYSUTCDATETIME();
        DELETE FROM @Delays;
        INSERT INTO @Delays (MessageId, QueueId, PartitionKey, DueAt)
        SELECT TOP (1000) m.MessageId, m.QueueId, m.PartitionKey, DATEADD(second, DATEDIFF(second, COALESCE(m.DelayedAt, m.SentAt), m.DueAt), @Now)
        FROM broker._Queues AS q WITH (NOLOCK)
        JOIN broker._Messages AS m WITH (FORCESEEK, NOLOCK) ON m.QueueId = q.QueueId AND m.StorageState = 0 AND m.PartitionKey > N''
        WHERE m.DueAt > @LatestValidAt AND COALESCE(m.DelayedAt, m.SentAt) > @LatestValidAt;
        SET @MessageCount = @@ROWCOUNT;
        IF @MessageCount = 0 RETURN;

        BEGIN TRANSACTION;
        -- A watermark that comes due too early is only postponed again.
        UPDATE t SET DueAt = d.DueAt
        FROM (SELECT QueueId, PartitionKey, MIN(DueAt) AS DueAt FROM @Delays GROUP BY QueueId, PartitionKey) AS d
        JOIN broker._PartitionWatermarks AS t WITH (FORCESEEK) ON t.QueueId = d.QueueId AND t.PartitionKey = d.PartitionKey
        WHERE t.DueAt > d.DueAt;
        UPDATE m SET DueAt = d.DueAt, DelayedAt = @Now
        FROM @Delays AS d JOIN broker._Messages AS m WITH (FORCESEEK) ON m.MessageId BETWEEN d.MessageId AND d.MessageId
        WHERE m.StorageState + 0 = 0;
        COMMIT;
    END;
END;
