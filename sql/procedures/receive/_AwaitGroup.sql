-- Waits for a group with messages, locks it and leases up to @Top of them from each of its dialogs.
-- @ReaderId is NULL if none came. It runs in the receiver's transaction, which must then release the lease.
CREATE OR ALTER PROCEDURE broker._AwaitGroup
    @QueueId     int,
    @Queue       nvarchar(1000),
    @Top         int OUTPUT,
    @Handle      uniqueidentifier,
    @GroupId     uniqueidentifier,
    @DialogsOnly bit,
    @TimeoutMs   int,
    @ReaderId    bigint OUTPUT
AS
BEGIN
    DECLARE @Deadline datetime2 = DATEADD(millisecond, COALESCE(@TimeoutMs, 0), SYSUTCDATETIME()), @PauseMs int = 5, @ClaimedCount int = 0, @MustStop bit = 0,
            @IsActivated bit = CASE WHEN CAST(SESSION_CONTEXT(N'broker.QueueId') AS int) = @QueueId THEN 1 ELSE 0 END, @Position bigint, @Id bigint, @Zero int = 0,
            @None int;
    EXEC broker._NextPosition @Position OUTPUT, @Id OUTPUT;
    SET @ReaderId = -@Id;
    IF @Handle IS NOT NULL SET @GroupId = (SELECT GroupId FROM broker._Endpoints WITH (NOLOCK) WHERE Handle = @Handle);

    WHILE 1 = 1
    BEGIN
        IF @IsActivated = 1
            EXEC broker._LeaseForActivation @QueueId, @Top OUTPUT, @Handle, @GroupId, @DialogsOnly, @TimeoutMs, @ReaderId OUTPUT, @ClaimedCount OUTPUT, @MustStop OUTPUT;
        ELSE
            EXEC broker._LeaseReceivable @QueueId, @Top, @Handle, @GroupId, @DialogsOnly, @ReaderId, @ClaimedCount OUTPUT;
        IF @ClaimedCount > 0 AND @DialogsOnly = 0 RETURN;
        IF @ClaimedCount > 0 BREAK;
        IF @MustStop = 1 OR (COALESCE(@TimeoutMs, 0) >= 0 AND SYSUTCDATETIME() >= @Deadline) BREAK;
        EXEC broker._Sleep @PauseMs;
        IF @PauseMs < 50 SET @PauseMs = @PauseMs + 5;
        EXEC broker._RequireReceivable @QueueId, @Queue;
        IF @Handle IS NOT NULL EXEC broker._RequireOnQueue @Handle, @QueueId;
    END;
    IF @ClaimedCount = 0 SET @ReaderId = NULL;
    IF @IsActivated = 0 RETURN;
    IF CAST(SESSION_CONTEXT(N'broker.IsAutocommit') AS int) = 1 EXEC sp_set_session_context N'broker.IsAutocommit', @None;

    -- An empty result excuses an activated procedure only if nothing was hidden from it: by a filter, or by asking
    -- for a group while one-way messages wait. Otherwise it would be started again and again, to no effect.
    IF @ClaimedCount = 0 AND CAST(SESSION_CONTEXT(N'broker.Received') AS int) IS NULL
        IF @MustStop = 1 OR (@GroupId IS NULL AND @Handle IS NULL AND (@DialogsOnly = 0 OR NOT EXISTS (
                SELECT 1 FROM broker._Messages WITH (NOLOCK) WHERE QueueId = @QueueId AND StorageState = 0 AND (PartitionKey = N'' OR PartitionKey >= N'k'))))
            EXEC sp_set_session_context N'broker.Received', @Zero;
END;
