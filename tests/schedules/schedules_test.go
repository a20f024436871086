// Package schedules_test runs schedules on two activators at once.
package schedules_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/install"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

const everySecond = `@Cron = N'* * * * * *'`

// job is a procedure, and the name of its schedule. A run adds one to its row of dbo.Runs, and fails if that is negative.
type job struct {
	*testdb.DB
	name string
}

func newJob(d *testdb.DB, name string) job {
	d.Run(`CREATE PROCEDURE dbo.` + name + ` @Step int = 1 AS
		BEGIN
			IF EXISTS (SELECT 1 FROM dbo.Runs WHERE Job = N'` + name + `' AND Runs < 0) THROW 50001, N'The job failed.', 1;
			UPDATE dbo.Runs SET Runs = Runs + @Step WHERE Job = N'` + name + `';
		END;
		GO
		INSERT INTO dbo.Runs VALUES (N'` + name + `', 0);`)
	return job{d, name}
}

func (j job) declaration(arguments string) string {
	return `EXEC broker.DeclareSchedule @Name = N'` + j.name + `', @Procedure = N'dbo.` + j.name + `', ` + arguments + `;`
}

func (j job) queue() string { return "schedule:" + j.name }

func (j job) runs() int {
	return testdb.Value[int](j, `SELECT Runs FROM dbo.Runs WHERE Job = @p1`, j.name)
}

func (j job) waitUntil(condition string) {
	testdb.WaitFor(j, 1, `SELECT COUNT(*) FROM broker.Schedules WHERE Name = @p1 AND `+condition, j.name)
}

func (j job) waiting() int {
	return testdb.Value[int](j, `SELECT COUNT(*) FROM broker.Messages WHERE QueueName = @p1`, j.queue())
}

func (j job) stop() {
	j.Run(`EXEC broker.DeclareSchedule @Name = @p1, @Enabled = 0`, j.name)
	testdb.WaitFor(j, 0, `SELECT COUNT(*) FROM broker.Messages WHERE QueueName = @p1`, j.queue())
	// The view may miss a message whose run has yet to commit. That run holds its reader's row.
	j.Run(`UPDATE broker._Readers SET FencingToken = FencingToken WHERE QueueId = (SELECT QueueId FROM broker.Queues WHERE Name = @p1)`, j.queue())
}

func newDatabase(t *testing.T) *testdb.DB {
	d := testdb.New(t)
	d.Run(`CREATE TABLE dbo.Runs (Job nvarchar(50) NOT NULL PRIMARY KEY, Runs int NOT NULL);`)
	return d
}

func TestSchedules(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	for range 2 {
		testdb.StartActivator(t, "run", "--dsn", d.DSN)
	}
	for name, check := range map[string]func(*testing.T, job){
		"EachTickRunsOnce":        eachTickRunsOnce,
		"OverlapIsSkipped":        overlapIsSkipped,
		"MissedTicksRunOnce":      func(t *testing.T, j job) { missedTicks(t, j, "RUN_ONCE", 1) },
		"MissedTicksAreSkipped":   func(t *testing.T, j job) { missedTicks(t, j, "SKIP", 0) },
		"FailureStopsNoLaterTick": failureStopsNoLaterTick,
		"BadTimesAreReported":     badTimesAreReported,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(t, newJob(d.For(t), name))
		})
	}
}

func eachTickRunsOnce(t *testing.T, j job) {
	j.Run(`BEGIN TRANSACTION;`+j.declaration(everySecond+`, @OnOverlap = N'queue'`)+`EXEC broker.DeclareQueue @Name = @p1, @HistoryDays = 1; COMMIT;`, j.queue())
	testdb.WaitUntil(t, "three runs", func() bool { return j.runs() >= 3 })
	j.stop()

	runs := j.runs()
	ticks := testdb.Column[string](j, `SELECT Body FROM broker.History WHERE QueueName = @p1 ORDER BY Body`, j.queue())
	assert.Len(t, ticks, runs)
	assert.Equal(t, ticks, slices.Compact(slices.Clone(ticks)))
	last := testdb.Value[time.Time](j, `SELECT LastTickAt FROM broker.Schedules WHERE Name = @p1`, j.name)
	assert.Equal(t, last.Format(time.RFC3339), ticks[len(ticks)-1])
}

func overlapIsSkipped(t *testing.T, j job) {
	gate := j.Session()
	gate.Run(`BEGIN TRANSACTION; UPDATE dbo.Runs SET Runs = 0 WHERE Job = N'` + j.name + `';`)
	j.Run(j.declaration(everySecond))
	j.WaitUntilBlockedBy(testdb.Value[int](gate, `SELECT @@SPID`))
	j.waitUntil(`LastSkippedAt > DATEADD(second, 1, LastTickAt)`)
	j.Run(`EXEC broker.DeclareSchedule @Name = @p1, @Enabled = 0`, j.name)
	gate.Run(`COMMIT`)
	j.stop()
	assert.Equal(t, 1, j.runs())
}

