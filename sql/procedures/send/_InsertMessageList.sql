-- Stores the rows of broker.EnqueueMany, at consecutive positions from @Position.
CREATE OR ALTER PROCEDURE broker._InsertMessageList
    @Messages broker.MessageList READONLY, @QueueId int, @Position bigint, @SingletonKeyPrefix nvarchar(30), @MessageTypeId int, @ServiceId int,
    @ContractId int, @Now datetime2, @Login nvarchar(256), @ExpiresAt datetime2, @Context nvarchar(max), @TraceParent varchar(200)
AS
BEGIN
    INSERT INTO broker._Messages (MessageId, Position, QueueId, StorageState, PartitionKey, MessageTypeId, ServiceId, ContractId,
        SentAt, SenderLogin, ExpiresAt, BatchLimit, Context, TraceParent, Body, BinaryBody)
    SELECT NEXT VALUE FOR broker._MessageIds, @Position + Number - 1, @QueueId, 0,
        CASE WHEN OrderingKey IS NOT NULL THEN N'k' + OrderingKey WHEN @SingletonKeyPrefix IS NULL THEN N'' ELSE CONCAT(@SingletonKeyPrefix, Ordinal) END,
        @MessageTypeId, @ServiceId, @ContractId, @Now, @Login, @ExpiresAt, CASE WHEN Bytes > 4000 THEN broker._BatchLimit(Bytes) END,
        @Context, @TraceParent, Body, BinaryBody
    FROM (SELECT Ordinal, OrderingKey, Body, BinaryBody, COALESCE(DATALENGTH(Body), DATALENGTH(BinaryBody)) AS Bytes,
                 ROW_NUMBER() OVER (ORDER BY Ordinal) AS Number FROM @Messages) AS Numbered;
END;
