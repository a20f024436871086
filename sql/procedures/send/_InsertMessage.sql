-- Stores one message. For an ordered partition the caller holds the partition's send lock, so positions follow commit order.
-- It needs a transaction unless @PartitionKey is empty.
CREATE OR ALTER PROCEDURE broker._InsertMessage
    @QueueId           int,
    @PartitionKey      nvarchar(402),
    @MessageId         bigint = NULL OUTPUT,
    @Body              nvarchar(max) = NULL,
    @SignatureId       uniqueidentifier = NULL,
    @BinaryBody        varbinary(max) = NULL,
    @MessageTypeId     int = 14,
    @ServiceId         int = NULL,
    @ContractId        int = NULL,
    @Handle            uniqueidentifier = NULL,
    @SequenceNumber    bigint = NULL,
    @Priority          int = 5,
    @StorageState      int = 0,
    @DelaySeconds      int = NULL,
    @TimeToLiveSeconds int = NULL,
    @Context           nvarchar(max) = NULL,
    @TraceParent       varchar(200) = NULL
AS
BEGIN
    EXEC broker._NextMessageId @MessageId OUTPUT;
    DECLARE @Position bigint = @MessageId * 100000;
    IF @MessageTypeId IN (1, 5) AND @StorageState = 0 SET @Position = @Position - CAST(@MessageTypeId + 1 AS bigint) * 1000000000 * 1000000000;
    IF @PartitionKey = N'm' SET @PartitionKey = CONCAT(N'm', @MessageId);

    INSERT INTO broker._Messages (MessageId, Position, QueueId, StorageState, PartitionKey, MessageTypeId, ServiceId, ContractId, Handle, SequenceNumber,
        SignatureId, SentAt, SenderLogin, DueAt, ExpiresAt, BatchLimit, Context, TraceParent, Body, BinaryBody)
    VALUES (@MessageId, @Position, @QueueId, @StorageState, @PartitionKey, @MessageTypeId, @ServiceId, @ContractId, @Handle, @SequenceNumber,
        @SignatureId, SYSUTCDATETIME(), SUSER_SNAME(),
        CASE WHEN @DelaySeconds > 0 THEN DATEADD(second, @DelaySeconds, SYSUTCDATETIME()) END,
        CASE WHEN @TimeToLiveSeconds > 0 THEN DATEADD(second, COALESCE(@DelaySeconds, 0), DATEADD(second, @TimeToLiveSeconds, SYSUTCDATETIME())) END,
        CASE WHEN COALESCE(DATALENGTH(@Body), DATALENGTH(@BinaryBody)) > 4000
             THEN broker._BatchLimit(COALESCE(DATALENGTH(@Body), DATALENGTH(@BinaryBody))) END,
        @Context, @TraceParent, @Body, @BinaryBody);

    IF @StorageState = 0 AND @PartitionKey <> N''
        INSERT INTO broker._PartitionWatermarks (QueueId, PartitionKey, LastPosition, DispatchOrder, Priority, Handle, DueAt)
        VALUES (@QueueId, @PartitionKey, @Position, @MessageId * 100000, @Priority, @Handle,
            CASE WHEN @DelaySeconds > 0 THEN DATEADD(second, @DelaySeconds, SYSUTCDATETIME()) ELSE '19000101' END);
END;
