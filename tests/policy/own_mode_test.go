package policy_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/activation"
	"github.com/tablebroker/tablebroker/internal/dbinfo"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

const (
	ownMode        = `, @TransactionMode = N'OWN'`
	outcomeUnknown = 51109
)

var ownModeCases = cases{
	"OWN keeps the writes of a call that fails, and holds its key": func(t *testing.T, q queue) {
		q.declare(ownMode)
		q.send("k:bad", "k:later", "free")
		assert.Equal(t, []errored{{"bad", 50007, 1, broken}}, q.awaitErrored(1))
		assert.ElementsMatch(t, []string{"bad", "free"}, q.awaitDone(2))
		assert.Positive(t, value[int](q, `SELECT ErrorLine FROM broker.ErroredMessages WHERE QueueName = N'$'`))
		assert.Equal(t, "HELD", value[string](q, `SELECT State FROM broker.Messages WHERE QueueName = N'$' AND Body = N'later'`))
	},
	"OWN calls with no transaction and default options": func(t *testing.T, q queue) {
		q.declareWith(header+`DECLARE @State nvarchar(200) = CONCAT(@@TRANCOUNT, N' ', @@OPTIONS & 16386, N' ', @@LOCK_TIMEOUT);
			INSERT INTO $.Done (Step, Body) VALUES (0, @State);`, ownMode)
		q.send("a")
		assert.Equal(t, []string{"0 0 -1"}, q.awaitDone(1))
	},
	"OWN rolls back a transaction that is left open, and fails the call": func(t *testing.T, q queue) {
		q.declareWith(header+record+` IF @Body = N'open' BEGIN BEGIN TRANSACTION; DELETE FROM $.Done; END;`, ownMode)
		q.send("open", "next")
		assert.Contains(t, []int{266, 51104}, q.awaitErrored(1)[0].ErrorNumber)
		assert.Equal(t, []string{"open", "next"}, q.awaitDone(2))
	},
	"OWN repeats a call only as often as the policy says": func(t *testing.T, q queue) {
		q.declare(ownMode + `, @ImmediateRetries = 2`)
		q.send("bad")
		assert.Equal(t, []errored{{"bad", 50007, 3, broken}}, q.awaitErrored(1))
		assert.Equal(t, []int{1, 2, 3}, testdb.Column[int](q.db, q.sql(`SELECT Attempt FROM $.Done ORDER BY Step`)))
	},
	"OWN does not repeat a call that ends in a lock timeout": func(t *testing.T, q queue) {
		q.declareWith(header+`SET LOCK_TIMEOUT 50;`+record+waitIfSlow, ownMode)
		gate := q.closeGate()
		q.send("slow")
		assert.Equal(t, 1, q.awaitErrored(1)[0].Attempts)
		gate.open()
		assert.Equal(t, []string{"slow"}, q.done())
	},
	"OWN leaves no temporary table of a failed call to the next": func(t *testing.T, q queue) {
		q.declareWith(header+`CREATE TABLE #Work (N int); INSERT INTO #Work VALUES (CAST(@Body AS int));`+record, ownMode)
		q.send("not a number", "1", "2")
		assert.Equal(t, []string{"1", "2"}, q.awaitDone(2))
		assert.Len(t, q.awaitErrored(1), 1)
	},
	"OWN lets a handler end its own conversation": func(t *testing.T, q queue) {
		q.declareWith(` PROCEDURE $.Handle @Body nvarchar(200), @Attempt int, @ConversationHandle uniqueidentifier AS`+record+
			` EXEC broker.EndConversation @ConversationHandle;`, ownMode)
		q.run(beginDialog)
		failed := q.awaitErrored(2)
		waitFor(q, 0, `SELECT COUNT(*) FROM broker.Messages WHERE QueueName = N'$'`)
		assert.Equal(t, []string{"before"}, q.done())
		assert.Equal(t, failed, q.errored(), "the handled message is not among the unread ones")
	},
	"a running call follows its mode, and the next one the new mode": func(t *testing.T, q queue) {
		q.declare(ownMode)
		gate := q.closeGate()
		q.send("slow", "bad")
		gate.awaitHandler()
		q.run(`EXEC broker.DeclareQueue N'$', @TransactionMode = N'BROKER'`)
		gate.open()
		q.awaitErrored(1)
		assert.Equal(t, []string{"slow"}, q.done())
	},
	"a negative return code is a failure in either mode, and a positive one is not": func(t *testing.T, q queue) {
		q.declareWith(header+`IF @Body = N'-3' RETURN -3;`+record+` RETURN 7;`, "")
		for index, mode := range []string{"OWN", "BROKER"} {
			q.run(`EXEC broker.DeclareQueue N'$', @TransactionMode = @p1`, mode)
			q.send("-3", "7")
			assert.Equal(t, errored{"-3", 51105, 1, "The handler returned -3."}, q.awaitErrored(index + 1)[index])
			q.awaitDone(index + 1)
		}
	},
	"a handler's error is its own, whatever its number": func(t *testing.T, q queue) {
		q.declareWith(header+`DECLARE @Number int = CAST(@Body AS int); THROW @Number, N'Mine.', 1;`, "")
		q.send("51201", "51202")
		assert.Equal(t, []errored{{"51201", 51201, 1, "Mine."}, {"51202", 51202, 1, "Mine."}}, q.awaitErrored(2))
	},
	"a mode that the handler cannot run in is refused": func(t *testing.T, q queue) {
		q.declareWith(` PROCEDURE $.Handle @Messages broker.MessageBatch READONLY AS RETURN;`, `, @TransactionMode = N'AUTO'`)
		assert.Contains(t, q.fails(51001, `EXEC broker.DeclareQueue N'$'`+ownMode), "broker.MessageBatch")
		assert.Contains(t, q.fails(51001, `EXEC broker.DeclareQueue N'$', @TransactionMode = N'MINE'`), "AUTO, BROKER, OWN")
		assert.Equal(t, "AUTO BROKER", value[string](q, `SELECT CONCAT(TransactionMode, N' ', EffectiveTransactionMode) FROM broker.Queues WHERE Name = N'$'`))
	},
	"async calls and schedules have no timeout, and a long run is a finding": func(t *testing.T, q queue) {
		q.run(`CREATE PROCEDURE $.Job AS UPDATE $.Gate SET Passes = Passes + 1;
			GO
			EXEC broker.MakeAsync N'$.Job';
			EXEC broker.DeclareSchedule N'$', N'$.Job', N'0 0 1 1 *', @TransactionMode = N'own';`)
		assert.Equal(t, []string{"0 BROKER", "0 OWN"}, testdb.Column[string](q.db, q.sql(
			`SELECT CONCAT(HandlerTimeoutSeconds, N' ', EffectiveTransactionMode) FROM broker.Queues WHERE Name IN (N'$.Job', N'schedule:$') ORDER BY Name`)))
		gate := q.closeGate()
		defer gate.open()
		q.run(`EXEC $.JobAsync`)
		gate.awaitHandler()
		q.run(`UPDATE broker._Leases SET LeasedAt = DATEADD(minute, -11, LeasedAt) WHERE ReaderId IN
			(SELECT r.ReaderId FROM broker._Readers AS r WITH (NOLOCK) JOIN broker.Queues AS q ON q.QueueId = r.QueueId WHERE q.Name = N'$.Job')`)
		type finding struct{ Severity, Finding, Subject, Problem, Fix string }
		var found []string
		for _, row := range testdb.Rows[finding](q.db, `EXEC broker.Diagnose`) {
			if row.Subject == q.sql("$.Job") {
				found = append(found, row.Finding)
			}
		}
		assert.Contains(t, found, "LONG_RUN")
	},
}

