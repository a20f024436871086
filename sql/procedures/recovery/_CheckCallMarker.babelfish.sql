-- Babelfish needs no marker table, since it shows whether the session that holds the call's lock is idle.
CREATE OR ALTER PROCEDURE broker._CheckCallMarker
    @ReaderId     bigint,
    @CallMarkerId int,
    @HasEnded     bit OUTPUT
AS
BEGIN
    DECLARE @Resource nvarchar(255) = CONCAT(N'broker call ', @ReaderId), @SessionId int;
    EXEC broker._FindLockHolder @Resource, @SessionId OUTPUT;
    SET @HasEnded = CASE WHEN EXISTS (SELECT 1 FROM pg_catalog.pg_stat_activity WHERE pid = @SessionId AND LEFT(CAST(state AS varchar(64)), 4) = 'idle')
                         THEN 1 ELSE 0 END;
END;
