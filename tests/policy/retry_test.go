package policy_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

var retryCases = cases{
	"by default one failure errors a message and undoes its writes": func(t *testing.T, q queue) {
		q.declare("")
		q.send("a", "b", "bad", "c", "d")
		assert.Equal(t, []errored{{"bad", 50007, 1, broken}}, q.awaitErrored(1))
		assert.Equal(t, []string{"a", "b", "c", "d"}, q.awaitDone(4))
		assert.Equal(t, 1, q.failures())
		assert.Equal(t, 4, value[int](q, `SELECT SUM(Attempt) FROM $.Done`), "its batch is not charged")
	},
	"immediate retries are counted exactly": func(t *testing.T, q queue) {
		q.declare(`, @ImmediateRetries = 4, @MaxQueueReaders = 3`)
		q.send("bad")
		assert.Equal(t, []errored{{"bad", 50007, 5, broken}}, q.awaitErrored(1))
		assert.Equal(t, 5, q.failures())
	},
	"five at once in three cycles ten minutes apart": func(t *testing.T, q queue) {
		q.declare(`, @ImmediateRetries = 4, @RetryCycles = 2, @RetryDelaySeconds = 600`)
		q.send("bad")
		for _, attempts := range []int{5, 10} {
			assert.Equal(t, 10, q.awaitDelay(attempts))
			assert.Equal(t, broken, value[string](q, `SELECT LastError FROM broker.Messages WHERE QueueName = N'$'`))
			q.skipDelay()
		}
		assert.Equal(t, []errored{{"bad", 50007, 15, broken}}, q.awaitErrored(1))
		assert.Equal(t, 15, q.failures())
	},
	"exponential backoff doubles up to its limit": func(t *testing.T, q queue) {
		q.declare(`, @RetryCycles = 4, @RetryDelaySeconds = 600, @Backoff = N'exponential', @MaxRetryDelaySeconds = 3000`)
		q.send("k:bad")
		for cycle, minutes := range []int{10, 20, 40, 50} {
			assert.Equal(t, minutes, q.awaitDelay(cycle+1))
			q.skipDelay()
		}
		assert.Equal(t, 5, q.awaitErrored(1)[0].Attempts)
	},
	"a retry comes when its delay is over and knows its attempt": func(t *testing.T, q queue) {
		q.declareWith(header+record+` IF @Attempt = 1 THROW 50007, N'Not yet.', 1;`, `, @RetryCycles = 1, @RetryDelaySeconds = 1, @HistoryDays = 1`)
		q.send("a")
		waitFor(q, 2, `SELECT Attempt FROM $.Done`)
		assert.GreaterOrEqual(t, value[int](q, `SELECT DATEDIFF(millisecond, SentAt, HandledAt) FROM broker.History WHERE QueueName = N'$'`), 1000)
	},
	"a waiting retry keeps its key in order and delays nothing else": func(t *testing.T, q queue) {
		q.declare(`, @RetryCycles = 1, @RetryDelaySeconds = 600, @MaxQueueReaders = 2`)
		q.send("k:first", "k:bad", "k:third", "other:free", "unkeyed")
		q.awaitDelay(1)
		assert.ElementsMatch(t, []string{"first", "free", "unkeyed"}, q.awaitDone(3))
		q.send("k:fourth")
		q.awaitNoReaders()
		q.mend()
		q.skipDelay()
		assert.Equal(t, []string{"bad", "third", "fourth"}, q.awaitDone(6)[3:])
	},
	"a permanent error skips the retries": func(t *testing.T, q queue) {
		q.declareWith(header+`EXEC broker.FailPermanently N'100% {1} wrong';`, `, @ImmediateRetries = 5, @RetryCycles = 5`)
		q.send("a")
		assert.Equal(t, []errored{{"a", 51199, 1, "100% {1} wrong"}}, q.awaitErrored(1))
	},
	"a body that does not fit skips the retries": func(t *testing.T, q queue) {
		q.declareWith(` PROCEDURE $.Handle @Body nvarchar(3), @Attempt int AS `+record, `, @ImmediateRetries = 5`)
		q.send("four")
		failed := q.awaitErrored(1)[0]
		assert.Equal(t, []int{51106, 1}, []int{failed.ErrorNumber, failed.Attempts})
	},
	"a return code fails a message only if the queue says so": func(t *testing.T, q queue) {
		q.declareWith(header+record+` RETURN CASE WHEN @Body = N'zero' THEN 0 ELSE 7 END;`, "")
		q.send("a")
		q.awaitDone(1)
		q.run(`EXEC broker.DeclareQueue N'$', @FailOnReturnCode = 1`)
		q.send("b", "zero")
		assert.Equal(t, []errored{{"b", 51105, 1, "The handler returned 7."}}, q.awaitErrored(1))
		assert.Equal(t, []string{"a", "zero"}, q.awaitDone(2))
	},
	"an error that no CATCH block sees is charged to its own message": func(t *testing.T, q queue) {
		q.declareWith(header+record+` IF @Body = N'bad' SELECT 1 FROM $.Missing;`, `, @ImmediateRetries = 1`)
		q.send("a", "b", "c", "bad", "d", "e")
		failed := q.awaitErrored(1)[0]
		assert.Equal(t, []any{"bad", 2}, []any{failed.Body, failed.Attempts})
		assert.Equal(t, []string{"a", "b", "c", "d", "e"}, q.awaitDone(5))
		assert.Equal(t, 5, value[int](q, `SELECT SUM(Attempt) FROM $.Done`))
	},
	"a failed table of messages is split until the culprit is alone": func(t *testing.T, q queue) {
		q.declareWith(` PROCEDURE $.Handle @Messages broker.MessageBatch READONLY AS
			INSERT INTO $.Done (Step, Body, Attempt) SELECT MessageId, Body, Attempt FROM @Messages;
			IF EXISTS (SELECT 1 FROM @Messages WHERE Body = N'bad') THROW 50007, N'It is broken.', 1;`, "")
		q.send("a", "b", "c", "bad", "d", "e")
		assert.Equal(t, []errored{{"bad", 50007, 1, broken}}, q.awaitErrored(1))
		assert.Equal(t, []string{"a", "b", "c", "d", "e"}, q.awaitDone(5))
		assert.Equal(t, 5, value[int](q, `SELECT SUM(Attempt) FROM $.Done`))
	},
	"a procedure that receives for itself gets five attempts": func(t *testing.T, q queue) {
		q.declareWith(` PROCEDURE $.Handle AS
			DECLARE @Body nvarchar(max), @Attempt int, @Rows int;
			BEGIN TRANSACTION;
			EXEC broker.ReceiveOne N'$', @Body = @Body OUTPUT, @RowsReceived = @Rows OUTPUT;
			IF @Rows = 1`+record+failIfBroken+` COMMIT;`, "")
		q.send("bad", "a")
		assert.Equal(t, []errored{{"bad", 50007, 5, broken}}, q.awaitErrored(1))
		assert.Equal(t, []string{"a"}, q.awaitDone(1))
		assert.Equal(t, 5, q.failures())
	},
	"deadlocks are not charged until there have been 25": func(t *testing.T, q queue) {
		q.declareWith(header+`DECLARE @Failure bigint; SET @Failure = NEXT VALUE FOR $.Failures;
			RAISERROR (N'A deadlock, by its severity.', 13, 1);`, "")
		q.send("a")
		failed := q.awaitErrored(1)[0]
		assert.Equal(t, []int{51103, 0}, []int{failed.ErrorNumber, failed.Attempts})
		assert.Equal(t, 25, q.failures())
	},
	"a policy out of range is refused and changes nothing": func(t *testing.T, q queue) {
		q.declare(`, @ImmediateRetries = 2`)
		for parameter, wrong := range map[string]string{
			"@RetryCycles": "-1", "@RetryDelaySeconds": "-1", "@Backoff": "N'linear'", "@MaxRetryDelaySeconds": "0", "@OnError": "N'drop'",
			"@TimeToLiveSeconds": "-1", "@MaxMessageBytes": "-1", "@HandlerTimeoutSeconds": "-1", "@BreakAfterFailures": "-1", "@HistoryDays": "-1",
		} {
			assert.Contains(t, q.fails(51001, `EXEC broker.DeclareQueue N'$', @ImmediateRetries = 9, `+parameter+" = "+wrong), parameter)
		}
		assert.Equal(t, 2, value[int](q, `SELECT ImmediateRetries FROM broker.Queues WHERE Name = N'$'`))
	},
	"MakeAsync stores every setting and keeps those that are omitted": func(t *testing.T, q queue) {
		q.run(`CREATE` + usual + `
			GO
			EXEC broker.DeclareQueue N'$';
			EXEC broker.MakeAsync N'$.Handle', @OnError = N'SKIP', @ImmediateRetries = 1, @RetryCycles = 2, @RetryDelaySeconds = 3,
				@Backoff = N'EXPONENTIAL', @MaxRetryDelaySeconds = 4, @DeadLetterQueue = N'$', @FailOnReturnCode = 1, @TimeToLiveSeconds = 5,
				@MaxMessageBytes = 6, @HandlerTimeoutSeconds = 7, @BreakAfterFailures = 8, @HistoryDays = 9, @ContextKeys = N'Tenant';
			EXEC broker.MakeAsync N'$.Handle';`)
		assert.Equal(t, q.sql("SKIP 1 2 3 EXPONENTIAL 4 $ 1 5 6 7 8 9 Tenant"), value[string](q, `
			SELECT CONCAT(OnError, ' ', ImmediateRetries, ' ', RetryCycles, ' ', RetryDelaySeconds, ' ', Backoff, ' ', MaxRetryDelaySeconds, ' ',
				DeadLetterQueue, ' ', CAST(FailOnReturnCode AS int), ' ', TimeToLiveSeconds, ' ', MaxMessageBytes, ' ', HandlerTimeoutSeconds, ' ',
				BreakAfterFailures, ' ', HistoryDays, ' ', ContextKeys)
			FROM broker.Queues WHERE Name = N'$.Handle'`))
	},
}

func TestCountsAreExactAcrossRestartsAndActivators(t *testing.T) {
	t.Parallel()
	q := newQueue(testdb.New(t), "counted")
	q.declare(`, @ImmediateRetries = 2, @RetryCycles = 1, @RetryDelaySeconds = 600, @MaxQueueReaders = 4`)
	q.send("k:bad")
	stop := q.db.Activate()
	q.awaitDelay(3)
	stop()

	q.db.Activate()
	q.db.Activate()
	waitFor(q, 2, `SELECT COUNT(*) FROM broker.Activators`)
	q.skipDelay()
	assert.Equal(t, []errored{{"bad", 50007, 6, broken}}, q.awaitErrored(1))
	assert.Equal(t, 6, q.failures())
}
