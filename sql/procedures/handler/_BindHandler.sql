-- Makes a procedure a queue's handler, if it has one of the three shapes. An empty name removes the handler.
CREATE OR ALTER PROCEDURE broker._BindHandler
    @QueueId   int,
    @Procedure nvarchar(max)
AS
BEGIN
    DECLARE @Queue nvarchar(512), @Kind varchar(10), @ObjectId int, @Handler nvarchar(600), @SignatureId uniqueidentifier, @Count int,
            @Name nvarchar(256), @Declaration nvarchar(600);
    SELECT @Queue = Name, @Kind = HandlerKind FROM broker._Queues WHERE QueueId = @QueueId;
    IF @Kind = 'CALL'
        EXEC broker._Throw 51015, N'Queue ''{1}'' carries the calls of an async procedure, so its @Procedure cannot be set. Use broker.MakeAsync.', @Queue;
    EXEC broker._RequireUnscheduled @QueueId;
    EXEC broker._DeleteSignatures @QueueId;
    SET @Kind = NULL;

    IF @Procedure <> N''
    BEGIN
        EXEC broker._FindProcedure @Procedure, @ObjectId OUTPUT, @Handler OUTPUT;
        EXEC broker._RecordSignature @QueueId, @Handler, @SignatureId OUTPUT;
        UPDATE broker._Signatures SET IsCurrent = 1 WHERE SignatureId = @SignatureId;
        SET @Count = (SELECT COUNT(*) FROM broker._Parameters WHERE SignatureId = @SignatureId);
        SET @Kind = CASE WHEN @Count = 0 THEN 'RECEIVER'
                         WHEN @Count = 1 AND EXISTS (SELECT 1 FROM broker._Parameters WHERE SignatureId = @SignatureId
                                                     AND UserTypeId = TYPE_ID(N'broker.MessageBatch')) THEN 'TABLE'
                         ELSE 'MESSAGE' END;

        IF @Kind = 'MESSAGE'
            SELECT TOP (1) @Name = Name, @Declaration = COALESCE(UnsupportedReason, Declaration) FROM broker._Parameters
            WHERE SignatureId = @SignatureId AND (UnsupportedReason IS NOT NULL OR broker._GetParameterSource(Name, TypeName, Declaration, @Count) IS NULL)
            ORDER BY Ordinal;
        IF @Name IS NOT NULL
            EXEC broker._Throw 51018,
                N'Procedure {1} cannot handle a queue, because of parameter {2} ({3}). A handler takes any of @Body (text or xml), @BinaryBody, @MessageType, @ConversationHandle, @ConversationGroupId, @MessageId (bigint), @Attempt, @SenderLogin, @SentAt, @OrderingKey and @TraceParent; or one text or binary parameter; or one broker.MessageBatch; or nothing. For other parameters use broker.MakeAsync.',
                @Handler, @Name, @Declaration;
    END;
    UPDATE broker._Queues SET HandlerKind = @Kind, Handler = @Handler, Destination = NULL WHERE QueueId = @QueueId;
    -- A fault was the old handler's. If the new one has it too, its first message brings it back.
    EXEC broker._ClearQueueFault @QueueId;
END;
