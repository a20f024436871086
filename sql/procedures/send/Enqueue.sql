-- Sends a one-way message: no conversation is begun, and none is left to end.
CREATE OR ALTER PROCEDURE broker.Enqueue
    @ToService         nvarchar(max),
    @Body              nvarchar(max) = NULL,
    @BinaryBody        varbinary(max) = NULL,
    @MessageType       nvarchar(max) = N'DEFAULT',
    @OrderingKey       nvarchar(max) = NULL,
    @DelaySeconds      int = NULL,
    @TimeToLiveSeconds int = NULL,
    @DeduplicationKey  nvarchar(max) = NULL,
    @TraceParent       nvarchar(max) = NULL,
    @MessageId         bigint = NULL OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Identity decimal(38, 0) = @@IDENTITY;
    DECLARE @QueueId int, @ServiceId int, @ContractId int, @MessageTypeId int, @Priority int, @MaxMessageBytes int,
            @ContextKeys nvarchar(4000), @Problem nvarchar(2000);
    EXEC broker._ResolveTarget @ToService, @MessageType, @QueueId OUTPUT, @ServiceId OUTPUT, @ContractId OUTPUT, @MessageTypeId OUTPUT,
        @Priority OUTPUT, @MaxMessageBytes OUTPUT, @TimeToLiveSeconds OUTPUT, @ContextKeys OUTPUT;
    -- Text that fits, with no option or setting, has nothing to check or lock.
    DECLARE @IsPlain bit = CASE
        WHEN COALESCE(@OrderingKey, @DeduplicationKey, @TraceParent, @ContextKeys) IS NOT NULL OR @BinaryBody IS NOT NULL OR @DelaySeconds <> 0
          OR @TimeToLiveSeconds <> 0 OR @Priority <> 5 OR DATALENGTH(@Body) > @MaxMessageBytes THEN 0 ELSE 1 END;
    IF @IsPlain = 0
        EXEC broker._CheckSend @QueueId, @MaxMessageBytes, @Body, @BinaryBody, @DelaySeconds, @TimeToLiveSeconds, @OrderingKey, @DeduplicationKey, @TraceParent;
    IF @MessageTypeId > 14 EXEC broker._Validate @MessageTypeId, @Body, @BinaryBody, @Problem OUTPUT;
    IF @Problem IS NOT NULL EXEC broker._Throw 51010, N'{1}', @Problem;

    SET XACT_ABORT ON; -- A caller must not go on to commit after an insert has failed.
    IF @IsPlain = 1
        EXEC broker._InsertMessage @QueueId, N'', @MessageId OUTPUT, @Body, NULL, NULL, @MessageTypeId, @ServiceId, @ContractId;
    ELSE
        EXEC broker._InsertOneWayMessage @QueueId, @OrderingKey, @MessageId OUTPUT, @Body, @TimeToLiveSeconds, @ContextKeys, NULL, @BinaryBody,
            @MessageTypeId, @ServiceId, @ContractId, @Priority, @DelaySeconds, @DeduplicationKey, @TraceParent;
    IF @Identity IS NOT NULL AND @@IDENTITY IS NULL EXEC broker._RestoreIdentity @Identity;
END;
