-- Takes an exclusive application lock. @Result is that of sp_getapplock: negative if the lock was not granted.
CREATE OR ALTER PROCEDURE broker._GetApplicationLock
    @Resource nvarchar(255),
    @Owner    varchar(11), -- Transaction or Session.
    @Wait     bit,
    @Result   int OUTPUT
AS
BEGIN
    DECLARE @Timeout int = CASE WHEN @Wait = 1 THEN @@LOCK_TIMEOUT ELSE 0 END;
    EXEC @Result = sp_getapplock @Resource = @Resource, @LockMode = 'Exclusive', @LockOwner = @Owner, @LockTimeout = @Timeout;
END;
