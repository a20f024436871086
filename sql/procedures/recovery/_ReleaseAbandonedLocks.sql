-- For a reader whose connection or activator is lost, while the server still keeps its session: lets broker._LockReader pass
-- a call that has ended, and kills the session if it is idle and this login may. A running batch or call is left alone.
CREATE OR ALTER PROCEDURE broker._ReleaseAbandonedLocks
    @QueueId  int,
    @ReaderId bigint
AS
BEGIN
    SET NOCOUNT ON;
    SET LOCK_TIMEOUT 1000;
    DECLARE @Resource nvarchar(255) = CONCAT(N'broker call ', @ReaderId), @SessionId int;
    EXEC broker._DetectEndedCall @QueueId, @ReaderId;
    -- Babelfish lets only sysadmin run KILL, and its refusal skips CATCH.
    IF broker._IsBabelfish() = 1 AND IS_SRVROLEMEMBER(N'sysadmin') = 0 RETURN;
    EXEC broker._FindLockHolder @Resource, @SessionId OUTPUT;
    IF NOT EXISTS (SELECT 1 FROM broker._OtherSessions WHERE SessionId = @SessionId AND IsWaitingForClient = 1) RETURN;

    DECLARE @Statement nvarchar(30) = CONCAT(N'KILL ', @SessionId);
    BEGIN TRY
        EXEC (@Statement);
    END TRY
    BEGIN CATCH
        -- 6102: the login may not run KILL, which leaves the finding ABANDONED_READER. 6106: the session has ended.
        IF ERROR_NUMBER() NOT IN (6102, 6106) THROW;
    END CATCH;
END;
