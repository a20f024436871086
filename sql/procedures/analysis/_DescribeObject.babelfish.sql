-- Babelfish's catalog views read every object, and hide a trigger from those who only fire it.
CREATE OR ALTER PROCEDURE broker._DescribeObject
    @ObjectId   int,
    @ObjectType varchar(10) OUTPUT,
    @Schema     nvarchar(256) OUTPUT,
    @Name       nvarchar(600) OUTPUT,
    @Definition broker.LongText OUTPUT
AS
BEGIN
    SELECT @Schema = e.orig_name, @Name = COALESCE(CAST(f.orig_name AS nvarchar(600)), CAST(p.proname AS nvarchar(600))), @Definition = f.definition,
           @ObjectType = CASE WHEN p.prorettype = 2279 THEN 'TRIGGER' WHEN CAST(p.prokind AS char(1)) = 'p' THEN 'PROCEDURE' ELSE 'FUNCTION' END -- 2279 is the type trigger.
    FROM pg_catalog.pg_proc AS p
    JOIN pg_catalog.pg_namespace AS n ON n.oid = p.pronamespace
    LEFT JOIN sys.babelfish_namespace_ext AS e ON e.nspname = n.nspname
    LEFT JOIN sys.babelfish_function_ext AS f ON f.nspname = n.nspname AND f.funcname = p.proname
    WHERE p.oid = @ObjectId;
    IF @@ROWCOUNT > 0 RETURN;

    DECLARE @TableId int = @ObjectId, @Column nvarchar(200) = N'';
    -- PostgreSQL prints three of the built-in functions under other names.
    SELECT @TableId = CAST(d.adrelid AS int), @Column = N'.' + CAST(a.attname AS nvarchar(128)),
           @Definition = REPLACE(REPLACE(REPLACE(REPLACE(CAST(pg_catalog.pg_get_expr(d.adbin, d.adrelid) AS nvarchar(max)), N'sys.', N''),
                                 N'"system_user"()', N'SYSTEM_USER'), N'user_name_sysname()', N'CURRENT_USER'), N'spid()', N'@@SPID')
    FROM pg_catalog.pg_attrdef AS d JOIN pg_catalog.pg_attribute AS a ON a.attrelid = d.adrelid AND a.attnum = d.adnum WHERE d.oid = @ObjectId;
    SELECT @Schema = e.orig_name, @Name = CAST(c.relname AS nvarchar(128)) + @Column,
           @ObjectType = CASE WHEN @TableId <> @ObjectId THEN 'DEFAULT' WHEN CAST(c.relkind AS char(1)) = 'v' THEN 'VIEW'
                              WHEN CAST(c.relkind AS char(1)) IN ('r', 'p') THEN 'TABLE' ELSE 'OTHER' END
    FROM pg_catalog.pg_class AS c
    JOIN pg_catalog.pg_namespace AS n ON n.oid = c.relnamespace
    LEFT JOIN sys.babelfish_namespace_ext AS e ON e.nspname = n.nspname
    WHERE c.oid = @TableId;
    IF @ObjectType = 'VIEW'
        SET @Definition = (SELECT definition FROM sys.babelfish_view_def WHERE dbid = DB_ID() AND schema_name = @Schema AND object_name = @Name);
END;
