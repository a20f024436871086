-- Shows a queue's first messages and takes none: the unordered ones, oldest first, then key by key.
CREATE OR ALTER PROCEDURE broker.PeekQueue
    @Queue              nvarchar(max),
    @OrderingKey        nvarchar(400) = NULL,
    @ConversationHandle uniqueidentifier = NULL,
    @Top                int = 50
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    DECLARE @QueueId int, @PartitionKey nvarchar(402) = CAST(@ConversationHandle AS nvarchar(36));
    DECLARE @Page TABLE (MessageId bigint NOT NULL, PartitionKey nvarchar(402) COLLATE Latin1_General_BIN2 NOT NULL, Position bigint NOT NULL);
    EXEC broker._FindQueue @Queue, @QueueId OUTPUT;
    IF @Top IS NULL OR @Top NOT BETWEEN 1 AND 1000 THROW 51001, N'@Top must be from 1 to 1,000.', 1;
    IF @OrderingKey IS NOT NULL SET @PartitionKey = N'k' + @OrderingKey;

    IF @PartitionKey IS NULL
        INSERT INTO @Page (MessageId, PartitionKey, Position)
        SELECT TOP (@Top) MessageId, PartitionKey, Position FROM broker._Messages WITH (NOLOCK)
        WHERE QueueId = @QueueId AND StorageState = 0 ORDER BY PartitionKey, Position;
    ELSE
        INSERT INTO @Page (MessageId, PartitionKey, Position)
        SELECT TOP (@Top) MessageId, PartitionKey, Position FROM broker._Messages WITH (NOLOCK)
        WHERE QueueId = @QueueId AND StorageState = 0 AND PartitionKey = @PartitionKey ORDER BY Position;

    SELECT m.MessageId, m.QueueName, m.MessageType, m.State, m.OrderingKey, m.ConversationHandle, m.Attempts, m.SentAt, m.DueAt,
           CAST(SUBSTRING(m.Body, 1, 200) AS nvarchar(400)) AS BodyStart
    FROM (SELECT TOP (@Top) MessageId, PartitionKey, Position FROM @Page ORDER BY PartitionKey, Position) AS p
    JOIN broker.Messages AS m ON m.MessageId = p.MessageId
    ORDER BY p.PartitionKey, p.Position;
END;
