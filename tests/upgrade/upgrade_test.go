// Package upgrade_test upgrades a busy database of the last release.
package upgrade_test

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	_ "embed"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/sandbox"
	"github.com/tablebroker/tablebroker/internal/testdb"
	"github.com/tablebroker/tablebroker/internal/trial"
	"github.com/tablebroker/tablebroker/internal/tsql"
)

var (
	// releasedScript is compressed so that a search of the tree finds only today's T-SQL.
	//go:embed testdata/released.sql.gz
	releasedScript []byte
	// releasedSandbox is the data file of that release's sandbox, after fill.
	//go:embed testdata/sandbox.sqlite.gz
	releasedSandbox []byte
	// fill is written for the stored release, and changes only with it.
	//go:embed testdata/fill.sql
	fill string
)

func TestUpgradeKeepsAndFinishesTheWorkOfTheLastRelease(t *testing.T) {
	t.Parallel()
	expectedObjects := listShippedObjects(testdb.New(t))
	// The command replaces the modules that differ, and the scripts replace them all.
	for name, upgrade := range map[string]func(*testing.T, *testdb.DB){
		"command":        func(t *testing.T, d *testdb.DB) { require.Zero(t, testdb.Activator(t, "install", "--dsn", d.DSN).Code) },
		"upgrade script": func(t *testing.T, d *testdb.DB) { d.Run(testdb.Activator(t, "script", "--upgrade-from", "4").Stdout) },
		"install script": func(t *testing.T, d *testdb.DB) { d.Run(testdb.Activator(t, "script").Stdout) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testdb.Empty(t)
			d.Run(string(decompress(t, releasedScript)))
			d.Run(fill)
			require.Empty(t, emptyTables(d), "testdata/fill.sql must put a row in every table")
			before := readViews(t, d)

			upgrade(t, d)

			require.Equal(t, before, readViews(t, d))
			require.Equal(t, expectedObjects, listShippedObjects(d), "a released migration has changed")
			if testdb.Has(t, testdb.Permissions) {
				requireWrapperGrant(t, d)
			}
			wrapper := `SELECT definition FROM sys.sql_modules WHERE object_id = OBJECT_ID(N'dbo.usp_ShipAsync');`
			upgraded := testdb.Value[string](d, wrapper)
			finishWork(t, d)
			d.Run("EXEC broker.MakeAsync N'dbo.usp_Ship';")
			require.Equal(t, getBody(testdb.Value[string](d, wrapper)), getBody(upgraded), "the upgrade must write wrappers again")
		})
	}
}

func TestSandboxOpensTheDataDirectoryOfTheLastRelease(t *testing.T) {
	t.Parallel()
	config := sandbox.Config{DataDir: t.TempDir()}
	require.NoError(t, os.WriteFile(filepath.Join(config.DataDir, "sandbox.sqlite"), decompress(t, releasedSandbox), 0o600))
	upgraded, err := trial.Start(t.Context(), config)
	require.NoError(t, err)
	require.NoError(t, upgraded.Close())

	reopened, err := trial.Start(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, reopened.Close()) })
	finishWork(t, testdb.Connect(t, reopened.DSN(trial.Database), trial.Database))
}

// getBody leaves out the header, which Babelfish rewrites.
func getBody(definition string) string {
	_, text, _ := strings.Cut(definition, "BEGIN")
	return text
}

func decompress(t *testing.T, compressed []byte) []byte {
	reader, err := gzip.NewReader(bytes.NewReader(compressed))
	require.NoError(t, err)
	content, err := io.ReadAll(reader)
	require.NoError(t, err)
	return content
}

// readViews returns the rows that users see, as text, by view.
func readViews(t *testing.T, d *testdb.DB) map[string][]string {
	rows := map[string][]string{}
	for view, columns := range map[string]string{
		"Messages":              "MessageId, QueueName, Body, State, OrderingKey, ConversationHandle, Attempts, SentAt, DueAt, RelayId",
		"ErroredMessages":       "MessageId, QueueName, Body, ErrorNumber, ErrorMessage, Attempts, ErroredAt, HoldsLaterMessages",
		"HeldKeys":              "MessageId, OrderingKey, MessagesBehind",
		"History":               "MessageId, QueueName, Body, HandledAt",
		"Calls":                 "CallId, ProcedureName, Arguments, State",
		"ConversationEndpoints": "ConversationHandle, ConversationGroupId, State",
		"Queues":                "Name, ProcedureName, MaxQueueReaders, OrderingParameter, ContextKeys, HistoryDays",
		"QueueHealth":           "QueueName, Reason, Depth, Errored, HeldKeys",
		"Schedules":             "Name, Cron, Enabled",
		"QueueGrants":           "QueueName, Permission, Principal",
	} {
		rows[view] = testdb.Column[string](d, "SELECT CONCAT("+strings.ReplaceAll(columns, ", ", ", N'|', ")+") FROM broker."+view)
		require.NotEmpty(t, rows[view], view)
		slices.Sort(rows[view])
	}
	return rows
}

