-- Only Babelfish's variant is called: here READPAST skips locked rows.
CREATE OR ALTER FUNCTION broker._IsOpenTransaction (@LowBits bigint)
RETURNS int
AS
BEGIN
    RETURN 0;
END;
