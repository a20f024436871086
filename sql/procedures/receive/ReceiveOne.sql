-- Takes one message into OUTPUT parameters. If there is none, only @RowsReceived is set.
CREATE OR ALTER PROCEDURE broker.ReceiveOne
    @Queue                    nvarchar(max),
    @WhereConversationHandle  uniqueidentifier = NULL,
    @WhereConversationGroupId uniqueidentifier = NULL,
    @TimeoutMs                int = 0,
    @RowsReceived             int = NULL OUTPUT,
    @ConversationHandle       uniqueidentifier = NULL OUTPUT,
    @ConversationGroupId      uniqueidentifier = NULL OUTPUT,
    @MessageType              nvarchar(256) = NULL OUTPUT,
    @Body                     broker.LongText = NULL OUTPUT,
    @BinaryBody               broker.LongBinary = NULL OUTPUT,
    @MessageId                bigint = NULL OUTPUT,
    @SequenceNumber           bigint = NULL OUTPUT,
    @Service                  nvarchar(256) = NULL OUTPUT,
    @Contract                 nvarchar(256) = NULL OUTPUT,
    @Priority                 tinyint = NULL OUTPUT,
    @OrderingKey              nvarchar(400) = NULL OUTPUT,
    @SentAt                   datetime2 = NULL OUTPUT,
    @QueuingOrder             bigint = NULL OUTPUT,
    @ServiceId                int = NULL OUTPUT,
    @ContractId               int = NULL OUTPUT,
    @MessageTypeId            int = NULL OUTPUT,
    @Validation               nchar(2) = NULL OUTPUT
AS
BEGIN
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    DECLARE @QueueId int, @ReaderId bigint, @Ids nvarchar(max);
    EXEC broker._CheckReceive @Queue, @WhereConversationHandle, @WhereConversationGroupId, @TimeoutMs, @QueueId OUTPUT;
    SET @RowsReceived = 0;

    IF (SELECT CanChangeLevel FROM broker._Isolation) = 1 SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    EXEC broker._AwaitGroup @QueueId, @Queue, 1, @WhereConversationHandle, @WhereConversationGroupId, 0, @TimeoutMs, @ReaderId OUTPUT;
    IF @ReaderId IS NOT NULL
    BEGIN
        SELECT TOP (1) @MessageId = MessageId, @Priority = Priority FROM broker._LeasedMessages WHERE ReaderId = @ReaderId ORDER BY Position;
        SELECT @RowsReceived = 1, @ConversationHandle = conversation_handle, @ConversationGroupId = conversation_group_id, @MessageType = message_type_name,
               @Body = message_text, @BinaryBody = message_body, @SequenceNumber = message_sequence_number, @Service = service_name,
               @Contract = service_contract_name, @OrderingKey = ordering_key, @SentAt = SentAt, @QueuingOrder = queuing_order, @ServiceId = service_id,
               @ContractId = service_contract_id, @MessageTypeId = message_type_id, @Validation = validation, @Ids = CAST(message_id AS nvarchar(20))
        FROM broker._NativeMessages WHERE message_id = @MessageId;
        EXEC broker._FinishReceive @QueueId, @ReaderId, @Ids, @MessageId, 1;
    END;
    COMMIT;
END;
