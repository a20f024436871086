-- Babelfish lets a sequence overwrite @@IDENTITY, but only in the T-SQL dialect. The two terms that switch the dialect add up to zero.
CREATE OR ALTER PROCEDURE broker._NextMessageId
    @MessageId bigint OUTPUT
AS
BEGIN
    SET @MessageId = pg_catalog.length(pg_catalog.set_config('babelfishpg_tsql.sql_dialect', 'postgres', false))
        + NEXT VALUE FOR broker._MessageIds
        - 2 * pg_catalog.length(pg_catalog.set_config('babelfishpg_tsql.sql_dialect', 'tsql', false));
END;
