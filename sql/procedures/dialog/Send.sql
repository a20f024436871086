-- Sends a message on a dialog. It waits only for an open send or end on the same dialog.
CREATE OR ALTER PROCEDURE broker.Send
    @ConversationHandle uniqueidentifier,
    @MessageType        nvarchar(max) = N'DEFAULT',
    @Body               nvarchar(max) = NULL,
    @BinaryBody         varbinary(max) = NULL,
    @DelaySeconds       int = NULL,
    @TimeToLiveSeconds  int = NULL,
    @DeduplicationKey   nvarchar(max) = NULL,
    @TraceParent        nvarchar(max) = NULL,
    @MessageId          bigint = NULL OUTPUT
AS
BEGIN
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
    SET NOCOUNT ON;
    IF XACT_STATE() = -1 EXEC broker._RequireWritable;
    DECLARE @Identity decimal(38, 0) = @@IDENTITY;
    DECLARE @MessageTypeId int, @Side varchar(10), @SentBy varchar(10), @ContractId int, @FarQueueId int, @MaxMessageBytes int,
            @ContextKeys nvarchar(4000), @Context nvarchar(max), @State char(2);
    SET @MessageType = COALESCE(@MessageType, N'DEFAULT');
    EXEC broker._FindEndpoint @ConversationHandle;
    IF @MessageType COLLATE Latin1_General_BIN2 = N'DEFAULT' SET @MessageTypeId = 14;
    ELSE EXEC broker._FindMessageType @MessageType, @MessageTypeId OUTPUT;

    SELECT @Side = CASE WHEN e.IsInitiator = 1 THEN 'INITIATOR' ELSE 'TARGET' END, @ContractId = e.ContractId, @SentBy = u.SentBy,
           @FarQueueId = q.QueueId, @MaxMessageBytes = q.MaxMessageBytes, @ContextKeys = q.ContextKeys,
           @TimeToLiveSeconds = COALESCE(@TimeToLiveSeconds, q.TimeToLiveSeconds)
    FROM broker._Endpoints AS e WITH (NOLOCK)
    LEFT JOIN broker._ContractMessageTypes AS u WITH (READCOMMITTED) ON u.ContractId = e.ContractId AND u.MessageTypeId = @MessageTypeId
    LEFT JOIN broker._Services AS s WITH (READCOMMITTED) ON s.Name = e.FarService
    LEFT JOIN broker._Queues AS q WITH (READCOMMITTED) ON q.QueueId = s.QueueId
    WHERE e.Handle = @ConversationHandle;
    IF COALESCE(@SentBy, '') NOT IN (@Side, 'ANY')
    BEGIN
        -- A dropped contract has put the dialog in error, which is reported below.
        DECLARE @Contract nvarchar(256) = (SELECT Name FROM broker._Contracts WITH (READCOMMITTED) WHERE ContractId = @ContractId);
        IF @Contract IS NOT NULL
            EXEC broker._Throw 51009,
                N'Contract ''{1}'' does not let the {2} send message type ''{3}''. broker.ContractMessageTypes lists what each side may send.',
                @Contract, @Side, @MessageType;
    END;
    IF @Side = 'INITIATOR' AND USER_NAME() <> N'dbo' EXEC broker._Authorize @FarQueueId, 'SEND';
    EXEC broker._CheckSend @FarQueueId, @MaxMessageBytes, @Body, @BinaryBody, @DelaySeconds, @TimeToLiveSeconds, NULL, @DeduplicationKey, @TraceParent;
    IF @ContextKeys IS NOT NULL EXEC broker._CaptureContext @ContextKeys, @Context OUTPUT;

    DECLARE @CanChangeLevel bit, @HasFixedSnapshot bit;
    SELECT @CanChangeLevel = CanChangeLevel, @HasFixedSnapshot = HasFixedSnapshot FROM broker._Isolation;
    IF @CanChangeLevel = 1 SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    IF @HasFixedSnapshot = 1 EXEC broker._RequireCurrentRows @ConversationHandle;
    EXEC broker._SendOnDialog @ConversationHandle, @MessageTypeId, @Body, @BinaryBody, @DelaySeconds, @TimeToLiveSeconds, @Context, @TraceParent,
        @FarQueueId, @DeduplicationKey, @MessageId OUTPUT, @State OUTPUT;
    IF @State IS NULL EXEC broker._FindEndpoint @ConversationHandle;
    IF @State <> 'CO' EXEC broker._ThrowState @ConversationHandle, @State;
    IF @Identity IS NOT NULL AND @@IDENTITY IS NULL EXEC broker._RestoreIdentity @Identity;
END;
