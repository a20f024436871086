package cli_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/bench"
	"github.com/tablebroker/tablebroker/internal/dbinfo"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

func TestDemoTellsTheStory(t *testing.T) {
	t.Parallel()
	d := testdb.Empty(t)
	for _, args := range [][]string{{"demo"}, {"demo", "--dsn", d.DSN}} {
		outcome := testdb.Activator(t, args...)
		require.Zero(t, outcome.Code, outcome.Stderr)
		assert.Regexp(t, `(?s)\[#\.\.\.\.\].*first.*second.*third.*fifth.*"fourth".*50000.*4 rows logged, 1 errored`, outcome.Stdout)
	}
	assert.Empty(t, testdb.Column[string](d, `SELECT name FROM sys.schemas WHERE name = N'broker' OR name LIKE N'demo%'`))
}

func TestBenchReportsEachMeasureAndCleansUp(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	outcome := testdb.Activator(t, "bench", "--dsn", d.DSN, "--json", "--runs", "1", "--scale", "0.002", "--suite", "core,wide,large")
	require.Zero(t, outcome.Code, outcome.Stderr)
	var report bench.Report
	require.NoError(t, json.Unmarshal([]byte(outcome.Stdout), &report))
	require.Greater(t, len(report.Results), 25)
	for _, result := range report.Results {
		assert.Len(t, result.Samples, 1, result.Name)
		assert.Contains(t, outcome.Stderr, result.Name, "progress")
	}
	assert.Zero(t, testdb.Value[int](d, `SELECT (SELECT COUNT(*) FROM broker.Queues) + (SELECT COUNT(*) FROM broker._Messages)
		+ (SELECT COUNT(*) FROM sys.schemas WHERE name LIKE N'bench%')`))

	refused := testdb.Activator(t, "bench", "--dsn", d.DSN, "--only", "nonsense")
	assert.Equal(t, 2, refused.Code)
	assert.Contains(t, refused.Stderr, "drain-1")
}

func TestFirstSignalDrainsAndSecondStops(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	d.Run(`CREATE TABLE dbo.Gate (Passes int NOT NULL); INSERT INTO dbo.Gate VALUES (0);
		GO
		CREATE PROCEDURE dbo.Pass AS UPDATE dbo.Gate SET Passes = Passes + 1;
		GO
		EXEC broker.MakeAsync N'dbo.Pass';
		GO
		EXEC dbo.PassAsync; EXEC dbo.PassAsync;`)
	keeper := d.Session()
	for signals := 1; signals <= 2; signals++ {
		keeper.Run(`BEGIN TRANSACTION; UPDATE dbo.Gate SET Passes = Passes;`)
		process := testdb.StartActivator(t, "run", "--dsn", d.DSN)
		d.WaitUntilBlockedBy(testdb.Value[int](keeper, `SELECT @@SPID`))
		process.Signal(os.Interrupt)
		process.WaitForOutput("letting running handlers finish")
		if signals == 2 {
			process.Signal(os.Interrupt)
			process.WaitForOutput("activator stopped")
		}
		keeper.Run(`COMMIT`)
		outcome := process.Wait()
		assert.Zero(t, outcome.Code)
		assert.Contains(t, outcome.Stderr, `"message":"activator stopped"`, "logs are JSON off a terminal")
		if signals == 2 && testdb.Engine(t) == dbinfo.Babelfish {
			// Babelfish does not cancel a request that waits for a lock, so the batch may still commit, once.
			assert.Equal(t, 2, testdb.Value[int](d, `SELECT Passes + (SELECT COUNT(*) FROM broker.Messages WHERE Attempts = 0) FROM dbo.Gate`))
			break
		}
		assert.Equal(t, 1, testdb.Value[int](d, `SELECT Passes FROM dbo.Gate`))
		assert.Equal(t, []int{0}, testdb.Column[int](d, `SELECT Attempts FROM broker.Messages`))
	}
}