func missedTicks(t *testing.T, j job, rule string, expected int) {
	// A daily tick that is half a day away, and was last settled ten days ago.
	far := time.Now().UTC().Add(12 * time.Hour)
	declaration := j.declaration(`@Cron = N'0 ` + far.Format("15") + ` * * *', @OnMissed = N'` + rule + `'`)
	j.Run(`BEGIN TRANSACTION;`+declaration+`UPDATE broker._Schedules SET EvaluatedThrough = DATEADD(day, -10, EvaluatedThrough) WHERE Name = @p1;`+declaration+`COMMIT;`, j.name)

	j.waitUntil(`NextTickAt IS NOT NULL`)
	assert.Equal(t, far.Truncate(time.Hour), testdb.Value[time.Time](j, `SELECT NextTickAt FROM broker.Schedules WHERE Name = @p1`, j.name))
	j.waitUntil(`COALESCE(LastTickAt, LastSkippedAt) = DATEADD(day, -1, NextTickAt)`)
	j.stop()
	assert.Equal(t, expected, j.runs())
}

func failureStopsNoLaterTick(t *testing.T, j job) {
	j.Run(`UPDATE dbo.Runs SET Runs = -10 WHERE Job = @p1;`+j.declaration(everySecond), j.name)
	testdb.WaitFor(j, 1, `SELECT SIGN(COUNT(*)) FROM broker.ErroredMessages WHERE QueueName = @p1 AND ErrorNumber = 50001`, j.queue())
	assert.Equal(t, -10, j.runs())

	j.Run(`UPDATE dbo.Runs SET Runs = 0 WHERE Job = @p1`, j.name)
	testdb.WaitUntil(t, "a later run", func() bool { return j.runs() > 0 })
	j.stop()
	j.Fails(51015, `EXEC broker.DropSchedule @Name = @p1`, j.name)
	j.Run(`EXEC broker.DropSchedule @Name = @p1, @Force = 1`, j.name)
	assert.Zero(t, testdb.Value[int](j, `SELECT COUNT(*) FROM broker.Queues WHERE Name = @p1`, j.queue()))
}

func badTimesAreReported(t *testing.T, j job) {
	for arguments, expected := range map[string]string{
		`@Cron = N'61 * * * *', @TimeZone = N'UTC'`:                    "61",
		`@Cron = N'0 0 30 2 *', @TimeZone = N'UTC'`:                    "never comes",
		`@Cron = N'0 3 * * *', @TimeZone = N'W. Europe Standard Time'`: "IANA",
	} {
		j.Run(j.declaration(arguments))
		j.waitUntil(`Problem IS NOT NULL`)
		assert.Contains(t, testdb.Value[string](j, `SELECT Problem FROM broker.Schedules WHERE Name = @p1`, j.name), expected)
		assert.Contains(t, testdb.Value[string](j, `SELECT Reason FROM broker.QueueHealth WHERE QueueName = @p1 AND State = 'HELD'`, j.queue()), expected)
	}
	j.Run(j.declaration(`@Cron = N'0 9 1 1 *', @TimeZone = N'Asia/Tokyo'`))
	j.waitUntil(`Problem IS NULL AND DATEPART(hour, NextTickAt) = 0`)
}

func TestDeclarations(t *testing.T) {
	t.Parallel()
	j := newJob(newDatabase(t), "Nightly")
	j.Fails(51001, j.declaration(`@Cron = N'0 3 * *'`))
	j.Fails(51001, j.declaration(`@TimeZone = N'UTC'`))
	j.Fails(51001, j.declaration(everySecond+`, @OnMissed = N'ALL'`))
	j.Fails(51017, `EXEC broker.DeclareSchedule @Name = N'Other', @Procedure = N'dbo.Missing', @Cron = N'@daily'`)
	require.Zero(t, testdb.Value[int](j, `SELECT COUNT(*) FROM broker.Queues`))

	j.Run(j.declaration(`@Cron = N' 0,30  3	* * MON-FRI ', @TimeZone = N'Europe/Berlin'`) + `EXEC broker.DeclareSchedule @Name = N'Nightly', @OnOverlap = N'QUEUE';`)
	assert.Equal(t, "Europe/Berlin QUEUE RUN_ONCE", testdb.Value[string](j, `SELECT CONCAT(TimeZone, N' ', OnOverlap, N' ', OnMissed) FROM broker.Schedules`))
	for _, misuse := range []string{
		`DropQueue @Name = @p1`, `DeclareQueue @Name = @p1, @Procedure = N''`, `DeclareService @Name = N'S', @Queue = @p1`,
		`DeclareRelay @Queue = @p1, @Destination = N'bus'`, `DeclareQueue @Name = N'Q', @DeadLetterQueue = @p1`,
	} {
		j.Fails(51015, `EXEC broker.`+misuse, j.queue())
	}

	// Two activators act on one reading.
	j.Run(`DECLARE @QueueId int, @Revision bigint;
		SELECT @QueueId = QueueId, @Revision = Revision FROM broker._Schedules;
		EXEC broker._Tick @QueueId, @Revision, '20300101', '20300102';
		EXEC broker._Tick @QueueId, @Revision, '20300101', '20300102';`)
	assert.Equal(t, 1, j.waiting())

	require.Error(t, install.Uninstall(t.Context(), j.DB.DB.DB, false))
	require.NoError(t, install.Uninstall(t.Context(), j.DB.DB.DB, true))
	assert.Equal(t, 1, testdb.Value[int](j, `SELECT COUNT(*) FROM sys.objects WHERE LOWER(name) IN (N'nightly', N'_schedules')`), "the user's procedure stays")
}
