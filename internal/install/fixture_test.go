package install_test

import (
	"database/sql"
	"maps"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/install"
	"github.com/tablebroker/tablebroker/internal/sqlconn"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

// files is a small release, whose names sort against the order in which they must be created.
type files map[string]string

var first = files{
	"queues/0001_tables.up.sql": `CREATE TABLE broker._Messages (Id int NOT NULL PRIMARY KEY, Body nvarchar(10) NULL);
GO
CREATE TABLE broker._Errored (Id int NOT NULL PRIMARY KEY);
CREATE TABLE broker._Hooks (Id int NOT NULL);
CREATE TYPE broker.Words FROM nvarchar(max);`,
	"procedures/a/Bodies.sql":        "-- It's a view.\nCREATE OR ALTER VIEW broker.Bodies AS SELECT Body FROM broker._Rows;\n",
	"procedures/b/_Rows.sql":         "CREATE OR ALTER VIEW broker._Rows AS SELECT Id, Body, broker._Twice(Id) AS Twice FROM broker._Messages;",
	"procedures/c/_Twice.sql":        "CREATE OR ALTER FUNCTION broker._Twice (@N int) RETURNS int AS BEGIN RETURN @N * 2; END;",
	"procedures/c/_Table.sql":        "CREATE OR ALTER FUNCTION broker._Table (@N int) RETURNS TABLE AS RETURN SELECT @N AS N;",
	"procedures/c/Answer.sql":        "CREATE OR ALTER PROCEDURE broker.Answer AS SELECT N'it''s 1';",
	"procedures/c/Retired.sql":       "CREATE OR ALTER PROCEDURE broker.Retired AS SELECT '" + strings.Repeat("long ", 1000) + "';",
	"procedures/c/Reshaped.sql":      "CREATE OR ALTER PROCEDURE broker.Reshaped AS SELECT 1;",
	"procedures/c/_AfterInstall.sql": "CREATE OR ALTER PROCEDURE broker._AfterInstall AS INSERT INTO broker._Hooks (Id) VALUES (1);",
}

var second = first.with(files{
	"queues/0002_wider.up.sql":  "ALTER TABLE broker._Messages ADD Extra int NULL;",
	"procedures/c/Answer.sql":   "CREATE OR ALTER PROCEDURE broker.Answer @Unused broker.Words = NULL AS SELECT N'it''s 2';",
	"procedures/c/_Twice.sql":   "CREATE OR ALTER FUNCTION broker._Twice (@N int) RETURNS int AS BEGIN RETURN @N + @N; END;",
	"procedures/c/Reshaped.sql": "CREATE OR ALTER VIEW broker.Reshaped AS SELECT Id, Extra FROM broker._Messages;",
	"procedures/c/Retired.sql":  "",
})

// with returns a copy with changes, in which an empty text removes a file.
func (f files) with(changes files) files {
	changed := maps.Clone(f)
	maps.Copy(changed, changes)
	maps.DeleteFunc(changed, func(_, text string) bool { return text == "" })
	return changed
}

func (f files) load() (*install.Release, error) {
	tree := fstest.MapFS{}
	for name, text := range f {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return install.Load(tree)
}

func (f files) release(t *testing.T) *install.Release {
	t.Helper()
	release, err := f.load()
	require.NoError(t, err)
	return release
}

func (f files) install(t *testing.T, d *testdb.DB) (result install.Result, err error) {
	t.Helper()
	err = sqlconn.WithSession(t.Context(), d.DB.DB, func(conn *sql.Conn) (err error) {
		result, err = f.release(t).Install(t.Context(), conn)
		return err
	})
	return result, err
}

func (f files) mustInstall(t *testing.T, d *testdb.DB) install.Result {
	t.Helper()
	result, err := f.install(t, d)
	require.NoError(t, err)
	return result
}

func (f files) script(t *testing.T, from int) string {
	t.Helper()
	script, err := f.release(t).Script(from)
	require.NoError(t, err)
	return script
}

// way is a way to install a release.
type way func(files, *testing.T, *testdb.DB) error

// eachWay runs a test once over a connection and once with the script.
func eachWay(t *testing.T, test func(*testing.T, *testdb.DB, func(files) error)) {
	t.Parallel()
	for name, apply := range map[string]way{
		"command": func(f files, t *testing.T, d *testdb.DB) error { _, err := f.install(t, d); return err },
		"script":  func(f files, t *testing.T, d *testdb.DB) error { return d.Try(f.script(t, 0)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testdb.Empty(t)
			test(t, d, func(f files) error { return apply(f, t, d) })
		})
	}
}

func exists(d *testdb.DB, name string) bool {
	return testdb.Value[sql.NullInt64](d, "SELECT OBJECT_ID(@p1);", name).Valid
}

func hasSchema(d *testdb.DB) bool {
	return testdb.Value[sql.NullInt64](d, "SELECT SCHEMA_ID(N'broker');").Valid
}

func version(d *testdb.DB) int {
	return testdb.Value[int](d, "SELECT version FROM broker._SchemaVersion WHERE dirty = 0;")
}
