-- Moves a message that never reached its target to errored, as the target would have seen it.
CREATE OR ALTER PROCEDURE broker._Refuse
    @Handle    uniqueidentifier,
    @MessageId bigint,
    @Number    int,
    @Reason    nvarchar(2000)
AS
BEGIN
    DECLARE @QueueId int, @ServiceId int, @FarHandle uniqueidentifier;
    SELECT @QueueId = COALESCE(s.QueueId, 0), @ServiceId = s.ServiceId, @FarHandle = e.FarHandle
    FROM broker._Endpoints AS e WITH (NOLOCK)
    LEFT JOIN broker._Services AS s WITH (READCOMMITTED) ON s.Name = e.FarService
    WHERE e.Handle = @Handle;

    UPDATE m
    SET StorageState = 1, QueueId = @QueueId, ServiceId = @ServiceId, Handle = @FarHandle, PartitionKey = CAST(@FarHandle AS nvarchar(36)), ExpiresAt = NULL, DueAt = NULL
    FROM broker._Messages AS m WITH (FORCESEEK) WHERE MessageId = @MessageId;
    INSERT INTO broker._Errored (MessageId, QueueId, Position, IsRefused, ErrorNumber, ErrorMessage, ErroredAt,
        Service, FarService, ConversationId, GroupId, IsInitiator, SenderHandle)
    SELECT @MessageId, @QueueId, 0, 1, @Number, @Reason, SYSUTCDATETIME(), e.FarService,
           (SELECT TOP (1) s.Name FROM broker._ServiceRecords AS s WHERE s.ServiceId = e.ServiceId), e.ConversationId, NEWID(), 1 - CAST(e.IsInitiator AS int), @Handle
    FROM broker._Endpoints AS e WITH (NOLOCK)
    WHERE e.Handle = @Handle;
END;
