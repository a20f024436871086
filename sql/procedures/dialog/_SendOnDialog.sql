-- Numbers and stores a message under its side's lock. It reports a state that forbids sending instead of
-- throwing, because an error raised in here would doom the caller's transaction.
CREATE OR ALTER PROCEDURE broker._SendOnDialog
    @Handle            uniqueidentifier,
    @MessageTypeId     int,
    @Body              nvarchar(max),
    @BinaryBody        varbinary(max),
    @DelaySeconds      int,
    @TimeToLiveSeconds int,
    @Context           nvarchar(max),
    @TraceParent       varchar(200),
    @FarQueueId        int,
    @DeduplicationKey  nvarchar(400),
    @MessageId         bigint OUTPUT,
    @State             char(2) OUTPUT
AS
BEGIN
    SET XACT_ABORT ON; -- A client's timeout must not leave this transaction open.
    DECLARE @Sequence bigint, @ContractId int, @ServiceId int, @RetainingQueueId int, @FarServiceId int, @IsRepeat bit = 0, @QueueId int, @StorageState int,
            @PartitionKey nvarchar(402), @FarHandle uniqueidentifier, @Priority int, @Code int, @Refusal nvarchar(2000);
    SELECT @MessageId = NULL, @State = NULL, @FarQueueId = COALESCE(@FarQueueId, 0);

    BEGIN TRANSACTION;
    UPDATE broker._Endpoints WITH (UPDLOCK) SET NextSequence = NextSequence + 1, State = CASE WHEN State = 'SO' THEN 'CO' ELSE State END, SessionId = @@SPID
    WHERE Handle = @Handle;
    -- A pending end of the far side counts as soon as it is committed.
    SELECT @State = COALESCE((SELECT TOP (1) CASE WHEN p.Code IS NULL THEN 'DI' ELSE 'ER' END FROM broker._PendingEnds AS p WITH (READPAST, READCOMMITTEDLOCK)
                              WHERE p.Handle = e.FarHandle AND p.WithCleanup = 0 AND e.State = 'CO'), e.State),
           @Sequence = e.NextSequence - 1, @ContractId = e.ContractId, @ServiceId = e.ServiceId, @FarServiceId = e.FarServiceId,
           @RetainingQueueId = CASE WHEN q.IsRetentionOn = 1 THEN q.QueueId END
    FROM broker._EndpointStates AS e
    JOIN broker._Services AS s WITH (READCOMMITTED) ON s.ServiceId = e.ServiceId
    JOIN broker._Queues AS q WITH (READCOMMITTED) ON q.QueueId = s.QueueId
    WHERE e.Handle = @Handle;
    IF @State = 'CO' AND @DeduplicationKey IS NOT NULL
    BEGIN
        -- Until the far service exists, a key counts only within its dialog.
        DECLARE @Receiver nvarchar(36) = (
            SELECT COALESCE(CAST(s.ServiceId AS nvarchar(36)), CAST(e.Handle AS nvarchar(36)))
            FROM broker._Endpoints AS e LEFT JOIN broker._Services AS s WITH (READCOMMITTED) ON s.Name = e.FarService WHERE e.Handle = @Handle);
        EXEC broker._Deduplicate @FarQueueId, @Receiver, @DeduplicationKey, @IsRepeat OUTPUT;
    END;
    IF COALESCE(@State, '') <> 'CO' OR @IsRepeat = 1
    BEGIN
        UPDATE broker._Endpoints SET NextSequence = NextSequence - 1 WHERE Handle = @Handle;
        COMMIT;
        RETURN;
    END;

    IF @FarServiceId IS NULL AND @Sequence > 0 AND @FarQueueId <> 0 EXEC broker._Transmit @Handle;
    IF @FarServiceId IS NOT NULL OR @FarQueueId <> 0
        EXEC broker._Route @Handle, @MessageTypeId, @Body, @BinaryBody, @QueueId OUTPUT, @FarServiceId OUTPUT, @FarHandle OUTPUT,
            @Priority OUTPUT, @Code OUTPUT, @Refusal OUTPUT;
    IF @QueueId IS NULL OR @Code IS NOT NULL SELECT @StorageState = 2, @FarQueueId = 0, @FarHandle = @Handle;
    ELSE SELECT @StorageState = 0, @FarQueueId = @QueueId;
    SET @PartitionKey = CAST(@FarHandle AS nvarchar(36));
    EXEC broker._InsertMessage @FarQueueId, @PartitionKey, @MessageId OUTPUT, @Body, NULL, @BinaryBody, @MessageTypeId, @FarServiceId, @ContractId, @FarHandle,
        @Sequence, @Priority, @StorageState, @DelaySeconds, @TimeToLiveSeconds, @Context, @TraceParent;
    IF @Code IS NOT NULL EXEC broker._Refuse @Handle, @MessageId, @Code, @Refusal;

    IF @RetainingQueueId IS NOT NULL
    BEGIN
        SET @PartitionKey = CAST(@Handle AS nvarchar(36));
        EXEC broker._InsertMessage @RetainingQueueId, @PartitionKey, NULL, @Body, NULL, @BinaryBody, @MessageTypeId, @ServiceId, @ContractId, @Handle, @Sequence, @StorageState = 4;
    END;
    COMMIT;
END;
