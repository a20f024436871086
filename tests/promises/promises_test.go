// Package promises_test shows each of the six promises, through real connections and processes.
package promises_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

// withWork gives a database whose dbo.Work records each call in dbo.Done, in the order handled.
// A call waits while another transaction holds the row of dbo.Gates that has its number.
func withWork(t *testing.T, options string) *testdb.DB {
	t.Helper()
	d := testdb.New(t)
	d.Run(`
		CREATE TABLE dbo.Done (Step bigint NOT NULL, PartitionKey int NULL, Number int NOT NULL);
		CREATE TABLE dbo.Gates (Number int NOT NULL PRIMARY KEY, Passes int NOT NULL);
		CREATE SEQUENCE dbo.Steps AS bigint START WITH 1 CACHE 1;
		GO
		CREATE PROCEDURE dbo.Work @Number int, @PartitionKey int = NULL AS
		BEGIN
			INSERT INTO dbo.Done (Step, PartitionKey, Number) VALUES (NEXT VALUE FOR dbo.Steps, @PartitionKey, @Number);
			UPDATE dbo.Gates SET Passes = Passes + 1 WHERE Number = @Number;
			IF @Number < 0 THROW 50007, N'The number is negative.', 1;
		END;
		GO
		EXEC broker.MakeAsync @Procedure = N'dbo.Work', @TransactionMode = N'BROKER'` + options)
	return d
}

// closeGates holds the calls with the numbers 1 to count until the session commits.
func closeGates(d *testdb.DB, count int) *testdb.Session {
	for number := 1; number <= count; number++ {
		d.Run(`INSERT INTO dbo.Gates VALUES (@p1, 0)`, number)
	}
	keeper := d.Session()
	keeper.Run(`BEGIN TRANSACTION; UPDATE dbo.Gates SET Passes = 0;`)
	return keeper
}

func done(d *testdb.DB) []int {
	return testdb.Column[int](d, `SELECT Number FROM dbo.Done ORDER BY Step`)
}

// waitForRunning waits until this many readers hold a batch.
func waitForRunning(d *testdb.DB, count int) {
	testdb.WaitFor(d, count, `SELECT COUNT(*) FROM broker._Leases WITH (NOLOCK)`)
}

func TestSendSharesTheCallersTransaction(t *testing.T) {
	t.Parallel()
	d := withWork(t, "")
	d.Run(`BEGIN TRANSACTION; EXEC dbo.WorkAsync 1; ROLLBACK;
		BEGIN TRANSACTION; EXEC dbo.WorkAsync 2; SAVE TRANSACTION part; EXEC dbo.WorkAsync 3; ROLLBACK TRANSACTION part; COMMIT;`)
	d.Activate()
	d.WaitUntilDrained()
	assert.Equal(t, []int{2}, done(d))
}

func TestSendWaitsOnlyForAnOpenSendOnItsKey(t *testing.T) {
	t.Parallel()
	d := withWork(t, `, @OrderingParameter = N'@PartitionKey', @MaxQueueReaders = 2`)
	keeper := closeGates(d, 1)
	d.Run(`EXEC dbo.WorkAsync 1, 7`)
	d.Activate()
	waitForRunning(d, 1)

	// Neither a running handler on the same key nor an open send on another is in the way.
	open := d.Session()
	open.Run(`BEGIN TRANSACTION; EXEC dbo.WorkAsync 2, 7; EXEC dbo.WorkAsync 10;`)
	d.Run(`EXEC dbo.WorkAsync 20, 8; EXEC dbo.WorkAsync 21;`)
	keeper.Run(`COMMIT`)
	testdb.WaitFor(d, 3, `SELECT COUNT(*) FROM dbo.Done`)

	rival := d.Session()
	spid := testdb.Value[int](rival, `SELECT @@SPID`)
	sent := make(chan error)
	go func() { sent <- rival.Try(`EXEC dbo.WorkAsync 3, 7`) }()
	d.WaitUntilBlocked(spid)
	open.Run(`COMMIT`)
	require.NoError(t, <-sent)
	d.WaitUntilDrained()
	assert.Equal(t, []int{1, 2, 3}, testdb.Column[int](d, `SELECT Number FROM dbo.Done WHERE PartitionKey = 7 ORDER BY Step`))
	assert.ElementsMatch(t, []int{1, 2, 3, 10, 20, 21}, done(d))
}

func TestWritesHappenOnceThoughTheActivatorIsKilledInAHandler(t *testing.T) {
	t.Parallel()
	d := withWork(t, "")
	keeper := closeGates(d, 1)
	d.Run(`EXEC dbo.WorkAsync 1; EXEC dbo.WorkAsync 2; EXEC dbo.WorkAsync 3;`)
	victim := testdb.StartActivator(t, "run", "--dsn", d.DSN, "--lease", "1s")
	d.WaitUntilBlockedBy(testdb.Value[int](keeper, `SELECT @@SPID`))
	victim.Kill()

	d.Activate()
	testdb.WaitFor(d, 1, `SELECT COUNT(*) FROM broker.Activators`)
	keeper.Run(`COMMIT`)
	d.WaitUntilDrained()
	assert.Equal(t, []int{1, 2, 3}, done(d))
	assert.Equal(t, 1, testdb.Value[int](d, `SELECT Passes FROM dbo.Gates`))
	assert.Zero(t, testdb.Value[int](d, `SELECT COUNT(*) FROM broker.ErroredMessages`))
}

