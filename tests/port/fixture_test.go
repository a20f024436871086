package port_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

// fixture is a ported queue, $Queue, with its service and the table $Log. In its scripts, $ stands for a prefix of its own.
type fixture struct {
	t      *testing.T
	d      *testdb.DB
	prefix string
}

var fixtureCount atomic.Int32

func newFixture(t *testing.T, d *testdb.DB) *fixture {
	t.Helper()
	f := &fixture{t: t, d: d.For(t), prefix: fmt.Sprint("F", fixtureCount.Add(1))}
	f.run(`CREATE TABLE dbo.$Log (Entry nvarchar(50) NULL); CREATE QUEUE $Queue; CREATE SERVICE $Service ON QUEUE $Queue ([DEFAULT]);`)
	return f
}

func (f *fixture) expand(text string) string { return strings.ReplaceAll(text, "$", f.prefix) }

// run ports a native script and runs it.
func (f *fixture) run(native string) {
	f.t.Helper()
	f.d.Run(ported(f.t, f.expand(native)))
}

// activate makes a native procedure the queue's activation procedure. It has the variables @Handle and @Body.
func (f *fixture) activate(readerCount int, body string) {
	f.t.Helper()
	f.run(fmt.Sprintf(`CREATE PROCEDURE dbo.$Reader AS BEGIN DECLARE @Handle uniqueidentifier, @Body nvarchar(50); %s END;
		GO
		ALTER QUEUE $Queue WITH ACTIVATION (STATUS = ON, PROCEDURE_NAME = dbo.$Reader, MAX_QUEUE_READERS = %d);`, body, readerCount))
}

// send sends each body on a dialog of its own, in one transaction.
func (f *fixture) send(bodies ...string) {
	f.t.Helper()
	var script strings.Builder
	for _, body := range bodies {
		fmt.Fprintf(&script, "BEGIN DIALOG @Dialog FROM SERVICE $Service TO SERVICE '$Service'; SEND ON CONVERSATION @Dialog (N'%s');", body)
	}
	f.run(`DECLARE @Dialog uniqueidentifier; BEGIN TRANSACTION;` + script.String() + `COMMIT;`)
}

func (f *fixture) getList(query string) string {
	f.t.Helper()
	return strings.Join(testdb.Column[string](f.d, f.expand(query)), ", ")
}

func (f *fixture) requireList(expected, query string) {
	f.t.Helper()
	require.Equal(f.t, expected, f.getList(query), query)
}

func (f *fixture) waitForList(expected, query string) {
	f.t.Helper()
	actual := ""
	defer func() {
		if actual != expected {
			f.t.Logf("expected %q, got %q; %s; errored: %s", expected, actual, f.getList(queueState), f.getList(erroredReasons))
		}
	}()
	testdb.WaitUntil(f.t, query, func() bool { actual = f.getList(query); return actual == expected })
}

// Queries for [fixture.getList].
const (
	logEntries      = `SELECT COALESCE(Entry, N'NULL') FROM dbo.$Log WITH (READPAST, READCOMMITTEDLOCK) ORDER BY Entry`
	erroredMessages = `SELECT CONCAT(Body, N' ', ErrorNumber, N' ', Attempts) FROM broker.ErroredMessages WHERE QueueName = N'$Queue' ORDER BY Body`
	erroredReasons  = `SELECT ErrorMessage FROM broker.ErroredMessages WHERE QueueName = N'$Queue'`
	queueState      = `SELECT CONCAT(State, N' ' + Reason) FROM broker.QueueStatus WHERE QueueName = N'$Queue'`
	readerCount     = `SELECT Readers FROM broker.QueueStatus WHERE QueueName = N'$Queue'`
)
