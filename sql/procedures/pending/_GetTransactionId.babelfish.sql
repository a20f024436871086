CREATE OR ALTER FUNCTION broker._GetTransactionId ()
RETURNS bigint
AS
BEGIN
    RETURN pg_catalog.txid_current();
END;
