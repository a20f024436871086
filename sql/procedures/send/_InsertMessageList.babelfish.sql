-- Takes each id as broker._NextMessageId does on Babelfish, which leaves @@IDENTITY alone.
CREATE OR ALTER PROCEDURE broker._InsertMessageList
    @Messages broker.MessageList READONLY, @QueueId int, @Position bigint, @SingletonKeyPrefix nvarchar(30), @MessageTypeId int, @ServiceId int,
    @ContractId int, @Now datetime2, @Login nvarchar(256), @ExpiresAt datetime2, @Context nvarchar(max), @TraceParent varchar(200)
AS
BEGIN
    INSERT INTO broker._Messages (MessageId, Position, QueueId, StorageState, PartitionKey, MessageTypeId, ServiceId, ContractId,
        SentAt, SenderLogin, ExpiresAt, BatchLimit, Context, TraceParent, Body, BinaryBody)
    SELECT pg_catalog.length(pg_catalog.set_config('babelfishpg_tsql.sql_dialect', 'postgres', false))
        + NEXT VALUE FOR broker._MessageIds
        - 2 * pg_catalog.length(pg_catalog.set_config('babelfishpg_tsql.sql_dialect', 'tsql', false)),
        @Position + Number - 1, @QueueId, 0,
        CASE WHEN OrderingKey IS NOT NULL THEN N'k' + OrderingKey WHEN @SingletonKeyPrefix IS NULL THEN N'' ELSE CONCAT(@SingletonKeyPrefix, Ordinal) END,
        @MessageTypeId, @ServiceId, @ContractId, @Now, @Login, @ExpiresAt, CASE WHEN Bytes > 4000 THEN broker._BatchLimit(Bytes) END,
        @Context, @TraceParent, Body, BinaryBody
    FROM (SELECT Ordinal, OrderingKey, Body, BinaryBody, COALESCE(DATALENGTH(Body), DATALENGTH(BinaryBody)) AS Bytes,
                 ROW_NUMBER() OVER (ORDER BY Ordinal) AS Number FROM @Messages) AS Numbered;
END;
