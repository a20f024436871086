package install

import "github.com/tablebroker/tablebroker/internal/tsql"

// Dropping a module loses its grants, so on Babelfish they are noted first and given again.

// babelfishGrants reads PostgreSQL's catalog, because sys.database_permissions has no rows there.
const babelfishGrants = `SELECT CONCAT(N'broker.', QUOTENAME(o.name)) AS ObjectName, o.is_view AS IsView,
        CONCAT(N'GRANT ', CAST(a.privilege_type AS nvarchar(20)), N' ON broker.', QUOTENAME(o.name), N' TO ',
            CASE WHEN CAST(a.grantee AS int) = 0 THEN N'public' ELSE QUOTENAME(USER_NAME(CAST(a.grantee AS int))) END,
            CASE WHEN CAST(a.is_grantable AS int) = 1 THEN N' WITH GRANT OPTION' END) AS Statement
    FROM (SELECT CAST(relname AS nvarchar(128)) AS name, relnamespace AS namespace_id, relacl AS acl, 1 AS is_view
        FROM pg_catalog.pg_class WHERE relkind = 'v'
        UNION ALL SELECT CAST(proname AS nvarchar(128)), pronamespace, proacl, 0 FROM pg_catalog.pg_proc) AS o
    CROSS APPLY pg_catalog.aclexplode(o.acl) AS a
    WHERE CAST(o.namespace_id AS int) = SCHEMA_ID(N'broker') AND a.grantee <> a.grantor`

var (
	saveGrantsSQL = "CREATE TABLE #Grants (ObjectName nvarchar(300) NOT NULL, IsView int NOT NULL, Statement nvarchar(1000) NOT NULL);\n" +
		onlyOnBabelfish("INSERT INTO #Grants (ObjectName, IsView, Statement) "+babelfishGrants)

	// What a module still has, as from a grant on the schema, must not become a grant of its own.
	restoreGrantsSQL = onlyOnBabelfish(`DECLARE @Grants nvarchar(max) = (SELECT STRING_AGG(CAST(Statement AS nvarchar(max)), N'; ')
    FROM #Grants WHERE OBJECT_ID(ObjectName) IS NOT NULL AND IsView = CASE WHEN OBJECT_ID(ObjectName, N'V') IS NULL THEN 0 ELSE 1 END
        AND Statement NOT IN (SELECT Statement FROM (`+babelfishGrants+`) AS kept));
    IF @Grants IS NOT NULL EXEC (@Grants);`) + "DROP TABLE #Grants;\n"
)

func onlyOnBabelfish(batch string) string {
	return "IF " + onBabelfish + "\n    EXEC (" + tsql.QuoteString(batch) + ");\n"
}
