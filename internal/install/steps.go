package install

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tablebroker/tablebroker/internal/migration"
	"github.com/tablebroker/tablebroker/internal/tsql"
)

// The steps here are sent one by one over a connection, but share a batch in a
// script, so no two may declare the same variable.

const versionTable migration.Table = "broker._SchemaVersion"

const onBabelfish = "@@VERSION LIKE '%Babelfish%'"

var (
	beginSQL = migration.Settings + "\nBEGIN TRANSACTION;\n" + migration.LockSQL("Tablebroker install", migration.TransactionLock)

	createSchemaSQL = "IF SCHEMA_ID(N'broker') IS NULL\n    EXEC (N'CREATE SCHEMA broker AUTHORIZATION dbo');\n" + versionTable.EnsureSQL()
)

const refuseForeignSchemaSQL = `IF SCHEMA_ID(N'broker') IS NOT NULL AND OBJECT_ID(N'broker._SchemaVersion', N'U') IS NULL
    THROW 50000, N'This database has a schema named broker that is not Tablebroker''s, or whose tables this login may not see. Nothing was changed.', 1;
`

// STRING_SPLIT and OPENJSON need level 130. Babelfish has them at any level.
const refuseOldLevelSQL = `IF NOT ` + onBabelfish + ` AND EXISTS (SELECT 1 FROM sys.databases WHERE name = DB_NAME() AND compatibility_level < 130)
    THROW 50000, N'Tablebroker needs compatibility level 130 or higher. Raise it with ALTER DATABASE CURRENT SET COMPATIBILITY_LEVEL = 130. Nothing was changed.', 1;
`

func (r *Release) refuseNewerSQL() string {
	return fmt.Sprintf(`IF EXISTS (SELECT 1 FROM broker._SchemaVersion WHERE version > %d)
    THROW 50000, N'This database has a newer broker schema than version %[1]d. Use a newer release. Nothing was changed.', 1;
`, r.tables.Latest())
}

// hookSQL calls a procedure if the installed release has it.
func hookSQL(name string) string {
	return fmt.Sprintf("IF OBJECT_ID(N'broker.%s', N'P') IS NOT NULL\n    EXEC (N'EXEC broker.%[1]s;');\n", name)
}

// fromModules gives the broker schema's modules as o, with their text as m.
// OBJECT_DEFINITION fails on Babelfish past 4,000 characters.
const fromModules = `FROM sys.objects AS o JOIN sys.sql_modules AS m ON m.object_id = o.object_id
    WHERE o.schema_id = SCHEMA_ID(N'broker') AND o.type IN ('P', 'V', 'FN', 'IF', 'TF')`

// Conditions on fromModules.
const (
	isMarked = "m.definition LIKE N'%" + mark + "%'"
	// isInternal covers generated procedures, which have no mark.
	isInternal = "LEFT(o.name, 1) = N'_'"
)

// dropModulesSQL drops the modules that meet a condition on fromModules.
// Babelfish needs the newest dropped first, since a view there holds on to what it reads.
func dropModulesSQL(condition string) string {
	return `DECLARE @Drop nvarchar(max);
DECLARE Modules CURSOR LOCAL STATIC FOR
    SELECT CONCAT(N'DROP ', CASE o.type WHEN 'P' THEN N'PROCEDURE' WHEN 'V' THEN N'VIEW' ELSE N'FUNCTION' END, N' broker.', QUOTENAME(o.name))
    ` + fromModules + `
        AND (` + condition + `)
    ORDER BY o.object_id DESC;
OPEN Modules;
FETCH NEXT FROM Modules INTO @Drop;
WHILE @@FETCH_STATUS = 0
BEGIN
    EXEC (@Drop);
    FETCH NEXT FROM Modules INTO @Drop;
END;
CLOSE Modules;
DEALLOCATE Modules;
`
}

// clearWaySQL drops the modules that are no longer shipped. On Babelfish it also drops those that are
// about to be replaced, for it can alter neither a view, a function, a procedure with a
// parameter of one of our types, nor a column that a view reads.
func (r *Release) clearWaySQL(replaced []module) string {
	condition := isMarked + " AND NOT (" + isAmong(r.modules) + ")"
	if len(replaced) > 0 {
		condition += "\n        OR " + onBabelfish + " AND (" + isAmong(replaced) + ")"
	}
	return saveGrantsSQL + dropModulesSQL(condition)
}

// verbSQL is how a definition starts once the way is clear. Altering keeps a module's grants.
const verbSQL = "CASE WHEN " + onBabelfish + " THEN N'CREATE' ELSE N'CREATE OR ALTER' END"

// isAmong is a condition on fromModules.
func isAmong(modules []module) string {
	var conditions []string
	for _, kind := range slices.Sorted(maps.Keys(objectTypes)) {
		var names []string
		for _, m := range modules {
			if m.kind == kind {
				names = append(names, tsql.QuoteString(m.name))
			}
		}
		if len(names) > 0 {
			conditions = append(conditions, fmt.Sprintf("o.type IN (%s) AND o.name IN (%s)", objectTypes[kind], strings.Join(names, ", ")))
		}
	}
	return strings.Join(conditions, "\n            OR ")
}

// refuseWhileMessagesSQL looks twice: first without stopping traffic, then under
// the lock that DDL takes on every engine, so that no send can slip in before the drop.
const refuseWhileMessagesSQL = refuseIfMessagesSQL +
	"EXEC (N'ALTER TABLE broker._Messages ADD Uninstalling bit NULL; ALTER TABLE broker._Errored ADD Uninstalling bit NULL;');\n" +
	refuseIfMessagesSQL

const refuseIfMessagesSQL = `IF EXISTS (SELECT 1 FROM broker._Messages) OR EXISTS (SELECT 1 FROM broker._Errored)
    THROW 50000, N'Messages are still waiting or errored, or are kept as history: see broker.Messages, broker.TransmissionQueue, broker.ErroredMessages and broker.History. Deal with them, or use --force to delete them. Nothing was changed.', 1;
`

// dropTablesSQL drops what the migrations create, last first. If a user has left
// an object in the schema, the server names it and the uninstall is rolled back.
func (r *Release) dropTablesSQL() string {
	kinds := tsql.Words("TABLE SEQUENCE TYPE")
	drops := []string{"DROP SCHEMA broker;\n", "DROP TABLE broker._SchemaVersion;\n"}
	for _, step := range r.tables.Steps {
		for _, batch := range step.Batches {
			code := migration.Code(batch)
			for i := 2; i < len(code); i++ {
				kind := strings.ToUpper(code[i-1].Text)
				if name := nameInSchema(code[i:]); name != "" && code[i-2].Is("CREATE") && kinds[kind] {
					drops = append(drops, fmt.Sprintf("DROP %s IF EXISTS broker.%s;\n", kind, tsql.QuoteName(name)))
				}
			}
		}
	}
	slices.Reverse(drops)
	return strings.Join(drops, "")
}
