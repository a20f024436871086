-- The first statement of a Go handler's transaction. The application lock lets broker._ReleaseAbandonedLocks find its session.
CREATE OR ALTER PROCEDURE broker._BeginGoBatch
    @QueueId      int,
    @ReaderId     bigint,
    @FencingToken bigint
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Resource nvarchar(255) = CONCAT(N'broker call ', @ReaderId), @LockResult int;
    EXEC broker._GetApplicationLock @Resource, 'Transaction', 1, @LockResult OUTPUT;
    EXEC broker._BeginBatch @QueueId, @ReaderId, @FencingToken;
END;
