-- Releases a session-owned lock of broker._GetApplicationLock, if this session holds it.
CREATE OR ALTER PROCEDURE broker._ReleaseSessionLock
    @Resource nvarchar(255)
AS
BEGIN
    IF APPLOCK_MODE(N'public', @Resource, 'Session') <> N'NoLock' EXEC sp_releaseapplock @Resource = @Resource, @LockOwner = 'Session';
END;
