-- Ends an endpoint, in the caller's transaction. If it cannot be locked, the end is recorded as pending, for broker._CompletePendingEnds.
-- @Caller BROKER never waits for a lock. USER waits unless its session is a reader's. DROP always waits, and its end is never pending.
CREATE OR ALTER PROCEDURE broker._End
    @Handle      uniqueidentifier,
    @Code        int = NULL,
    @Description nvarchar(max) = NULL,
    @WithCleanup bit = 0,
    @Caller      varchar(10) = 'BROKER'
AS
BEGIN
    SET ROWCOUNT 0;
    DECLARE @PartitionKey nvarchar(402) = CAST(@Handle AS nvarchar(36)), @FarHandle uniqueidentifier, @State char(2), @IsConnected bit, @Sequence bigint,
            @QueueId int, @HistoryDays int, @MessageId bigint, @Position bigint = 0, @IsLocked bit, @IsHandler bit;
    EXEC broker._LockDialog @Handle, @Caller, @IsLocked OUTPUT, @IsHandler OUTPUT;
    SELECT TOP (1) @State = e.State, @Sequence = e.NextSequence, @FarHandle = e.FarHandle, @IsConnected = CASE WHEN e.FarServiceId IS NULL THEN 0 ELSE 1 END,
           @QueueId = s.QueueId, @HistoryDays = (SELECT q.HistoryDays FROM broker._Queues AS q WITH (NOLOCK) WHERE q.QueueId = s.QueueId)
    FROM broker._EndpointStates AS e
    JOIN broker._ServiceRecords AS s ON s.ServiceId = e.ServiceId
    WHERE e.Handle = @Handle;
    IF @State IS NULL RETURN;

    -- The rest of the handler's batch must not reach it, even if the end is pending.
    IF @IsLocked = 1 OR @IsHandler = 1
    BEGIN
        DELETE t FROM broker._UnlockedWatermarks AS t WITH (FORCESEEK) WHERE t.QueueId = @QueueId AND t.PartitionKey = @PartitionKey;
        IF EXISTS (SELECT 1 FROM broker._Messages WITH (FORCESEEK, NOLOCK) WHERE QueueId = @QueueId AND StorageState IN (0, 3, 4) AND PartitionKey = @PartitionKey)
            EXEC broker._ClearPartition @QueueId, @PartitionKey, @HistoryDays;
    END;
    IF @IsLocked = 0
    BEGIN
        INSERT INTO broker._PendingEnds (Handle, Code, Description, WithCleanup, RequestedAt)
        VALUES (@Handle, @Code, @Description, COALESCE(@WithCleanup, 0), SYSUTCDATETIME());
        RETURN;
    END;

    DELETE m FROM broker._Timers AS m WITH (FORCESEEK, READPAST, READCOMMITTEDLOCK) WHERE m.Handle = @Handle;
    IF @IsConnected = 1 UPDATE broker._Endpoints WITH (UPDLOCK) SET IsFarEndpointDeleted = 1 WHERE Handle = @FarHandle;
    IF @State IN ('CO', 'DO') AND COALESCE(@WithCleanup, 0) = 0 AND @IsConnected = 1
    BEGIN
        IF @Code IS NOT NULL
            EXEC broker._PutInError @FarHandle, @Code, @Description;
        ELSE
        BEGIN
            UPDATE broker._Endpoints SET State = 'DI' WHERE Handle = @FarHandle AND State = 'CO';
            IF @@ROWCOUNT = 1 EXEC broker._Notify @FarHandle, 2, @Sequence;
        END;
    END;

    WHILE @IsConnected = 0
    BEGIN
        SELECT TOP (1) @MessageId = MessageId, @Position = Position FROM broker._Messages WITH (FORCESEEK, READCOMMITTED)
        WHERE QueueId = 0 AND StorageState = 2 AND PartitionKey = @PartitionKey AND Position > @Position ORDER BY Position;
        IF @@ROWCOUNT = 0 BREAK;
        IF @State = 'CO' AND @Code IS NULL AND COALESCE(@WithCleanup, 0) = 0
        BEGIN
            -- broker._Transmit completes the end once the service exists.
            UPDATE broker._Endpoints SET State = 'DO' WHERE Handle = @Handle;
            RETURN;
        END;
        EXEC broker._Refuse @Handle, @MessageId, 51107,
            N'The conversation ended while this message waited for its service. Declare the service, then call broker.RetryErrored.';
    END;
    DELETE FROM broker._Endpoints WHERE Handle = @Handle;
END;
