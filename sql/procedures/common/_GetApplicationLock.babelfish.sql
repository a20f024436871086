-- Babelfish 4.3 can crash when sp_getapplock is refused, so this takes the PostgreSQL advisory lock directly.
CREATE OR ALTER PROCEDURE broker._GetApplicationLock
    @Resource nvarchar(255),
    @Owner    varchar(11), -- Transaction or Session.
    @Wait     bit,
    @Result   int OUTPUT
AS
BEGIN
    DECLARE @Key bigint = pg_catalog.hashtextextended(CAST(CONCAT(DB_NAME(), N' ', @Resource) AS text) COLLATE Latin1_General_BIN2, 0);
    IF @Wait = 0 AND @Owner = 'Transaction' SET @Result = CAST(pg_catalog.pg_try_advisory_xact_lock(@Key) AS int) - 1;
    ELSE IF @Wait = 0 SET @Result = CAST(pg_catalog.pg_try_advisory_lock(@Key) AS int) - 1;
    ELSE IF @Owner = 'Transaction' SET @Result = CASE WHEN pg_catalog.pg_advisory_xact_lock(@Key) IS NULL THEN -1 ELSE 0 END;
    ELSE SET @Result = CASE WHEN pg_catalog.pg_advisory_lock(@Key) IS NULL THEN -1 ELSE 0 END;
END;
