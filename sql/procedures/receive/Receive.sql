-- Takes messages of one conversation group, as a result set. The group stays locked until the transaction ends.
CREATE OR ALTER PROCEDURE broker.Receive
    @Queue               nvarchar(max),
    @Top                 int = NULL,
    @ConversationHandle  uniqueidentifier = NULL,
    @ConversationGroupId uniqueidentifier = NULL,
    @TimeoutMs           int = 0,
    @RowsReceived        int = NULL OUTPUT
AS
BEGIN
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    DECLARE @QueueId int, @ReaderId bigint, @ClaimedCount int, @MessageIds nvarchar(max), @FirstId bigint, @Priority tinyint;
    IF @Top < 0 EXEC broker._RequireRange N'@Top', @Top, 0;
    EXEC broker._CheckReceive @Queue, @ConversationHandle, @ConversationGroupId, @TimeoutMs, @QueueId OUTPUT;
    SELECT @Top = COALESCE(@Top, 2147483647), @RowsReceived = 0;

    IF (SELECT CanChangeLevel FROM broker._Isolation) = 1 SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    IF @Top > 0 EXEC broker._AwaitGroup @QueueId, @Queue, @Top OUTPUT, @ConversationHandle, @ConversationGroupId, 0, @TimeoutMs, @ReaderId OUTPUT;
    IF @ReaderId IS NOT NULL
        SELECT @ClaimedCount = COUNT(*), @FirstId = MIN(MessageId), @Priority = MIN(Priority) FROM broker._LeasedMessages WHERE ReaderId = @ReaderId;

    -- Rows are held until nothing more can fail, since many clients never read an error that follows them.
    IF @ClaimedCount > 1
    BEGIN
        DECLARE @Rows TABLE (
            Ordinal bigint NOT NULL, status tinyint, priority tinyint, queuing_order bigint, conversation_group_id uniqueidentifier,
            conversation_handle uniqueidentifier, message_sequence_number bigint, service_name nvarchar(256), service_id int,
            service_contract_name nvarchar(256), service_contract_id int, message_type_name nvarchar(256), message_type_id int, validation nchar(2),
            message_body varbinary(max), message_enqueue_time datetime, message_text nvarchar(max), message_id bigint, ordering_key nvarchar(402));
        -- TOP keeps a plan that was made for empty tables from starting at the messages.
        INSERT INTO @Rows
        SELECT l.Ordinal, m.status, l.Priority, m.queuing_order, m.conversation_group_id, m.conversation_handle, m.message_sequence_number,
               m.service_name, m.service_id, m.service_contract_name, m.service_contract_id, m.message_type_name, m.message_type_id, m.validation,
               m.message_body, m.message_enqueue_time, m.message_text, m.message_id, m.ordering_key
        FROM (SELECT MessageId, Priority, ROW_NUMBER() OVER (ORDER BY Priority DESC, DispatchOrder, PartitionKey, Position) AS Ordinal
              FROM broker._LeasedMessages WHERE ReaderId = @ReaderId) AS l
        CROSS APPLY (SELECT TOP (1) * FROM broker._NativeMessages WHERE message_id = l.MessageId) AS m
        WHERE l.Ordinal <= @Top;
        SELECT @RowsReceived = COUNT(*), @MessageIds = STRING_AGG(CAST(message_id AS nvarchar(max)), N','),
               @FirstId = MAX(CASE WHEN Ordinal = 1 THEN message_id ELSE 0 END)
        FROM @Rows;
        EXEC broker._FinishReceive @QueueId, @ReaderId, @MessageIds, @FirstId, @RowsReceived;
        COMMIT;

        SELECT status, priority, queuing_order, conversation_group_id, conversation_handle, message_sequence_number, service_name, service_id,
               service_contract_name, service_contract_id, message_type_name, message_type_id, validation, message_body, message_enqueue_time,
               message_text, message_id, ordering_key
        FROM @Rows ORDER BY Ordinal;
    END
    ELSE
    BEGIN
        -- A table for one row, or none, would cost more than the rest of the receive.
        DECLARE @Status tinyint, @Sequence bigint, @Service nvarchar(256), @ServiceId int, @Contract nvarchar(256), @ContractId int, @Type nvarchar(256),
                @TypeId int, @Validation nchar(2), @Bytes varbinary(max), @SentAt datetime, @Text nvarchar(max), @Key nvarchar(402);
        IF @ReaderId IS NOT NULL
        BEGIN
            SELECT @RowsReceived = 1, @MessageIds = CAST(message_id AS nvarchar(20)), @Status = status, @ConversationGroupId = conversation_group_id,
                   @ConversationHandle = conversation_handle, @Sequence = message_sequence_number, @Service = service_name, @ServiceId = service_id,
                   @Contract = service_contract_name, @ContractId = service_contract_id, @Type = message_type_name, @TypeId = message_type_id,
                   @Validation = validation, @Bytes = message_body, @SentAt = message_enqueue_time, @Text = message_text, @Key = ordering_key
            FROM broker._NativeMessages WHERE message_id = @FirstId;
            EXEC broker._FinishReceive @QueueId, @ReaderId, @MessageIds, @FirstId, @RowsReceived;
        END;
        COMMIT;

        SELECT @Status AS status, @Priority AS priority, @FirstId AS queuing_order, @ConversationGroupId AS conversation_group_id,
               @ConversationHandle AS conversation_handle, @Sequence AS message_sequence_number, @Service AS service_name, @ServiceId AS service_id,
               @Contract AS service_contract_name, @ContractId AS service_contract_id, @Type AS message_type_name, @TypeId AS message_type_id,
               @Validation AS validation, @Bytes AS message_body, @SentAt AS message_enqueue_time, @Text AS message_text, @FirstId AS message_id,
               @Key AS ordering_key
        WHERE @RowsReceived = 1;
    END;
END;
