-- Takes every permission from the roles, since Babelfish drops no role that has one. Only PostgreSQL's catalog lists them.
CREATE OR ALTER PROCEDURE broker._RevokeOnBabelfish
AS
BEGIN
    DECLARE @Script nvarchar(max);
    SELECT @Script = STRING_AGG(CAST(CONCAT(N'REVOKE EXECUTE, SELECT, INSERT, UPDATE, DELETE, REFERENCES ON SCHEMA::', QUOTENAME(s.name),
                                            N' FROM ', r.RoleName, N';') AS nvarchar(max)), N' ')
    FROM sys.schemas AS s CROSS JOIN broker._Roles AS r
    WHERE s.name NOT IN (N'sys', N'INFORMATION_SCHEMA', N'guest') AND DATABASE_PRINCIPAL_ID(r.RoleName) IS NOT NULL;
    EXEC (@Script);

    EXEC sp_executesql N'
        SELECT @Script = STRING_AGG(CAST(CONCAT(N''REVOKE '', CAST(a.privilege_type AS nvarchar(20)), N'' ON '',
            QUOTENAME(SCHEMA_NAME(CAST(o.namespace_id AS int))), N''.'', QUOTENAME(o.name), N'' FROM '', r.RoleName, N'';'') AS nvarchar(max)), N'' '')
        FROM (SELECT CAST(relname AS nvarchar(128)) AS name, relnamespace AS namespace_id, relacl AS acl FROM pg_catalog.pg_class
              UNION ALL SELECT CAST(proname AS nvarchar(128)), pronamespace, proacl FROM pg_catalog.pg_proc) AS o
        CROSS APPLY pg_catalog.aclexplode(o.acl) AS a
        JOIN (SELECT DISTINCT RoleName, DATABASE_PRINCIPAL_ID(RoleName) AS RoleId FROM broker._Roles) AS r ON r.RoleId = CAST(a.grantee AS int);',
        N'@Script nvarchar(max) OUTPUT', @Script OUTPUT;
    IF @Script IS NOT NULL EXEC (@Script);
END;
