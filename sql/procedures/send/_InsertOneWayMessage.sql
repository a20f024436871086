-- Stores a message that has no conversation, with the key's lock and the check for repeats.
CREATE OR ALTER PROCEDURE broker._InsertOneWayMessage
    @QueueId           int,
    @OrderingKey       nvarchar(400),
    @MessageId         bigint OUTPUT,
    @Body              nvarchar(max),
    @TimeToLiveSeconds int,
    @ContextKeys       nvarchar(4000),
    @SignatureId       uniqueidentifier = NULL,
    @BinaryBody        varbinary(max) = NULL,
    @MessageTypeId     int = 14,
    @ServiceId         int = NULL,
    @ContractId        int = NULL,
    @Priority          int = 5,
    @DelaySeconds      int = NULL,
    @DeduplicationKey  nvarchar(400) = NULL,
    @TraceParent       varchar(200) = NULL,
    @CapturedContext   nvarchar(max) = NULL -- In place of @ContextKeys.
AS
BEGIN
    SET XACT_ABORT ON; -- A client's timeout must not leave this transaction open.
    DECLARE @Context nvarchar(max) = @CapturedContext, @IsRepeat bit = 0,
            @PartitionKey nvarchar(402) = CASE WHEN @OrderingKey IS NOT NULL THEN N'k' + @OrderingKey WHEN @DelaySeconds > 0 OR @Priority <> 5 THEN N'm' ELSE N'' END;
    IF @ContextKeys IS NOT NULL EXEC broker._CaptureContext @ContextKeys, @Context OUTPUT;
    SET @MessageId = NULL;

    BEGIN TRANSACTION;
    IF @DeduplicationKey IS NOT NULL EXEC broker._Deduplicate @QueueId, @ServiceId, @DeduplicationKey, @IsRepeat OUTPUT;
    IF @IsRepeat = 0
    BEGIN
        IF @OrderingKey IS NOT NULL EXEC broker._Lock @QueueId, @PartitionKey;
        EXEC broker._InsertMessage @QueueId, @PartitionKey, @MessageId OUTPUT, @Body, @SignatureId, @BinaryBody, @MessageTypeId, @ServiceId, @ContractId,
            @Priority = @Priority, @DelaySeconds = @DelaySeconds, @TimeToLiveSeconds = @TimeToLiveSeconds,
            @Context = @Context, @TraceParent = @TraceParent;
    END;
    COMMIT;
END;
