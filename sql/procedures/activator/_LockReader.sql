-- Locks a reader's row until the transaction ends, and advances its fencing token. It waits for work that the server is still
-- running for the reader: a batch holds the row, and a call in the OWN mode holds an application lock.
CREATE OR ALTER PROCEDURE broker._LockReader
    @QueueId          int,
    @ReaderId         bigint,
    @FencingToken     bigint = NULL OUTPUT,
    @RunningMessageId bigint = NULL OUTPUT -- The message of a call whose outcome is not yet recorded.
AS
BEGIN
    DECLARE @Resource nvarchar(255) = CONCAT(N'broker call ', @ReaderId), @LockResult int, @IsLocked bit = 0;
    -- An abandoned session may keep the application lock of a call that has ended.
    IF EXISTS (SELECT 1 FROM broker._Readers WITH (NOLOCK) WHERE QueueId = @QueueId AND ReaderId = @ReaderId AND HasCallEnded = 1)
    BEGIN
        UPDATE broker._Readers WITH (UPDLOCK) SET FencingToken = FencingToken + 1, SessionId = @@SPID
        WHERE QueueId = @QueueId AND ReaderId = @ReaderId AND HasCallEnded = 1;
        SET @IsLocked = @@ROWCOUNT;
    END;
    IF @IsLocked = 0
    BEGIN
        EXEC broker._GetApplicationLock @Resource, 'Transaction', 1, @LockResult OUTPUT;
        IF @LockResult < 0
            EXEC broker._Throw 51021, N'Reader {1} is still running its procedure (lock result {2}).', @ReaderId, @LockResult;
        UPDATE broker._Readers WITH (UPDLOCK) SET FencingToken = FencingToken + 1, SessionId = @@SPID
        WHERE QueueId = @QueueId AND ReaderId = @ReaderId;
    END;
    SELECT @FencingToken = NULL, @RunningMessageId = NULL;
    SELECT @FencingToken = FencingToken, @RunningMessageId = RunningMessageId FROM broker._Readers WHERE QueueId = @QueueId AND ReaderId = @ReaderId;
END;
