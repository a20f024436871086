-- Creates the roles that are missing, and gives them their permissions. Members and users' own grants are kept.
CREATE OR ALTER PROCEDURE broker._CreateRoles
AS
BEGIN
    -- The members of someone else's role must not gain access. Ours are known by how they nest.
    DECLARE @Existing nvarchar(128) = (SELECT MIN(RoleName) FROM broker._Roles WHERE DATABASE_PRINCIPAL_ID(RoleName) IS NOT NULL);
    IF @Existing IS NOT NULL AND COALESCE(IS_ROLEMEMBER(N'broker_reader', N'broker_activator'), 0) + COALESCE(IS_ROLEMEMBER(N'broker_reader', N'broker_admin'), 0) = 0
        EXEC broker._Throw 51015, N'This database has a user or role named {1} that is not Tablebroker''s. Rename it first. Nothing was changed.', @Existing;

    -- A user who owned the roles could not be dropped. Babelfish cannot name an owner.
    DECLARE @Owner nvarchar(30) = CASE WHEN broker._IsBabelfish() = 1 THEN N';' ELSE N' AUTHORIZATION dbo;' END;
    DECLARE @Script nvarchar(max) = CONCAT(
        (SELECT STRING_AGG(CAST(N'CREATE ROLE ' + RoleName + @Owner AS nvarchar(max)), N' ') FROM broker._Roles WHERE DATABASE_PRINCIPAL_ID(RoleName) IS NULL), N'
        ALTER ROLE broker_sender ADD MEMBER broker_activator;
        ALTER ROLE broker_reader ADD MEMBER broker_activator;
        ALTER ROLE broker_operator ADD MEMBER broker_activator;
        ALTER ROLE broker_sender ADD MEMBER broker_admin;
        ALTER ROLE broker_reader ADD MEMBER broker_admin;
        ALTER ROLE broker_operator ADD MEMBER broker_admin;');
    EXEC (@Script);

    SELECT @Script = STRING_AGG(CAST(CONCAT(N'GRANT ', CASE WHEN o.type IN ('P', 'FN') THEN N'EXECUTE' ELSE N'SELECT' END,
                                            N' ON broker.', g.ObjectName, N' TO ', g.RoleName, N';') AS nvarchar(max)), N' ')
    FROM broker._RoleGrants AS g
    JOIN sys.objects AS o ON o.name = g.ObjectName COLLATE DATABASE_DEFAULT
    WHERE o.schema_id = SCHEMA_ID(N'broker');
    EXEC (@Script);

    IF broker._IsBabelfish() = 1
        EXEC broker._GrantInternals;
    ELSE
        -- Declaring a queue writes procedures and views, and reads the text of the user's. Flush is for whoever may call a wrapper.
        EXEC (N'GRANT EXECUTE ON broker.Flush TO public;
            GRANT EXECUTE ON TYPE::broker.MessageList TO broker_sender;
            GRANT EXECUTE ON TYPE::broker.MessageBatch TO broker_activator;
            GRANT CONTROL ON SCHEMA::broker TO broker_admin;
            GRANT CREATE PROCEDURE, CREATE VIEW, VIEW DEFINITION TO broker_admin;
            GRANT ALTER ON ROLE::broker_sender TO broker_admin;
            GRANT ALTER ON ROLE::broker_reader TO broker_admin;');
END;
