// Package port_test runs translated native scripts.
package port_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

// runPorted ports a file with the command, and runs the output beside an activator.
func runPorted(t *testing.T, name string) *testdb.DB {
	t.Helper()
	t.Parallel()
	d := testdb.New(t)
	d.Run(`CREATE PROCEDURE dbo.Pause AS IF @@VERSION NOT LIKE '%Babelfish%' EXEC ('WAITFOR DELAY ''00:00:00.05''')`)
	ported := testdb.Activator(t, "port", filepath.Join("testdata", name))
	require.Zero(t, ported.Code, ported.Stderr)
	testdb.StartActivator(t, "run", "--dsn", d.DSN)
	d.Run(ported.Stdout)
	return d
}

func TestAHandRolledAsyncProcedure(t *testing.T) {
	d := runPorted(t, "async.sql")
	// As natively, the queue is empty a moment before the last call has finished.
	testdb.WaitFor(d, 4, "SELECT COUNT(*) FROM dbo.AuditLog")
	require.Equal(t, []string{"entry 1", "entry 2", "entry 3", "entry 5"}, testdb.Column[string](d, "SELECT Entry FROM dbo.AuditLog ORDER BY Id"))
	require.Equal(t, "The fourth entry is refused.", testdb.Value[string](d, "SELECT Reason FROM dbo.AuditFailures"))
	require.Zero(t, testdb.Value[int](d, "SELECT COUNT(*) FROM broker.Queues"))
	require.Zero(t, testdb.Value[int](d, "SELECT COUNT(OBJECT_ID(N'dbo.AuditQueue'))"))
}

func TestARequestAndItsReply(t *testing.T) {
	d := runPorted(t, "reply.sql")
	require.Equal(t, "12 € for <item>чай</item>", testdb.Value[string](d, "SELECT Answer FROM dbo.Quotes"))
	require.Zero(t, testdb.Value[int](d, "SELECT COUNT(*) FROM broker.ConversationEndpoints"))
	require.Zero(t, testdb.Value[int](d, "SELECT COUNT(*) FROM broker.ErroredMessages"))
}

func TestATimerDrivenScheduler(t *testing.T) {
	d := runPorted(t, "scheduler.sql")
	require.Equal(t, []int{1, 2}, testdb.Column[int](d, "SELECT Number FROM dbo.Ticks ORDER BY Number"))
}

func TestMigrateTranslatesOnlyWhatIsWhole(t *testing.T) {
	t.Parallel()
	d, directory := testdb.New(t), t.TempDir()
	write := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(directory, name), []byte(text), 0o600))
	}
	migrate := func() testdb.Outcome {
		return testdb.Activator(t, "migrate", "up", "--port", "--dir", directory, "--dsn", d.DSN)
	}
	write("1_queue.up.sql", "CREATE QUEUE Orders\nGO\nCREATE SERVICE Orders ON QUEUE Orders")
	write("2_route.up.sql", "\nCREATE ROUTE Far WITH ADDRESS = 'LOCAL'")

	refused := migrate()
	require.NotZero(t, refused.Code)
	require.Contains(t, refused.Stderr, "2_route.up.sql:2: error: routes")
	require.Zero(t, testdb.Value[int](d, "SELECT COUNT(*) FROM broker.Services"))
	checked := testdb.Activator(t, "port", "--check", directory)
	require.Equal(t, 3, checked.Code)
	require.Empty(t, checked.Stdout)

	write("2_route.up.sql", "")
	applied := migrate()
	require.Zero(t, applied.Code, applied.Stderr)
	require.Equal(t, 1, testdb.Value[int](d, "SELECT COUNT(*) FROM broker.Services"))
}
