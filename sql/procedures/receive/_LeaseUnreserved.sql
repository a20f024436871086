-- Leases a group whose first message no other reader has reserved. That reader has rolled the message back, and needs its group
-- to record the attempt. So if there is no other group, @MustStop asks the caller to end the transaction that has locked it.
CREATE OR ALTER PROCEDURE broker._LeaseUnreserved
    @QueueId      int,
    @Top          int,
    @Handle       uniqueidentifier,
    @GroupId      uniqueidentifier,
    @DialogsOnly  bit,
    @LeaseId      bigint OUTPUT,
    @ClaimedCount int OUTPUT,
    @MustStop     bit OUTPUT,
    @IsIsolated   int OUTPUT,
    @HasContext   int OUTPUT
AS
BEGIN
    DECLARE @MessageId bigint, @Resource nvarchar(255), @LockResult int, @SkippedLeaseId bigint = @LeaseId, @Position bigint, @Id bigint;
    EXEC broker._LeaseReceivable @QueueId, @Top, @Handle, @GroupId, @DialogsOnly, @LeaseId, @ClaimedCount OUTPUT;
    IF @ClaimedCount = 0 RETURN;
    SELECT TOP (1) @MessageId = MessageId FROM broker._LeasedMessages WHERE ReaderId = @LeaseId ORDER BY Priority DESC, DispatchOrder, PartitionKey, Position;
    SET @Resource = CONCAT(N'broker message ', @MessageId);
    EXEC broker._GetApplicationLock @Resource, 'Session', 0, @LockResult OUTPUT;
    IF @LockResult >= 0
    BEGIN
        EXEC broker._ReleaseSessionLock @Resource;
        SELECT @IsIsolated = MAX(CASE WHEN BatchLimit = 1 THEN 1 ELSE 0 END), @HasContext = MAX(CASE WHEN Context IS NULL THEN 0 ELSE 1 END)
        FROM broker._LeasedMessages WHERE ReaderId = @LeaseId;
        RETURN;
    END;

    -- The lease stays during the next search, which therefore passes its group.
    SET @ClaimedCount = 0;
    IF @Handle IS NULL AND @GroupId IS NULL AND @@NESTLEVEL < 20
    BEGIN
        EXEC broker._NextPosition @Position OUTPUT, @Id OUTPUT;
        SET @LeaseId = -@Id;
        EXEC broker._LeaseUnreserved @QueueId, @Top, NULL, NULL, @DialogsOnly, @LeaseId OUTPUT, @ClaimedCount OUTPUT, @MustStop OUTPUT,
            @IsIsolated OUTPUT, @HasContext OUTPUT;
    END;
    EXEC broker._ReleaseLeases @SkippedLeaseId;
    SET @MustStop = CASE WHEN @ClaimedCount = 0 THEN 1 ELSE 0 END;
END;
