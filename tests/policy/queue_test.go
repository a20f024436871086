// Package policy_test shows each rule of retries, expiry, faults, history, context and recovery.
package policy_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

// casesAtOnce is above the number of cores, because most cases wait for the clock.
const casesAtOnce = 6

type cases map[string]func(*testing.T, queue)

// TestPolicy runs all cases against one database and one activator, each with a queue of its own.
func TestPolicy(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	d.Activate()
	var running sync.WaitGroup
	slots := make(chan struct{}, casesAtOnce)
	number := 0
	for _, group := range []cases{retryCases, outcomeCases, timeCases, faultCases, historyCases, sessionCases, recoveryCases, ownModeCases} {
		for _, name := range slices.Sorted(maps.Keys(group)) {
			number++
			schema := fmt.Sprintf("q%d", number)
			slots <- struct{}{}
			running.Go(func() {
				defer func() { <-slots }()
				t.Run(name, func(t *testing.T) { group[name](t, newQueue(d.For(t), schema)) })
			})
		}
	}
	running.Wait()
}

// queue is a schema, a queue and a service with one name, for which $ stands in T-SQL.
type queue struct {
	db   *testdb.DB
	name string
}

func newQueue(d *testdb.DB, name string) queue {
	q := queue{d, name}
	q.run(`
		CREATE SCHEMA $ AUTHORIZATION dbo;
		GO
		CREATE TABLE $.Done (Step bigint NOT NULL, Body nvarchar(200) NULL, Attempt int NULL);
		CREATE TABLE $.Broken (Body nvarchar(200) NOT NULL);
		CREATE TABLE $.Gate (Passes int NOT NULL);
		CREATE SEQUENCE $.Steps AS bigint START WITH 1 CACHE 1;
		CREATE SEQUENCE $.Failures AS bigint START WITH 0 MINVALUE 0 CACHE 1;
		INSERT INTO $.Gate VALUES (0);
		INSERT INTO $.Broken VALUES (N'bad'), (N'bad1'), (N'bad2'), (N'bad3');`)
	return q
}

func (q queue) sql(text string) string { return strings.ReplaceAll(text, "$", q.name) }

func (q queue) run(script string, args ...any) { q.db.Run(q.sql(script), args...) }

func (q queue) fails(number int, script string) string {
	return q.db.Fails(number, q.sql(script))
}

func value[T any](q queue, query string, args ...any) T {
	return testdb.Value[T](q.db, q.sql(query), args...)
}

func waitFor[T comparable](q queue, expected T, query string, args ...any) {
	testdb.WaitFor(q.db, expected, q.sql(query), args...)
}

const (
	record = `
		INSERT INTO $.Done (Step, Body, Attempt) VALUES (NEXT VALUE FOR $.Steps, @Body, @Attempt);`
	// failIfBroken counts in a sequence, which no rollback undoes.
	failIfBroken = `
		IF EXISTS (SELECT 1 FROM $.Broken WHERE Body = @Body)
		BEGIN
			DECLARE @Failure bigint;
			SET @Failure = NEXT VALUE FOR $.Failures;
			THROW 50007, N'It is broken.', 1;
		END;`
	waitIfSlow = `
		IF @Body = N'slow' UPDATE $.Gate SET Passes = Passes + 1;`
	header = ` PROCEDURE $.Handle @Body nvarchar(200), @Attempt int AS `
	usual  = header + record + failIfBroken + waitIfSlow
)

// declare gives the queue the usual handler, which records each body, and fails for those in $.Broken.
func (q queue) declare(options string) { q.declareWith(usual, options) }

// declareWith forces the BROKER mode unless options name a mode, since most cases check that a failed call's writes are undone.
func (q queue) declareWith(procedure, options string) {
	if !strings.Contains(options, "@TransactionMode") && !strings.Contains(procedure, "$.Handle AS") {
		options += `, @TransactionMode = N'BROKER'`
	}
	q.run("CREATE" + procedure + `
		GO
		EXEC broker.DeclareQueue @Name = N'$', @Procedure = N'$.Handle'` + options + `;
		EXEC broker.DeclareService N'$', N'$', N'DEFAULT';`)
}

