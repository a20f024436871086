package sandbox

import (
	"database/sql"
	"os"
	osexec "os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

// runCommand starts "activator sandbox", and gives the connection string that it prints.
func runCommand(t *testing.T, password string, flags ...string) (*testdb.Process, string) {
	t.Helper()
	command := osexec.Command(testdb.Binary(t), append([]string{"sandbox", "--listen", ":0"}, flags...)...)
	command.Env = []string{"BROKER_SANDBOX_PASSWORD=" + password}
	process := testdb.Start(t, command)
	process.WaitForOutput("Ctrl+C")
	return process, regexp.MustCompile(`sqlserver://[^']+`).FindString(process.Stdout())
}

func makeLogAsync(t *testing.T, pool *sql.DB) {
	t.Helper()
	exec(t, pool, "CREATE TABLE dbo.Log (Message nvarchar(100))")
	exec(t, pool, "CREATE PROCEDURE dbo.usp_Log @Message nvarchar(100) AS INSERT dbo.Log VALUES (@Message)")
	exec(t, pool, "EXEC broker.MakeAsync @Procedure = N'dbo.usp_Log'")
}

func waitForLog(t *testing.T, pool *sql.DB, expected string) {
	t.Helper()
	testdb.WaitUntil(t, "the call to be handled", func() bool { return scalar[int](t, pool, "SELECT COUNT(*) FROM dbo.Log") > 0 })
	require.Equal(t, expected, scalar[string](t, pool, "SELECT STRING_AGG(Message, ',') FROM dbo.Log"))
}

func TestCommandHandlesCallsUntilInterrupted(t *testing.T) {
	t.Parallel()
	process, dsn := runCommand(t, "")
	require.Contains(t, process.Stdout(), "listening on 127.0.0.1:")
	pool := open(t, dsn)
	makeLogAsync(t, pool)
	exec(t, pool, "EXEC dbo.usp_LogAsync N'hello'")
	waitForLog(t, pool, "hello")

	process.Signal(os.Interrupt)
	require.Zero(t, process.Wait().Code)
}

func TestCommandNeverPrintsAGivenPassword(t *testing.T) {
	t.Parallel()
	const password = "chosen-by-the-user"
	process, dsn := runCommand(t, password)
	require.NoError(t, open(t, strings.Replace(dsn, "PASSWORD", password, 1)).PingContext(t.Context()))
	process.Signal(os.Interrupt)
	outcome := process.Wait()
	require.NotContains(t, outcome.Stdout+outcome.Stderr, password)
}

func TestCommandRefusesAPortOrDirectoryInUse(t *testing.T) {
	t.Parallel()
	directory := t.TempDir()
	_, dsn := runCommand(t, "", "--data", directory, "--no-activator")
	address := regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(dsn)
	for cause, flags := range map[string][]string{address: {"--listen", address}, directory: {"--listen", ":0", "--data", directory}} {
		outcome := testdb.Activator(t, append([]string{"sandbox"}, flags...)...)
		require.Equal(t, 1, outcome.Code)
		require.Contains(t, outcome.Stderr, cause)
	}
}

func TestKilledSandboxLosesNoCommittedRow(t *testing.T) {
	t.Parallel()
	directory := t.TempDir()
	process, dsn := runCommand(t, "", "--data", directory, "--no-activator")
	pool := open(t, dsn)
	makeLogAsync(t, pool)
	exec(t, pool, "EXEC dbo.usp_LogAsync N'sent before the kill'")
	exec(t, pool, "CREATE TABLE Pairs (Id int IDENTITY PRIMARY KEY, Number int NOT NULL)")
	exec(t, connect(t, pool), "BEGIN TRANSACTION; INSERT Pairs VALUES (-1); EXEC dbo.usp_LogAsync N'never committed';")

	var acknowledged atomic.Int64
	writing := make(chan struct{})
	go func() {
		defer close(writing)
		for n := int64(1); ; n++ {
			if _, err := pool.ExecContext(t.Context(), "BEGIN TRANSACTION; INSERT Pairs VALUES (@p1); INSERT Pairs VALUES (@p1); COMMIT;", n); err != nil {
				return
			}
			acknowledged.Store(n)
		}
	}()
	testdb.WaitUntil(t, "some commits", func() bool { return acknowledged.Load() >= 50 })
	require.Zero(t, scalar[int](t, pool, "SELECT COUNT(*) FROM dbo.Log"), "--no-activator leaves the call waiting")
	process.Kill()
	<-writing

	_, dsn = runCommand(t, "", "--data", directory)
	pool = open(t, dsn)
	require.Equal(t, 2*acknowledged.Load(), scalar[int64](t, pool, "SELECT COUNT(*) FROM Pairs WHERE Number <= @p1", acknowledged.Load()))
	require.Zero(t, scalar[int](t, pool, "SELECT COUNT(*) FROM (SELECT Number FROM Pairs GROUP BY Number HAVING COUNT(*) <> 2) AS Torn"))
	exec(t, pool, "INSERT Pairs VALUES (0)") // Fails if the identity went back.
	testdb.WaitUntil(t, "an empty queue", func() bool { return scalar[int](t, pool, "SELECT COUNT(*) FROM broker.Messages") == 0 })
	waitForLog(t, pool, "sent before the kill")
}
