CREATE OR ALTER PROCEDURE broker._ReleaseSessionLock
    @Resource nvarchar(255)
AS
BEGIN
    DECLARE @Key bigint = pg_catalog.hashtextextended(CAST(CONCAT(DB_NAME(), N' ', @Resource) AS text) COLLATE Latin1_General_BIN2, 0);
    SET @Key = CAST(pg_catalog.pg_advisory_unlock(@Key) AS int);
END;