// send enqueues bodies in one transaction. A body may follow its ordering key and a colon.
func (q queue) send(bodies ...string) {
	var script strings.Builder
	for _, body := range bodies {
		key := "NULL"
		if before, after, keyed := strings.Cut(body, ":"); keyed {
			key, body = "N'"+before+"'", after
		}
		fmt.Fprintf(&script, "EXEC broker.Enqueue N'$', N'%s', @OrderingKey = %s;\n", body, key)
	}
	q.run("BEGIN TRANSACTION;\n" + script.String() + "COMMIT;")
}

func (q queue) mend() { q.run(`DELETE FROM $.Broken`) }

// gate holds the handler of a "slow" message until it is opened.
type gate struct {
	keeper *testdb.Session
	db     *testdb.DB
	spid   int
}

func (q queue) closeGate() gate {
	keeper := q.db.Session()
	keeper.Run(q.sql(`BEGIN TRANSACTION; UPDATE $.Gate SET Passes = 0;`))
	return gate{keeper, q.db, testdb.Value[int](keeper, `SELECT @@SPID`)}
}

func (g gate) awaitHandler() { g.db.WaitUntilBlockedBy(g.spid) }

func (g gate) open() { g.keeper.Run(`COMMIT`) }

func (q queue) done() []string {
	return testdb.Column[string](q.db, q.sql(`SELECT Body FROM $.Done ORDER BY Step`))
}

// awaitDone waits for this many handled messages, and returns their bodies in the order handled.
func (q queue) awaitDone(count int) []string {
	waitFor(q, count, `SELECT COUNT(*) FROM $.Done`)
	return q.done()
}

// failures may be asked only once.
func (q queue) failures() int {
	return value[int](q, `DECLARE @Count bigint; SET @Count = NEXT VALUE FOR $.Failures; SELECT @Count;`)
}

type errored struct {
	Body         string
	ErrorNumber  int
	Attempts     int
	ErrorMessage string
}

func (q queue) errored() []errored {
	return testdb.Rows[errored](q.db, q.sql(`SELECT Body, ErrorNumber, Attempts, ErrorMessage FROM broker.ErroredMessages
		WHERE QueueName = N'$' ORDER BY MessageId`))
}

// awaitErrored also waits for the commit, since the views show open transactions.
func (q queue) awaitErrored(count int) []errored {
	waitFor(q, count, `SELECT COUNT(*) FROM broker._Errored AS e WITH (READPAST, READCOMMITTEDLOCK)
		JOIN broker.Queues AS q ON q.QueueId = e.QueueId WHERE q.Name = N'$'`)
	return q.errored()
}

// awaitParked waits until one lane has been set aside, for a delay or behind an errored message.
func (q queue) awaitParked() {
	waitFor(q, 1, `SELECT COUNT(*) FROM broker._PartitionWatermarks AS t WITH (READPAST, READCOMMITTEDLOCK)
		JOIN broker.Queues AS q ON q.QueueId = t.QueueId WHERE q.Name = N'$' AND t.DueAt > SYSUTCDATETIME()`)
}

// awaitDelay waits for a message to be put off after this many attempts, and returns by how many minutes.
func (q queue) awaitDelay(attempts int) int {
	const delayed = ` FROM broker.Messages WHERE QueueName = N'$' AND State = 'RETRYING' AND Attempts = @p1 AND DueAt > SYSUTCDATETIME()`
	waitFor(q, 1, `SELECT COUNT(*)`+delayed, attempts)
	q.awaitParked()
	return value[int](q, `SELECT (DATEDIFF(second, SYSUTCDATETIME(), MAX(DueAt)) + 50) / 60 FROM broker.Messages WHERE QueueName = N'$'`)
}

// skipDelay stands in for the passing of time.
func (q queue) skipDelay() {
	q.run(`DECLARE @Id int = (SELECT QueueId FROM broker.Queues WHERE Name = N'$');
		UPDATE broker._Messages SET DueAt = '20000101' WHERE QueueId = @Id AND DueAt IS NOT NULL;
		UPDATE broker._PartitionWatermarks SET DueAt = '20000101' WHERE QueueId = @Id AND DueAt > '20000101';`)
}

func (q queue) awaitState(state string) (reason string) {
	waitFor(q, state, `SELECT State FROM broker.QueueHealth WHERE QueueName = N'$'`)
	return value[string](q, `SELECT COALESCE(Reason, N'') FROM broker.QueueHealth WHERE QueueName = N'$'`)
}

func (q queue) awaitNoReaders() {
	waitFor(q, 0, `SELECT Readers FROM broker.QueueHealth WHERE QueueName = N'$'`)
}

const broken = "It is broken."
