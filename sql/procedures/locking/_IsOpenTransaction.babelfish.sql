-- Babelfish ignores READPAST. A row's xmax is the low 32 bits of the id of the transaction that last locked it, so the row is locked while that is open.
-- Open ids lie close above the snapshot's. A value far above it is a multixact id, which counts as no lock.
CREATE OR ALTER FUNCTION broker._IsOpenTransaction (@LowBits bigint)
RETURNS int
AS
BEGIN
    DECLARE @NextId bigint = pg_catalog.txid_snapshot_xmax(pg_catalog.txid_current_snapshot());
    DECLARE @Id bigint = @NextId + (@LowBits - @NextId % 4294967296 + 6442450944) % 4294967296 - 2147483648;
    IF @Id >= @NextId RETURN CASE WHEN @Id < @NextId + 1000000 THEN 1 ELSE 0 END;
    IF @Id < 3 RETURN 0;
    RETURN CASE WHEN CAST(pg_catalog.txid_status(@Id) AS varchar(20)) = 'in progress' THEN 1 ELSE 0 END;
END;
