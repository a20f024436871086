-- A ported CREATE QUEUE: declares the queue, and adds a view of its name so that it can be read with SELECT.
CREATE OR ALTER PROCEDURE broker.CreateNativeQueue
    @Name            nvarchar(max),
    @Procedure       nvarchar(max) = NULL,
    @MaxQueueReaders int = NULL,
    @Activation      bit = 0,
    @Status          bit = NULL,
    @Retention       bit = NULL
AS
BEGIN
    SET NOCOUNT, XACT_ABORT ON;
    DECLARE @QueueId int, @Create nvarchar(max), @OwnsTransaction bit = CASE WHEN @@TRANCOUNT = 0 THEN 1 ELSE 0 END;
    BEGIN TRY
        -- Service Broker never stops a running procedure, so a new queue has no timeout.
        DECLARE @HandlerTimeoutSeconds int = CASE WHEN NOT EXISTS (SELECT 1 FROM broker._Queues WHERE Name = @Name) THEN 0 END;
        BEGIN TRANSACTION;
        EXEC broker.DeclareQueue @Name = @Name, @Procedure = @Procedure, @MaxQueueReaders = @MaxQueueReaders,
            @Activation = @Activation, @Status = @Status, @Retention = @Retention, @HandlerTimeoutSeconds = @HandlerTimeoutSeconds;
        EXEC broker._FindQueue @Name, @QueueId OUTPUT;
        SELECT @Create = N'CREATE VIEW ' + ViewName + N' AS
SELECT status, priority, queuing_order, conversation_group_id, conversation_handle, message_sequence_number, service_name, service_id,
       service_contract_name, service_contract_id, message_type_name, message_type_id, validation, message_body, message_enqueue_time
FROM broker.QueueContents AS PortedQueue WHERE QueueName = ' + broker._QuoteString(@Name) + N';'
        FROM broker._NativeQueues WHERE QueueId = @QueueId AND ViewId IS NULL;
        IF @Create IS NOT NULL EXEC (@Create);
        COMMIT;
    END TRY
    BEGIN CATCH
        IF @OwnsTransaction = 1 AND @@TRANCOUNT > 0 ROLLBACK;
        THROW;
    END CATCH;
END;
