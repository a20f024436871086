-- Gives an errored dialog message an endpoint for its retry. If its sender is open and has never reached the service, the dialog is connected.
-- Otherwise a missing endpoint comes back disconnected, with an EndDialog to follow.
CREATE OR ALTER PROCEDURE broker._RestoreEndpoint
    @MessageId bigint
AS
BEGIN
    DECLARE @Handle uniqueidentifier, @SenderHandle uniqueidentifier, @ServiceId int, @ContractId int, @Sequence bigint, @LockName nvarchar(402),
            @QueueId int, @Priority int, @Code int, @Refusal nvarchar(2000);
    SELECT @Handle = m.Handle, @SenderHandle = e.SenderHandle, @ServiceId = m.ServiceId, @ContractId = m.ContractId, @Sequence = m.SequenceNumber + 1,
           @LockName = CAST(m.Handle AS nvarchar(36))
    FROM broker._Errored AS e
    JOIN broker._Messages AS m WITH (FORCESEEK) ON m.MessageId = e.MessageId
    WHERE e.MessageId = @MessageId;

    -- These locks exclude all else that creates or deletes the endpoint: a first send, another retry, and an end.
    UPDATE broker._Endpoints WITH (UPDLOCK) SET SessionId = @@SPID WHERE Handle = @SenderHandle AND FarServiceId IS NULL;
    EXEC broker._Lock 0, @LockName;
    UPDATE broker._Endpoints WITH (UPDLOCK) SET SessionId = @@SPID WHERE Handle = @Handle;
    IF @@ROWCOUNT = 1 RETURN;

    IF EXISTS (SELECT 1 FROM broker._EndpointStates WHERE Handle = @SenderHandle AND FarServiceId IS NULL AND State IN ('CO', 'DO'))
    BEGIN
        EXEC broker._Route @SenderHandle, 14, NULL, NULL, @QueueId OUTPUT, @ServiceId OUTPUT, @Handle OUTPUT, @Priority OUTPUT, @Code OUTPUT, @Refusal OUTPUT;
        EXEC broker._Transmit @SenderHandle;
        IF @Code IS NULL RETURN;
    END;

    INSERT INTO broker._Endpoints (Handle, ConversationId, GroupId, IsInitiator, ServiceId, ContractId, Priority, State, NextSequence,
        BeganAt, FarHandle, FarService, FarServiceId, IsFarEndpointDeleted, SessionId)
    SELECT @Handle, COALESCE(ConversationId, NEWID()), COALESCE(GroupId, NEWID()), COALESCE(IsInitiator, 0), @ServiceId, @ContractId,
        broker._PriorityOf(@ContractId, @ServiceId, FarService), 'DI', 0, SYSUTCDATETIME(), NEWID(), COALESCE(FarService, N''), 0, 1, @@SPID
    FROM broker._Errored WHERE MessageId = @MessageId;
    EXEC broker._Notify @Handle, 2, @Sequence;
END;
