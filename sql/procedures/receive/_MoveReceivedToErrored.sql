-- Makes errored messages of the copies in broker._ReceivedMessages, for a procedure that failed after its receive had committed.
-- They are not retried and hold no later message, since the procedure may have done part of the work. It needs a transaction.
CREATE OR ALTER PROCEDURE broker._MoveReceivedToErrored
    @ReaderId          bigint,
    @AutocommittedOnly bit,
    @ErrorNumber       int, -- NULL if the outcome is unknown.
    @ErrorMessage      nvarchar(4000),
    @ErrorProcedure    nvarchar(600) = NULL,
    @ErrorLine         int = NULL,
    @MessageId         bigint = NULL OUTPUT -- The last one, or NULL if there was none.
AS
BEGIN
    DECLARE @NextId bigint = 0, @DeadLetterQueueId int;
    SELECT @MessageId = NULL, @ErrorNumber = COALESCE(@ErrorNumber, 51109),
           @ErrorMessage = CONCAT(LEFT(@ErrorMessage, 3500),
               N' The receive had already committed, so the procedure may have done some or all of its work. Check that before a retry.');
    WHILE 1 = 1
    BEGIN
        SELECT TOP (1) @NextId = r.MessageId, @DeadLetterQueueId = q.DeadLetterQueueId
        FROM broker._ReceivedMessages AS r WITH (FORCESEEK)
        JOIN broker._Queues AS q WITH (NOLOCK) ON q.QueueId = r.QueueId
        WHERE r.ReaderId = @ReaderId AND r.MessageId > @NextId AND (r.IsAutocommitted = 1 OR @AutocommittedOnly = 0)
        ORDER BY r.MessageId;
        IF @@ROWCOUNT = 0 BREAK;

        -- History or retention may have kept the message as handled.
        DELETE m FROM broker._Messages AS m WITH (FORCESEEK) WHERE m.MessageId = @NextId AND m.StorageState + 0 IN (3, 5);
        INSERT INTO broker._Messages (MessageId, StorageState, QueueId, PartitionKey, Position, MessageTypeId, Attempts, SentAt, SenderLogin,
            ServiceId, ContractId, Handle, SequenceNumber, RelayId, TraceParent, Context, Body, BinaryBody)
        SELECT MessageId, 1, QueueId, PartitionKey, Position, MessageTypeId, Attempts, SentAt, SenderLogin,
            ServiceId, ContractId, Handle, SequenceNumber, RelayId, TraceParent, Context, Body, BinaryBody
        FROM broker._ReceivedMessages WITH (FORCESEEK) WHERE ReaderId = @ReaderId AND MessageId = @NextId;
        INSERT INTO broker._Errored (MessageId, QueueId, Position, IsRefused, ErrorNumber, ErrorMessage, ErrorProcedure, ErrorLine, ErroredAt,
            Service, FarService, ConversationId, GroupId, IsInitiator)
        SELECT r.MessageId, r.QueueId, r.Position, 0, @ErrorNumber, @ErrorMessage, @ErrorProcedure, @ErrorLine, SYSUTCDATETIME(),
            s.Name, r.FarService, r.ConversationId, r.GroupId, r.IsInitiator
        FROM broker._ReceivedMessages AS r WITH (FORCESEEK)
        LEFT JOIN broker._Services AS s WITH (NOLOCK) ON s.ServiceId = r.ServiceId
        WHERE r.ReaderId = @ReaderId AND r.MessageId = @NextId;
        IF @DeadLetterQueueId IS NOT NULL EXEC broker._DeadLetter @NextId, @DeadLetterQueueId;
        SET @MessageId = @NextId;
    END;
    DELETE r FROM broker._ReceivedMessages AS r WITH (FORCESEEK) WHERE r.ReaderId = @ReaderId;
END;
