-- Finds the session that holds a lock of broker._GetApplicationLock, if this login can see it. @Resource has at most 32 characters.
CREATE OR ALTER PROCEDURE broker._FindLockHolder
    @Resource  nvarchar(255),
    @SessionId int OUTPUT
AS
BEGIN
    -- sys.dm_tran_locks raises an error for a login that cannot see other sessions.
    IF EXISTS (SELECT 1 FROM broker._OtherSessions)
        SELECT @SessionId = request_session_id FROM sys.dm_tran_locks
        WHERE resource_type = N'APPLICATION' AND resource_database_id = DB_ID() AND request_status = N'GRANT'
          AND CHARINDEX(CONCAT(N'[', @Resource, N']'), resource_description) > 0;
END;
