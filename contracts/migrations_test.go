package contracts_test

import (
	"database/sql"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/unicode"

	"github.com/tablebroker/tablebroker/contracts"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

func newMigrations(files map[string]string) contracts.Migrations {
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return contracts.Migrations{Files: tree}
}

const createOrders = "CREATE TABLE dbo.Orders (Note nvarchar(20) NOT NULL);\nGO\n"

func notes(d *testdb.DB) []string {
	return testdb.Column[string](d, "SELECT Note FROM dbo.Orders ORDER BY Note;")
}

func requireVersion(t *testing.T, m contracts.Migrations, d *testdb.DB, expected int, expectedDirty bool) {
	t.Helper()
	version, dirty, err := m.Version(t.Context(), d.DB.DB)
	require.NoError(t, err)
	require.Equal(t, expected, version)
	require.Equal(t, expectedDirty, dirty)
}

func TestMigrationsGoUpAndDown(t *testing.T) {
	t.Parallel()
	d := testdb.Empty(t)
	m := newMigrations(map[string]string{
		"2_orders.up.sql":   createOrders,
		"2_orders.down.sql": "DROP TABLE dbo.Orders;",
		"10_rows.up.sql":    "BEGIN TRANSACTION;\nGO\nINSERT INTO dbo.Orders VALUES (N'a');\ngo 2\nCOMMIT;",
		"10_rows.down.sql":  "DELETE FROM dbo.Orders;",
		"README.md":         "not a migration",
		"2_old.up.sql.bak":  "nor is this",
	})
	m.Table = "[my versions]"
	requireVersion(t, m, d, contracts.NoVersion, false)

	applied, err := m.Up(t.Context(), d.DB.DB)
	require.NoError(t, err)
	require.Equal(t, []string{"2_orders.up.sql", "10_rows.up.sql"}, applied)
	applied, err = m.Up(t.Context(), d.DB.DB)
	require.NoError(t, err)
	require.Empty(t, applied)
	require.Equal(t, []string{"a", "a"}, notes(d))
	require.Equal(t, 10, testdb.Value[int](d, "SELECT version FROM dbo.[my versions];"))

	_, err = m.Down(t.Context(), d.DB.DB, 1)
	require.NoError(t, err)
	require.Empty(t, notes(d))
	requireVersion(t, m, d, 2, false)

	applied, err = m.Down(t.Context(), d.DB.DB, 5)
	require.NoError(t, err)
	require.Equal(t, []string{"2_orders.down.sql"}, applied)
	requireVersion(t, m, d, contracts.NoVersion, false)
}

func TestFailedMigrationIsUndoneAndNamed(t *testing.T) {
	t.Parallel()
	d := testdb.Empty(t)
	const insert = "INSERT INTO dbo.Orders VALUES (N'undone');\nGO\n"
	for failing, expected := range map[string]string{
		"\nTHROW 50001, N'no good', 1;":                    "2_bad.up.sql: line 4: no good",
		"RAISERROR (N'no good', 16, 1);":                   "2_bad.up.sql: line 3: no good",
		"SELECT 1;\nSELECT FROM;":                          "2_bad.up.sql: line 4: ",
		"SELECT 1;\nEXEC dbo.Fail;":                        "2_bad.up.sql: the batch at line 3: from afar",
		"BEGIN TRANSACTION;":                               "2_bad.up.sql leaves a transaction open",
		"USE master;\nGO\nCREATE TABLE dbo.Stray (a int);": "remove its USE",
	} {
		m := newMigrations(map[string]string{
			"1_orders.up.sql": createOrders + "CREATE PROCEDURE dbo.Fail AS\n\n\n\n\n\nTHROW 50002, N'from afar', 1;",
			"2_bad.up.sql":    insert + failing,
			"3_later.up.sql":  insert,
		})
		_, err := m.Up(t.Context(), d.DB.DB)
		require.ErrorContains(t, err, expected)
		require.Empty(t, notes(d))
		requireVersion(t, m, d, 1, false)
	}
}

func TestMigrationThatEscapesItsTransactionIsDirtyUntilForced(t *testing.T) {
	t.Parallel()
	d := testdb.Empty(t)
	for _, escaping := range []string{
		"COMMIT;",
		"ROLLBACK;",
		"-- tablebroker:no-transaction\nIF @@TRANCOUNT = 0 THROW 50001, N'half done', 1;",
	} {
		m := newMigrations(map[string]string{"1_escape.up.sql": escaping})
		_, err := m.Up(t.Context(), d.DB.DB)
		require.ErrorContains(t, err, "1_escape.up.sql")
		requireVersion(t, m, d, 1, true)

		_, err = m.Up(t.Context(), d.DB.DB)
		require.ErrorIs(t, err, contracts.ErrDirty)

		require.ErrorContains(t, m.Force(t.Context(), d.DB.DB, 7), "not among these migrations")
		require.NoError(t, m.Force(t.Context(), d.DB.DB, contracts.NoVersion))
		requireVersion(t, m, d, contracts.NoVersion, false)
	}
}

func TestMigrationAsSSMSSavesIt(t *testing.T) {
	t.Parallel()
	d := testdb.Empty(t)
	script := "USE [" + d.Name + "]\nGO\n/****** Object: it's a table ******/\nSET ANSI_NULLS ON\nGO\n" +
		createOrders + "INSERT INTO dbo.Orders VALUES (N'größe 😀')\nGo -- done\n"
	saved, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(script, "\n", "\r\n"))
	require.NoError(t, err)

	_, err = newMigrations(map[string]string{"001_Orders.UP.SQL": saved}).Up(t.Context(), d.DB.DB)

	require.NoError(t, err)
	require.Equal(t, []string{"größe 😀"}, notes(d))
}