func TestOwnCallOfAKilledActivatorIsErroredAndNotRepeated(t *testing.T) {
	t.Parallel()
	q := newQueue(testdb.New(t), "killed")
	q.declare(ownMode + `, @OnError = N'SKIP'`)
	gate := q.closeGate()
	q.send("k:slow", "k:next")
	killed := testdb.StartActivator(t, "run", "--dsn", q.db.DSN, "--lease", "2s")
	gate.awaitHandler()
	killed.Kill()

	q.db.Activate()
	if testdb.Engine(t) == dbinfo.Babelfish {
		// Babelfish goes on with a call whose client has died, so its slot and its key must stay taken.
		waitFor(q, 1, `SELECT COUNT(*) FROM broker.Activators`)
		waitFor(q, 1, `SELECT SIGN(COUNT(*)) FROM pg_catalog.pg_locks WHERE locktype = 'advisory' AND CAST(granted AS int) = 0`)
		assert.Equal(t, []string{"slow"}, q.done())
	}
	gate.open()
	failed := q.awaitErrored(1)[0]
	assert.Equal(t, errored{"slow", outcomeUnknown, 1, failed.ErrorMessage}, failed)
	assert.Equal(t, []string{"slow", "next"}, q.awaitDone(2))
}

func TestOwnCallOfAnAbortedActivatorIsRepeatedIfRetriesAreSet(t *testing.T) {
	t.Parallel()
	q := newQueue(testdb.New(t), "aborted")
	q.declare(ownMode + `, @ImmediateRetries = 1`)
	gate := q.closeGate()
	q.send("slow")
	activator, err := activation.New(q.db.DSN, activation.Config{})
	require.NoError(t, err)
	ended := make(chan error, 1)
	go func() { ended <- activator.Run(context.Background()) }()
	gate.awaitHandler()
	activator.Abort()
	require.NoError(t, <-ended)
	gate.open()

	q.db.Activate()
	assert.Equal(t, []string{"slow", "slow"}, q.awaitDone(2))
	assert.Equal(t, []int{1, 2}, testdb.Column[int](q.db, q.sql(`SELECT Attempt FROM $.Done ORDER BY Step`)))
}

// On Babelfish a conversion error skips the runner's CATCH block, so the runner has to note each message beforehand.
func TestConversionErrorsDoNotSplitEveryBatch(t *testing.T) {
	t.Parallel()
	const messageCount, failureInterval = 1000, 100
	q := newQueue(testdb.New(t), "conversion")
	q.declareWith(header+`INSERT INTO $.Done (Step) VALUES (CAST(@Body AS int));`, "")
	var rows strings.Builder
	for index := 1; index <= messageCount; index++ {
		fmt.Fprintf(&rows, ", (%d, N'%d%s')", index, index, map[bool]string{true: "x"}[index%failureInterval == 0])
	}
	q.run(`DECLARE @Messages broker.MessageList; INSERT INTO @Messages (Ordinal, Body) VALUES` + rows.String()[1:] + `; EXEC broker.EnqueueMany N'$', @Messages;`)

	splitCount := 0
	stop := q.db.ActivateWith(activation.Config{OnBatch: func(report activation.Report) {
		if report.Handled+report.Errored == 0 {
			splitCount++
		}
	}})
	q.awaitErrored(messageCount / failureInterval)
	waitFor(q, messageCount-messageCount/failureInterval, `SELECT COUNT(*) FROM $.Done`)
	stop()
	assert.LessOrEqual(t, splitCount, 1)
}