func requireWrapperGrant(t *testing.T, d *testdb.DB) {
	login, password := "tablebroker_test_"+strings.ToLower(rand.Text()[:8]), "a-1"+rand.Text()
	d.Run(fmt.Sprintf("CREATE LOGIN %s WITH PASSWORD = '%s';", login, password))
	t.Cleanup(func() {
		testdb.WaitUntil(t, "the login's sessions to end", func() bool { return d.Try("DROP LOGIN "+login) == nil })
	})
	d.Run(fmt.Sprintf("CREATE USER %s FOR LOGIN %[1]s;\nGO\nALTER ROLE broker_sender ADD MEMBER %[1]s;", login))
	d.As(login, password).Run("BEGIN TRANSACTION; EXEC dbo.usp_PayAsync @Item = N'allowed'; ROLLBACK;")
}

func finishWork(t *testing.T, d *testdb.DB) {
	require.Equal(t, []string{"dbo.usp_Note AUTO BROKER 45", "dbo.usp_Pay AUTO OWN 0", "Desk AUTO BROKER 600", "schedule:Nightly AUTO BROKER 0"},
		testdb.Column[string](d, `SELECT CONCAT(Name, N' ', TransactionMode, N' ', EffectiveTransactionMode, N' ', HandlerTimeoutSeconds)
			FROM broker.Queues WHERE Name IN (N'dbo.usp_Note', N'dbo.usp_Pay', N'Desk', N'schedule:Nightly') ORDER BY Name;`))
	d.Run("EXEC broker.RetryErrored @Queue = N'dbo.usp_Ship'; EXEC broker.ResumeQueue N'dbo.usp_Pay';")
	d.Run("EXEC dbo.usp_ShipAsync @Customer = 1, @Item = N'after the upgrade';")
	testdb.StartActivator(t, "run", "--dsn", d.DSN)

	testdb.WaitFor(d, 9, "SELECT COUNT(*) FROM dbo.Done WITH (READPAST, READCOMMITTEDLOCK) WHERE Item <> N'rolled back';")
	testdb.WaitFor(d, 0, "SELECT COUNT(*) FROM broker.Messages WHERE QueueName NOT IN (N'Later', N'Lobby');")
	for source, expected := range map[string][]string{
		"customer 1": {"errored", "held behind it", "after the upgrade"},
		"customer 2": {"leased", "waiting 😀"},
		"desk":       {"first", "second"},
		"tenant 42":  {"by default"},
		"payment":    {"paid once"},
	} {
		require.Equal(t, expected, testdb.Column[string](d, "SELECT Item FROM dbo.Done WHERE Source = @p1 ORDER BY Id;", source))
	}
	require.Equal(t, []string{"delayed", "delayed key", "behind the delay"},
		testdb.Column[string](d, "SELECT Body FROM broker.Messages WHERE QueueName = N'Later' ORDER BY MessageId;"))
	require.Zero(t, testdb.Value[int](d, "SELECT COUNT(*) FROM broker.ErroredMessages;"))
}

func emptyTables(d *testdb.DB) []string {
	var empty []string
	for _, table := range testdb.Column[string](d, "SELECT name FROM sys.tables WHERE schema_id = SCHEMA_ID(N'broker');") {
		// A lock's row never outlives its statement.
		if !strings.EqualFold(table, "_Locks") && testdb.Value[int](d, "SELECT COUNT(*) FROM broker."+tsql.QuoteName(table)) == 0 {
			empty = append(empty, table)
		}
	}
	return empty
}

// listShippedObjects returns the inventory without generated procedures.
func listShippedObjects(d *testdb.DB) []string {
	return slices.DeleteFunc(d.Inventory(), regexp.MustCompile(`(?i) _(run|invoke)_`).MatchString)
}
