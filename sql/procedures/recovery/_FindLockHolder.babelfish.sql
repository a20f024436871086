-- pg_locks shows an advisory lock's 64-bit key as two unsigned halves.
CREATE OR ALTER PROCEDURE broker._FindLockHolder
    @Resource  nvarchar(255),
    @SessionId int OUTPUT
AS
BEGIN
    DECLARE @Key bigint = pg_catalog.hashtextextended(CAST(CONCAT(DB_NAME(), N' ', @Resource) AS text) COLLATE Latin1_General_BIN2, 0);
    SELECT @SessionId = pid FROM pg_catalog.pg_locks
    WHERE CAST(locktype AS varchar(64)) = 'advisory' AND CAST(granted AS int) = 1
      AND pg_catalog.int8shl(CAST(classid AS bigint), 32) + CAST(objid AS bigint) = @Key;
END;
