-- Throws if another transaction has changed the endpoints or the deduplication key since the caller's snapshot began.
-- Writing such a row raises a serialization error that skips CATCH. xmax is the low 32 bits of the changing transaction's id.
CREATE OR ALTER PROCEDURE broker._RequireCurrentRows
    @Handle              uniqueidentifier = NULL,
    @IncludesFarEndpoint bit = 0,
    @QueueId             int = NULL,
    @DeduplicationKey    nvarchar(402) = NULL
AS
BEGIN
    DECLARE @NextId bigint = pg_catalog.txid_snapshot_xmax(pg_catalog.txid_current_snapshot()),
            @FarHandle uniqueidentifier = (SELECT FarHandle FROM broker._Endpoints WHERE Handle = @Handle AND @IncludesFarEndpoint = 1);
    IF EXISTS (
        SELECT 1
        FROM (SELECT CAST(CAST(xmin AS text) AS bigint) AS CreatedBy, CAST(CAST(xmax AS text) AS bigint) AS ChangedBy
              FROM broker._Endpoints WHERE Handle IN (@Handle, @FarHandle)
              UNION ALL
              SELECT CAST(CAST(xmin AS text) AS bigint), CAST(CAST(xmax AS text) AS bigint)
              FROM broker._DeduplicationKeys WHERE QueueId = @QueueId AND DeduplicationKey = @DeduplicationKey) AS Versions
        WHERE CASE WHEN ChangedBy NOT IN (0, CreatedBy)
                   THEN CAST(pg_catalog.txid_status(@NextId + (ChangedBy - @NextId % 4294967296 + 6442450944) % 4294967296 - 2147483648) AS varchar(20))
              END IN ('committed', 'in progress'))
        THROW 51021, N'Another transaction changed this dialog or deduplication key after the caller''s snapshot began, and Babelfish cannot read past a snapshot. Run the transaction again, or run it under READ COMMITTED.', 1;
END;