func TestEachKeyKeepsItsOrderAcrossReadersAndActivators(t *testing.T) {
	t.Parallel()
	d := withWork(t, `, @OrderingParameter = N'@PartitionKey', @MaxQueueReaders = 4`)
	d.Activate()
	d.Activate()
	d.Run(`DECLARE @n int = 1, @lane int;
		WHILE @n <= 600 BEGIN SET @lane = @n * @n % 13; EXEC dbo.WorkAsync @n, @lane; SET @n += 1; END;`)
	d.WaitUntilDrained()

	last := map[int]int{}
	calls := testdb.Rows[struct{ PartitionKey, Number int }](d, `SELECT PartitionKey, Number FROM dbo.Done ORDER BY Step`)
	require.Len(t, calls, 600)
	for _, call := range calls {
		require.Greater(t, call.Number, last[call.PartitionKey], "key %d", call.PartitionKey)
		last[call.PartitionKey] = call.Number
	}
	assert.Zero(t, testdb.Value[int](d, `SELECT COUNT(*) FROM broker._PartitionWatermarks`))
}

func TestABadMessageIsKeptAndStopsOnlyItsOwnKey(t *testing.T) {
	t.Parallel()
	d := withWork(t, `, @OrderingParameter = N'@PartitionKey'`)
	d.Run(`EXEC dbo.WorkAsync 1, 7; EXEC dbo.WorkAsync -2, 7; EXEC dbo.WorkAsync 3, 7;
		EXEC dbo.WorkAsync -4; EXEC dbo.WorkAsync 5; EXEC dbo.WorkAsync 6, 8;`)
	d.Activate()
	testdb.WaitFor(d, "HELD", `SELECT MAX(State) FROM broker.Messages HAVING COUNT(*) = 1 UNION ALL SELECT 'many' FROM broker.Messages HAVING COUNT(*) <> 1`)
	testdb.WaitFor(d, 2, `SELECT COUNT(*) FROM broker.ErroredMessages`)
	assert.ElementsMatch(t, []int{1, 5, 6}, done(d), "a failed call's writes are undone")

	type errored struct {
		Number                 string
		ErrorNumber, ErrorLine int
		ErrorMessage, Source   string
	}
	for i, row := range testdb.Rows[errored](d, `SELECT JSON_VALUE(Body, '$.Number') AS Number, ErrorNumber, ErrorLine, ErrorMessage,
		LOWER(ErrorProcedure) AS Source FROM broker.ErroredMessages ORDER BY MessageId`) {
		assert.Equal(t, []string{"-2", "-4"}[i], row.Number)
		assert.Equal(t, 50007, row.ErrorNumber)
		assert.Equal(t, "The number is negative.", row.ErrorMessage)
		assert.Contains(t, row.Source, "work")
		assert.Positive(t, row.ErrorLine)
	}

	d.Run(`EXEC broker.DiscardErrored @Queue = N'dbo.Work'`)
	d.WaitUntilDrained()
	assert.ElementsMatch(t, []int{1, 3, 5, 6}, done(d))
}

func TestReaderLimitHoldsAcrossActivators(t *testing.T) {
	t.Parallel()
	d := withWork(t, `, @MaxQueueReaders = 3`)
	keeper := closeGates(d, 8)
	d.Run(`DECLARE @n int = 1; WHILE @n <= 8 BEGIN EXEC dbo.WorkAsync @n; SET @n += 1; END;`)
	testdb.StartActivator(t, "run", "--dsn", d.DSN)
	d.Activate()
	waitForRunning(d, 3)

	// Both activators look for work many times between two heartbeats.
	testdb.WaitFor(d, 2, `SELECT COUNT(*) FROM broker.Activators WHERE HeartbeatAt > DATEADD(second, 1, StartedAt)`)
	assert.Equal(t, 3, testdb.Value[int](d, `SELECT COUNT(*) FROM broker._Leases WITH (NOLOCK)`))
	assert.Equal(t, 3, testdb.Value[int](d, `SELECT Readers FROM broker.QueueHealth`))

	d.Run(`EXEC broker.MakeAsync N'dbo.Work', @MaxQueueReaders = 5`)
	waitForRunning(d, 5)
	keeper.Run(`COMMIT`)
	d.WaitUntilDrained()
	assert.ElementsMatch(t, []int{1, 2, 3, 4, 5, 6, 7, 8}, done(d))
}
