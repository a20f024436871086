-- T-SQL has no error that skips CATCH, so this takes a lock that broker._GetActivationState shows, and waits for the activator to cancel the request.
CREATE OR ALTER PROCEDURE broker._AbortRequest
    @ReaderId bigint
AS
BEGIN
    DECLARE @Resource nvarchar(255) = CONCAT(N'broker abort ', @ReaderId), @LockResult int = -1;
    -- The activator may be frozen, so the transaction's locks do not wait for it. Only INSERT ... EXEC refuses the rollback.
    BEGIN TRY
        IF @@TRANCOUNT > 0 ROLLBACK;
    END TRY
    BEGIN CATCH
    END CATCH;
    WHILE 1 = 1
    BEGIN
        IF @LockResult < 0 EXEC broker._GetApplicationLock @Resource, 'Session', 0, @LockResult OUTPUT;
        EXEC broker._Sleep 100;
    END;
END;
