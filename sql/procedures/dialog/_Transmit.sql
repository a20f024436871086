-- Delivers, in order, a dialog's messages that waited for its service. It needs a transaction.
CREATE OR ALTER PROCEDURE broker._Transmit
    @Handle uniqueidentifier
AS
BEGIN
    DECLARE @Waiting nvarchar(402) = CAST(@Handle AS nvarchar(36)), @MessageId bigint, @Position bigint = 0, @MessageTypeId int,
            @Body nvarchar(max), @BinaryBody varbinary(max), @QueueId int, @ServiceId int, @FarHandle uniqueidentifier, @Priority int,
            @Code int, @Refusal nvarchar(2000), @DueAt datetime2;
    UPDATE broker._Endpoints WITH (UPDLOCK) SET SessionId = @@SPID WHERE Handle = @Handle;
    WHILE 1 = 1
    BEGIN
        SELECT TOP (1) @MessageId = MessageId, @Position = Position, @MessageTypeId = MessageTypeId, @Body = Body, @BinaryBody = BinaryBody, @DueAt = DueAt
        FROM broker._Messages WITH (FORCESEEK, READCOMMITTED)
        WHERE QueueId = 0 AND StorageState = 2 AND PartitionKey = @Waiting AND Position > @Position
        ORDER BY Position;
        IF @@ROWCOUNT = 0 BREAK;

        -- An ended initiator hears of no refusal, so each of its messages is validated alone.
        EXEC broker._Route @Handle, @MessageTypeId, @Body, @BinaryBody, @QueueId OUTPUT, @ServiceId OUTPUT, @FarHandle OUTPUT,
            @Priority OUTPUT, @Code OUTPUT, @Refusal OUTPUT;
        IF @Code IS NOT NULL
            EXEC broker._Refuse @Handle, @MessageId, @Code, @Refusal;
        ELSE IF @QueueId IS NULL
            RETURN;
        ELSE
        BEGIN
            UPDATE m SET StorageState = 0, QueueId = @QueueId, ServiceId = @ServiceId, Handle = @FarHandle, PartitionKey = CAST(@FarHandle AS nvarchar(36))
            FROM broker._Messages AS m WITH (FORCESEEK) WHERE MessageId = @MessageId;
            INSERT INTO broker._PartitionWatermarks (QueueId, PartitionKey, LastPosition, DispatchOrder, Priority, Handle, DueAt)
            VALUES (@QueueId, CAST(@FarHandle AS nvarchar(36)), @Position, @Position, @Priority, @FarHandle, COALESCE(@DueAt, '19000101'));
        END;
    END;
    IF EXISTS (SELECT 1 FROM broker._Endpoints WITH (NOLOCK) WHERE Handle = @Handle AND State = 'DO') EXEC broker._End @Handle;
END;
