-- Lets the activator call a queue's runner, and see whether its procedure has changed.
CREATE OR ALTER PROCEDURE broker._GrantRunner
    @Runner  nvarchar(100),
    @Handler nvarchar(600)
AS
BEGIN
    EXEC (N'GRANT EXECUTE ON ' + @Runner + N' TO broker_activator;');
    IF broker._IsSqlServer() = 0 RETURN;

    -- The analysis reads callees, triggers and security policies in any schema. To an activator that cannot see them, they mean the OWN mode.
    IF EXISTS (SELECT 1 FROM sys.database_permissions WHERE class = 0 AND type = 'VW' AND grantee_principal_id = DATABASE_PRINCIPAL_ID(N'broker_activator')) RETURN;
    IF HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), N'DATABASE', N'CONTROL') = 1
    BEGIN
        EXEC (N'GRANT VIEW DEFINITION TO broker_activator;');
        RETURN;
    END;

    -- A grant on the procedure itself would be lost whenever a deployment drops and creates it.
    DECLARE @Schema nvarchar(128) = PARSENAME(@Handler, 2);
    DECLARE @QuotedSchema nvarchar(300) = QUOTENAME(@Schema);
    IF HAS_PERMS_BY_NAME(@QuotedSchema, N'SCHEMA', N'CONTROL') = 1 AND NOT EXISTS (
        SELECT 1 FROM sys.database_permissions
        WHERE class = 3 AND major_id = SCHEMA_ID(@Schema) AND type = 'VW' AND grantee_principal_id = DATABASE_PRINCIPAL_ID(N'broker_activator'))
        EXEC (N'GRANT VIEW DEFINITION ON SCHEMA::' + @QuotedSchema + N' TO broker_activator;');
END;
