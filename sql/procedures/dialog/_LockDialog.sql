-- Locks what an end changes. @IsLocked is 1 if the caller has both endpoints and no other reader can have this side's messages.
-- @IsHandler is 1 if this session's reader has leased them. broker._End describes @Caller.
CREATE OR ALTER PROCEDURE broker._LockDialog
    @Handle    uniqueidentifier,
    @Caller    varchar(10),
    @IsLocked  bit OUTPUT,
    @IsHandler bit OUTPUT
AS
BEGIN
    DECLARE @PartitionKey nvarchar(402) = CAST(@Handle AS nvarchar(36)), @FarHandle uniqueidentifier, @IsInitiator bit, @QueueId int,
            @GroupKey nvarchar(402), @HasTimer int, @LeaseSessionId int, @Wait bit, @LockedCount int;
    SELECT @FarHandle = e.FarHandle, @IsInitiator = e.IsInitiator, @GroupKey = CAST(e.GroupId AS nvarchar(36)),
           @QueueId = (SELECT TOP (1) s.QueueId FROM broker._ServiceRecords AS s WHERE s.ServiceId = e.ServiceId),
           @HasTimer = (SELECT TOP (1) 1 FROM broker._Timers AS t WITH (NOLOCK) WHERE t.Handle = @Handle),
           @LeaseSessionId = (SELECT TOP (1) l.SessionId FROM broker._ReaderLeases AS l WHERE l.PartitionKey = @PartitionKey),
           -- A reader's session must not wait: it holds a slot, and perhaps a batch.
           @Wait = CASE WHEN @Caller = 'DROP' THEN 1
                        WHEN @Caller = 'BROKER' OR SESSION_CONTEXT(N'broker.QueueId') IS NOT NULL THEN 0
                        WHEN EXISTS (SELECT 1 FROM broker._Readers AS r WITH (NOLOCK) WHERE r.SessionId = @@SPID) THEN 0 ELSE 1 END
    FROM broker._Endpoints AS e WITH (NOLOCK) WHERE e.Handle = @Handle;
    SELECT @IsHandler = CASE WHEN @LeaseSessionId = @@SPID THEN 1 ELSE 0 END,
           @IsLocked = CASE WHEN @LeaseSessionId <> @@SPID AND @Caller <> 'DROP' THEN 0 ELSE 1 END;
    -- The far side's handler may be about to reply, and must not wait for a user's transaction that stays open.
    IF @Wait = 1 AND @Caller = 'USER' AND @@TRANCOUNT > 1
        IF EXISTS (SELECT 1 FROM broker._ReaderLeases WHERE PartitionKey = CAST(@FarHandle AS nvarchar(402))) SET @IsLocked = 0;
    IF @IsLocked = 0 OR @Wait IS NULL RETURN;

    -- The group's lock keeps receives and timers out. A lease does that for receives too.
    IF @Caller <> 'DROP' AND (@IsHandler = 0 OR @HasTimer = 1) EXEC broker._LockGroup @QueueId, @GroupKey, @Wait, @IsLocked OUTPUT;
    IF @IsLocked = 0 RETURN;
    IF @Wait = 1
    BEGIN
        -- The initiator's row is locked first.
        UPDATE broker._Endpoints WITH (UPDLOCK) SET SessionId = @@SPID WHERE Handle = CASE WHEN @IsInitiator = 0 THEN @FarHandle ELSE @Handle END;
        UPDATE broker._Endpoints WITH (UPDLOCK) SET SessionId = @@SPID WHERE Handle = CASE WHEN @IsInitiator = 0 THEN @Handle ELSE @FarHandle END;
    END
    ELSE
    BEGIN
        UPDATE broker._UnlockedEndpoints SET SessionId = @@SPID WHERE Handle IN (@Handle, @FarHandle);
        SET @LockedCount = @@ROWCOUNT;
        IF @LockedCount < 2
            IF @LockedCount < (SELECT COUNT(*) FROM broker._Endpoints WITH (NOLOCK) WHERE Handle IN (@Handle, @FarHandle)) SET @IsLocked = 0;
    END;
    IF @IsLocked = 0 OR @IsHandler = 1 OR @Caller = 'DROP' RETURN;

    -- Later claims skip the locked endpoints. One that is in progress has not yet committed its leases, so it is tested first.
    IF EXISTS (SELECT 1 FROM broker._Messages WITH (FORCESEEK, NOLOCK) WHERE QueueId = @QueueId AND StorageState = 0 AND PartitionKey = @PartitionKey)
       AND NOT EXISTS (SELECT 1 FROM broker._UnlockedQueueLocks WHERE QueueId = @QueueId AND LockKind = 'CLAIM')
        SET @IsLocked = 0;
    ELSE IF EXISTS (SELECT 1 FROM broker._ReaderLeases WHERE PartitionKey = @PartitionKey AND SessionId <> @@SPID)
        SET @IsLocked = 0;
END;
