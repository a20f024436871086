-- Takes a session lock on the message that an activated procedure has received, in place of the previous one. After a rollback
-- it keeps other readers from the message until the attempt is recorded. With no @MessageId it only releases the previous lock.
CREATE OR ALTER PROCEDURE broker._ReserveMessage
    @QueueId           int = NULL,
    @MessageId         bigint = NULL,
    @UnorderedPosition bigint = NULL
AS
BEGIN
    DECLARE @Resource nvarchar(255) = CAST(SESSION_CONTEXT(N'broker.Reservation') AS nvarchar(255)), @LockResult int;
    IF @Resource IS NULL AND @MessageId IS NULL RETURN;
    IF @Resource IS NOT NULL EXEC broker._ReleaseSessionLock @Resource;
    -- An unordered message is a group by itself. A lock on any other group would outlast the commit, and delay its next message.
    SET @Resource = CASE WHEN @UnorderedPosition IS NOT NULL THEN CONCAT(N'broker ', @QueueId, N' p', @UnorderedPosition)
                         WHEN @MessageId IS NOT NULL THEN CONCAT(N'broker message ', @MessageId) END;
    IF @Resource IS NOT NULL EXEC broker._GetApplicationLock @Resource, 'Session', 0, @LockResult OUTPUT;
    EXEC sp_set_session_context N'broker.Reservation', @Resource;
END;
