-- Accepts or refuses a dialog's next message; the caller holds the sender's endpoint. The first message to
-- be accepted creates the far endpoint. A refusal sets @Code and puts the dialog in error.
-- @QueueId is NULL while the far service does not exist.
CREATE OR ALTER PROCEDURE broker._Route
    @Handle        uniqueidentifier,
    @MessageTypeId int,
    @Body          nvarchar(max),
    @BinaryBody    varbinary(max),
    @QueueId       int OUTPUT,
    @FarServiceId  int OUTPUT,
    @FarHandle     uniqueidentifier OUTPUT,
    @Priority      int OUTPUT,
    @Code          int OUTPUT,
    @Refusal       nvarchar(2000) OUTPUT
AS
BEGIN
    DECLARE @State char(2), @IsFarEndpointDeleted bit, @ContractId int, @FarService nvarchar(512), @IsConnected bit, @ExpiresAt datetime2;
    SELECT @Code = NULL, @QueueId = s.QueueId, @FarServiceId = s.ServiceId, @FarHandle = e.FarHandle, @Priority = e.FarPriority, @State = e.State,
           @IsFarEndpointDeleted = CASE WHEN e.FarServiceId <> COALESCE(s.ServiceId, 0) THEN 1 -- Its service was dropped.
                                        WHEN e.FarServiceId IS NOT NULL THEN CAST(e.IsFarEndpointDeleted AS int)
                                        -- A retry has created the far side, disconnected.
                                        ELSE (SELECT TOP (1) 1 FROM broker._Endpoints AS f WITH (NOLOCK) WHERE f.Handle = e.FarHandle) END,
           @ContractId = e.ContractId, @FarService = e.FarService, @ExpiresAt = e.ExpiresAt,
           @IsConnected = CASE WHEN e.FarServiceId IS NULL THEN 0 ELSE 1 END
    FROM broker._Endpoints AS e WITH (NOLOCK)
    LEFT JOIN broker._Services AS s WITH (READCOMMITTED) ON s.Name = e.FarService
    WHERE e.Handle = @Handle;

    IF @IsFarEndpointDeleted = 1 OR @State = 'ER'
        SELECT @Code = -8462, @Refusal = N'The far side of the conversation is closed or in error. Begin a new dialog.';
    ELSE IF @QueueId IS NULL
        RETURN;
    ELSE IF @IsConnected = 0 AND @ExpiresAt <= SYSUTCDATETIME()
        SELECT @Code = -8489, @Refusal = N'The dialog''s lifetime ran out before its service existed.';
    ELSE IF @IsConnected = 0
        AND NOT EXISTS (SELECT 1 FROM broker._ServiceContracts WITH (READCOMMITTED) WHERE ServiceId = @FarServiceId AND ContractId = @ContractId)
        SELECT @Code = -8408, @Refusal = broker._FormatString(
            N'Target service ''{1}'' does not support contract ''{2}''. Add it to the service''s @Contracts with broker.DeclareService, then call broker.RetryErrored.',
            @FarService, (SELECT Name FROM broker._Contracts WITH (READCOMMITTED) WHERE ContractId = @ContractId), NULL);
    ELSE IF @MessageTypeId > 14
        EXEC broker._Validate @MessageTypeId, @Body, @BinaryBody, @Refusal OUTPUT, @Code OUTPUT;

    IF @Code IS NOT NULL AND @IsConnected = 1 AND @Code <> -8462
    BEGIN
        DECLARE @FarCode int = CASE WHEN @Code = -8430 THEN -8499 ELSE @Code END;
        EXEC broker._PutInError @FarHandle, @FarCode, @Refusal;
        EXEC broker._PutInError @Handle, -8462, @Refusal;
    END
    ELSE IF @Code IS NOT NULL
        EXEC broker._PutInError @Handle, @Code, @Refusal;
    ELSE IF @IsConnected = 0
    BEGIN
        DECLARE @Service nvarchar(256) = (SELECT TOP (1) s.Name FROM broker._Endpoints AS e WITH (NOLOCK)
                                          JOIN broker._ServiceRecords AS s ON s.ServiceId = e.ServiceId WHERE e.Handle = @Handle);
        SET @Priority = broker._PriorityOf(@ContractId, @FarServiceId, @Service);
        INSERT INTO broker._Endpoints (Handle, ConversationId, GroupId, IsInitiator, ServiceId, ContractId, Priority, State, NextSequence,
            BeganAt, ExpiresAt, FarHandle, FarService, FarServiceId, FarPriority)
        SELECT FarHandle, ConversationId, NEWID(), 0, @FarServiceId, ContractId, @Priority, 'CO', 0,
            SYSUTCDATETIME(), ExpiresAt, Handle, @Service, ServiceId, Priority
        FROM broker._Endpoints WITH (NOLOCK) WHERE Handle = @Handle;
        UPDATE broker._Endpoints SET FarServiceId = @FarServiceId, FarPriority = @Priority WHERE Handle = @Handle;
        IF @ExpiresAt IS NOT NULL INSERT INTO broker._Timers (Handle, IsLifetime, DueAt) VALUES (@FarHandle, 1, @ExpiresAt);
    END;
END;