func TestBadDirectoryIsRefusedBeforeAnythingRuns(t *testing.T) {
	t.Parallel()
	d := testdb.Empty(t)
	for _, bad := range []struct{ name, text, expected string }{
		{"2_rows.sql", "", "2_rows.sql is not named like a migration"},
		{"01_again.up.sql", "", "already the up migration of version 1"},
		{"2_rows.up.sql", "\nSELECT 'open", "2_rows.up.sql: line 2: the string"},
		{"2_rows.up.sql", ":setvar Password secret", "2_rows.up.sql: line 1: :setvar is a SQLCMD command"},
		{"2_rows.up.sql", "SELECT 'gr\xf6\xdfe'", "2_rows.up.sql: line 1 is not valid text"},
	} {
		_, err := newMigrations(map[string]string{"1_orders.up.sql": createOrders, bad.name: bad.text}).Up(t.Context(), d.DB.DB)
		require.ErrorContains(t, err, bad.expected)
	}
	for table, expected := range map[string]string{"a; DROP TABLE b": "not a table's name", "Broker._SchemaVersion": "broker's own schema"} {
		_, _, err := contracts.Migrations{Table: table}.Version(t.Context(), d.DB.DB)
		require.ErrorContains(t, err, expected)
	}
	require.False(t, testdb.Value[sql.NullInt64](d, "SELECT OBJECT_ID(N'dbo.Orders');").Valid)
}

func TestVersionNeverMovesWithoutItsFile(t *testing.T) {
	t.Parallel()
	d := testdb.Empty(t)
	m := newMigrations(map[string]string{"2_orders.up.sql": createOrders})
	_, err := m.Up(t.Context(), d.DB.DB)
	require.NoError(t, err)

	_, err = m.Down(t.Context(), d.DB.DB, 1)
	require.ErrorContains(t, err, "version 2 has no .down.sql file")
	_, err = newMigrations(map[string]string{"1_other.up.sql": ""}).Up(t.Context(), d.DB.DB)
	require.ErrorContains(t, err, "says version 2, which is not among these migrations")

	requireVersion(t, m, d, 2, false)
}

func TestMigrationsAtOnceRunEachFileOnce(t *testing.T) {
	t.Parallel()
	d := testdb.Empty(t)
	m := newMigrations(map[string]string{"1_orders.up.sql": createOrders, "2_row.up.sql": "INSERT INTO dbo.Orders VALUES (N'once');"})
	var group errgroup.Group
	for range 3 {
		group.Go(func() error { _, err := m.Up(t.Context(), d.DB.DB); return err })
	}
	require.NoError(t, group.Wait())
	require.Equal(t, []string{"once"}, notes(d))
}
