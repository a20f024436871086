-- Tells the activator how long ago a reader's procedure last received a message, which is NULL if it never has,
-- and whether it waits in broker._AbortRequest.
CREATE OR ALTER PROCEDURE broker._GetActivationState
    @QueueId          int,
    @ReaderId         bigint,
    @IdleMilliseconds bigint OUTPUT,
    @AwaitsCancel     bit OUTPUT
AS
BEGIN
    SET NOCOUNT, XACT_ABORT ON;
    DECLARE @Resource nvarchar(255) = CONCAT(N'broker abort ', @ReaderId), @LockResult int;
    BEGIN TRANSACTION;
    EXEC broker._GetApplicationLock @Resource, 'Transaction', 0, @LockResult OUTPUT;
    COMMIT;
    SET @AwaitsCancel = CASE WHEN @LockResult = -1 THEN 1 ELSE 0 END;
    SET @IdleMilliseconds = (SELECT DATEDIFF_BIG(millisecond, ReceivedAt, SYSUTCDATETIME())
                             FROM broker._Readers WITH (NOLOCK) WHERE QueueId = @QueueId AND ReaderId = @ReaderId);
END;
