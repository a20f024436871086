-- Releases the lock of broker._BeginCall, if this session holds it.
CREATE OR ALTER PROCEDURE broker._EndCall
    @ReaderId bigint
AS
BEGIN
    DECLARE @Resource nvarchar(255) = CONCAT(N'broker call ', @ReaderId);
    EXEC broker._ReleaseSessionLock @Resource;
END;
