-- Sends a one-way message to each service that subscribes to a topic: to all of them, or to none.
CREATE OR ALTER PROCEDURE broker.Publish
    @Topic             nvarchar(max),
    @Body              nvarchar(max) = NULL,
    @BinaryBody        varbinary(max) = NULL,
    @MessageType       nvarchar(max) = N'DEFAULT',
    @OrderingKey       nvarchar(max) = NULL,
    @DelaySeconds      int = NULL,
    @TimeToLiveSeconds int = NULL,
    @DeduplicationKey  nvarchar(max) = NULL,
    @TraceParent       nvarchar(max) = NULL,
    @Count             int = NULL OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    IF XACT_STATE() = -1 EXEC broker._RequireWritable;
    DECLARE @Identity decimal(38, 0) = @@IDENTITY;
    DECLARE @TopicId int = (SELECT TopicId FROM broker._Topics WITH (READCOMMITTED) WHERE Name = @Topic), @Service nvarchar(256), @QueueId int, @ServiceId int,
            @ContractId int, @MessageTypeId int, @Priority int, @MaxMessageBytes int, @TimeToLive int, @ContextKeys nvarchar(4000),
            @Problem nvarchar(2000), @MessageId bigint, @IsChecked bit = 0;
    IF @TopicId IS NULL
        EXEC broker._Throw 51030,
            N'Topic ''{1}'' does not exist. Names are case-sensitive: check broker.Topics, or add it with broker.Subscribe or broker.DeclareTopic.', @Topic;
    SET @MessageType = COALESCE(@MessageType, N'DEFAULT');
    EXEC broker._FindMessageType @MessageType, @MessageTypeId OUTPUT;
    EXEC broker._CheckSend NULL, 0, @Body, @BinaryBody, @DelaySeconds, @TimeToLiveSeconds, @OrderingKey, @DeduplicationKey, @TraceParent;
    IF @MessageTypeId > 14 EXEC broker._Validate @MessageTypeId, @Body, @BinaryBody, @Problem OUTPUT;
    IF @Problem IS NOT NULL EXEC broker._Throw 51010, N'{1}', @Problem;
    -- Two topics may use one key for different events.
    SELECT @Count = 0, @DeduplicationKey = CASE WHEN @DeduplicationKey IS NOT NULL THEN CONCAT(NCHAR(31), @TopicId, N' ', @DeduplicationKey) END;

    -- The first pass only checks, so that a refusal leaves the caller's transaction sound. The second writes,
    -- and takes the queues' locks in one order, so that two calls cannot deadlock.
    WHILE 1 = 1
    BEGIN
        SELECT TOP (1) @Service = s.Name
        FROM broker._Subscriptions AS u WITH (READCOMMITTED)
        JOIN broker._Services AS s WITH (READCOMMITTED) ON s.ServiceId = u.ServiceId
        WHERE u.TopicId = @TopicId AND (@QueueId IS NULL OR s.QueueId > @QueueId OR (s.QueueId = @QueueId AND s.ServiceId > @ServiceId))
        ORDER BY s.QueueId, s.ServiceId;
        IF @@ROWCOUNT = 0
        BEGIN
            IF @IsChecked = 1 BREAK;
            SELECT @IsChecked = 1, @QueueId = NULL;
            SET XACT_ABORT ON; -- A client's timeout must not leave this transaction open.
            BEGIN TRANSACTION;
            CONTINUE;
        END;

        SELECT @TimeToLive = @TimeToLiveSeconds, @ContractId = NULL;
        EXEC broker._ResolveTarget @Service, @MessageType, @QueueId OUTPUT, @ServiceId OUTPUT, @ContractId OUTPUT, @MessageTypeId OUTPUT,
            @Priority OUTPUT, @MaxMessageBytes OUTPUT, @TimeToLive OUTPUT, @ContextKeys OUTPUT;
        IF @IsChecked = 0
            EXEC broker._CheckSend @QueueId, @MaxMessageBytes, @Body, @BinaryBody;
        ELSE
            EXEC broker._InsertOneWayMessage @QueueId, @OrderingKey, @MessageId OUTPUT, @Body, @TimeToLive, @ContextKeys, NULL, @BinaryBody,
                @MessageTypeId, @ServiceId, @ContractId, @Priority, @DelaySeconds, @DeduplicationKey, @TraceParent;
        IF @MessageId IS NOT NULL SET @Count = @Count + 1;
    END;
    COMMIT;
    IF @Identity IS NOT NULL AND @@IDENTITY IS NULL EXEC broker._RestoreIdentity @Identity;
END;
