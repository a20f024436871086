package port_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/activation"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

// Parts of activation procedures, in native T-SQL.
const (
	receiveTop = `RECEIVE TOP (1) @Handle = conversation_handle, @Body = CAST(message_body AS nvarchar(50)) FROM $Queue`
	logBody    = `INSERT dbo.$Log VALUES (@Body);`
	throwIfBad = `IF @Body LIKE N'bad%' THROW 50077, N'The job failed.', 1;`
	// endlessLoop would log a receive that came back empty or threw.
	endlessLoop = `WHILE 1 = 1 BEGIN TRY BEGIN TRANSACTION; WAITFOR (` + receiveTop + `);` + logBody + `COMMIT; END TRY
		BEGIN CATCH IF @@TRANCOUNT > 0 ROLLBACK; INSERT dbo.$Log VALUES (N'caught'); END CATCH;`
	timedReceive = `BEGIN TRANSACTION; WAITFOR (` + receiveTop + `), TIMEOUT %d; IF @@ROWCOUNT = 0 BEGIN ROLLBACK; RETURN; END;`
)

func TestAWaitWithNoTimeoutNeverReturnsEmpty(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testdb.New(t))
	f.activate(1, endlessLoop)
	stopActivator := f.d.Activate()
	expected := "0"
	f.send(expected)
	for i, scripts := range [][2]string{
		{`EXEC broker.PauseQueue N'$Queue';`, `EXEC broker.ResumeQueue N'$Queue';`},
		{`ALTER QUEUE $Queue WITH ACTIVATION (STATUS = OFF);`, `ALTER QUEUE $Queue WITH ACTIVATION (STATUS = ON);`},
	} {
		f.waitForList(expected, logEntries)
		f.run(scripts[0])
		f.waitForList("0", readerCount)
		f.send(fmt.Sprint(i + 1))
		f.requireList(expected, logEntries)
		f.run(scripts[1])
		expected += fmt.Sprint(", ", i+1)
	}
	f.waitForList(expected, logEntries)
	stopActivator()
	f.requireList(expected, logEntries)

	// The queue's timeout ends the wait too, and is no failure.
	f.run(`EXEC broker.DeclareQueue N'$Queue', @HandlerTimeoutSeconds = 4;`)
	f.d.Activate()
	f.send("3")
	f.waitForList(expected+", 3", logEntries)
	f.waitForList("0", readerCount)
	f.requireList(expected+", 3", logEntries)
	f.requireList("", erroredMessages)
	f.requireList("OK", queueState)
}

func TestALoopGivesWayAtTheReaderLimit(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	d.ActivateWith(activation.Config{MaxReaders: 1})
	other := newFixture(t, d)
	other.activate(1, receiveTop+`; IF @Body IS NOT NULL `+logBody)
	for name, body := range map[string]string{
		"with a timeout":              `WHILE 1 = 1 BEGIN ` + fmt.Sprintf(timedReceive, 3600000) + logBody + `COMMIT; END;`,
		"with no timeout":             endlessLoop,
		"that ignores empty receives": `WHILE 1 = 1 BEGIN WAITFOR (` + receiveTop + `), TIMEOUT 100; IF @@ROWCOUNT = 1 ` + logBody + ` END;`,
	} {
		t.Run(name, func(t *testing.T) {
			f, other := newFixture(t, d), &fixture{t, d.For(t), other.prefix}
			f.activate(1, body)
			f.send("first")
			f.waitForList("first", logEntries)
			other.run(`DELETE dbo.$Log;`)
			other.send("other")
			other.waitForList("other", logEntries)
			f.send("second")
			f.waitForList("first, second", logEntries)
			f.requireList("", erroredMessages)
		})
	}
}

func TestAttemptsStopAtTheirLimit(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	d.Activate()
	// The delay after the rollback leaves the message to the other readers.
	const logFailure = `BEGIN CATCH ROLLBACK; EXEC broker._Sleep 30;` + logBody
	timedLoop := `WHILE 1 = 1 BEGIN TRY ` + fmt.Sprintf(timedReceive, 100) + throwIfBad + `COMMIT; END TRY ` + logFailure
	for name, c := range map[string]struct {
		body   string
		number int
	}{
		"rethrows":                     {timedLoop + `THROW; END CATCH;`, 50077},
		"swallows the error":           {timedLoop + `END CATCH;`, 51104},
		"swallows it, with no timeout": {`WHILE 1 = 1 BEGIN TRY BEGIN TRANSACTION; WAITFOR (` + receiveTop + `);` + throwIfBad + `COMMIT; END TRY ` + logFailure + `END CATCH;`, 51104},
		"rolls back all but good bodies": {`WHILE 1 = 1 BEGIN BEGIN TRANSACTION; SET @Body = NULL; WAITFOR (` + receiveTop + `), TIMEOUT 100;
			IF @Body LIKE N'good%' COMMIT; ELSE ROLLBACK; IF @Body LIKE N'bad%' ` + logBody + ` END;`, 51104},
	} {
		t.Run("when the procedure "+name, func(t *testing.T) {
			f := newFixture(t, d)
			f.send("good1", "bad1", "good2", "bad2", "good3")
			f.run(`EXEC broker.Enqueue N'$Service', N'bad3'; EXEC broker.Enqueue N'$Service', N'good4';`)
			f.activate(3, c.body)
			f.waitForList(fmt.Sprintf("bad1 %d 5, bad2 %[1]d 5, bad3 %[1]d 5", c.number), erroredMessages)
			f.waitForList("", `SELECT Body FROM broker.Messages WHERE QueueName = N'$Queue'`)
			f.requireList("bad1 5, bad2 5, bad3 5", `SELECT CONCAT(Entry, N' ', COUNT(*)) FROM dbo.$Log GROUP BY Entry ORDER BY Entry`)
			f.run(`EXEC broker.PauseQueue N'$Queue';`)
		})
	}
}

func TestAFailureAfterTheReceiveHasCommitted(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	d.Activate()
	const throwUntilFixed = `IF NOT EXISTS (SELECT 1 FROM dbo.$Log WHERE Entry = N'fixed') ` + throwIfBad
	for name, c := range map[string]struct{ body, settings string }{
		"in a transaction":           {body: `BEGIN TRANSACTION;` + receiveTop + `; COMMIT;` + throwUntilFixed},
		"outside a transaction":      {body: receiveTop + `;` + throwUntilFixed},
		"and its dialog has ended":   {body: receiveTop + `; IF @Body IS NOT NULL END CONVERSATION @Handle;` + throwUntilFixed},
		"on a queue that retains it": {body: receiveTop + `;` + throwUntilFixed, settings: `, @Retention = 1, @HistoryDays = 1`},
	} {
		t.Run("errors the message that was received "+name, func(t *testing.T) {
			f := newFixture(t, d)
			f.run(`EXEC broker.DeclareQueue N'$Queue'` + c.settings)
			f.activate(1, c.body+`IF @Body IS NOT NULL `+logBody)
			f.send("good1", "bad", "good2")
			f.waitForList("good1, good2", logEntries)
			f.requireList("bad 50077 1", erroredMessages)
			require.Contains(t, f.getList(erroredReasons), "The job failed. The receive had already committed")
			f.run(`INSERT dbo.$Log VALUES (N'fixed'); EXEC broker.RetryErrored @Queue = N'$Queue';`)
			f.waitForList("bad, fixed, good1, good2", logEntries)
		})
	}
	t.Run("errors every message of the receive, and no earlier one", func(t *testing.T) {
		f := newFixture(t, d)
		f.send("good")
		f.run(`DECLARE @Dialog uniqueidentifier; BEGIN DIALOG @Dialog FROM SERVICE $Service TO SERVICE '$Service';
			SEND ON CONVERSATION @Dialog (N'bad1'); SEND ON CONVERSATION @Dialog (N'bad2');`)
		f.activate(1, `WHILE 1 = 1 BEGIN RECEIVE @Body = CAST(message_body AS nvarchar(50)) FROM $Queue; IF @@ROWCOUNT = 0 RETURN;`+throwIfBad+`END;`)
		f.waitForList("bad1 50077 1, bad2 50077 1", erroredMessages)
	})
	t.Run("shows in the queue's health if it follows an empty receive", func(t *testing.T) {
		f := newFixture(t, d)
		f.activate(1, `WHILE 1 = 1 BEGIN `+receiveTop+`; IF @@ROWCOUNT = 0 BREAK; END; THROW 50078, N'The summary failed.', 1;`)
		f.send("good")
		f.waitForList(f.expand("STALLED The queue is stalled: procedure [dbo].[$Reader] failed with error 50078 after it had handled its messages: The summary failed."), queueState)
		f.requireList("", erroredMessages)
	})
	t.Run("errors a job that is cancelled, and a ported queue has no timeout by default", func(t *testing.T) {
		f := newFixture(t, d)
		f.requireList("0", `SELECT HandlerTimeoutSeconds FROM broker.Queues WHERE Name = N'$Queue'`)
		f.run(`EXEC broker.DeclareQueue N'$Queue', @HandlerTimeoutSeconds = 3;`)
		f.activate(1, `BEGIN TRANSACTION;`+receiveTop+`; COMMIT; IF @Body IS NULL RETURN;`+logBody+`EXEC broker._Sleep 3600000;`)
		f.send("job")
		f.waitForList("job 51102 1", erroredMessages)
		f.requireList("job", logEntries)
	})
	testdb.WaitFor(d, 0, `SELECT COUNT(*) FROM broker._ReceivedMessages`)
}

func TestAJobOutsideATransactionIsErroredWhenItsReaderIsLost(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testdb.New(t))
	f.run(`CREATE TABLE dbo.$Release (IsReleased bit NULL);`)
	f.activate(1, `WHILE 1 = 1 BEGIN WAITFOR (`+receiveTop+`);`+logBody+`
		WHILE @Body = N'running' AND NOT EXISTS (SELECT 1 FROM dbo.$Release) EXEC broker._Sleep 20;
		IF @Body = N'running' THROW 50077, N'The job failed.', 1; END;`)
	killActivatorAfter := func(body, expected string) {
		activator := testdb.StartActivator(t, "run", "--dsn", f.d.DSN, "--lease", "3s")
		f.send(body)
		f.waitForList(expected, logEntries)
		f.waitForList(map[string]string{"running": body}[body], `SELECT Body FROM broker._ReceivedMessages WITH (NOLOCK)`)
		activator.Kill()
	}
	killActivatorAfter("done", "done")
	killActivatorAfter("running", "done, running")
	f.run(`UPDATE broker._Readers SET ReceivedAt = DATEADD(hour, -1, ReceivedAt);`)
	f.requireList("LONG_RUN", `SELECT Finding FROM broker._LongRunFindings`)
	// Babelfish goes on running the procedure of a dead client.
	f.run(`INSERT dbo.$Release VALUES (1);`)
	f.d.Activate()
	f.waitForList("running 51109 1", erroredMessages)
}

func TestAMessageThatBreaksItsConnectionIsErrored(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testdb.New(t))
	f.run(`CREATE TABLE dbo.$Sessions (SessionId int NOT NULL);`)
	f.activate(1, `INSERT dbo.$Sessions VALUES (@@SPID); BEGIN TRANSACTION;`+receiveTop+`;
		IF @Body = N'bad' EXEC broker._Sleep 3600000; IF @Body IS NOT NULL `+logBody+`COMMIT;`)
	f.send("bad", "good")
	// The limit is 25 interruptions.
	f.run(`UPDATE broker._Messages SET Interruptions = 23;`)
	f.d.Activate()
	for range 2 {
		f.waitForList("1", `SELECT COUNT(*) FROM dbo.$Sessions`)
		sessionID := f.getList(`SELECT SessionId FROM dbo.$Sessions`)
		f.run(`DELETE dbo.$Sessions;`)
		f.run(`KILL ` + sessionID)
	}
	f.waitForList("good", logEntries)
	f.requireList("bad 51103 0", erroredMessages)
}

func TestAnAlteredProcedureIsAnalysedAgain(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testdb.New(t))
	f.d.Activate()
	const logContext = `DECLARE @Handle uniqueidentifier, @Body nvarchar(50);` + receiveTop + `;
		IF @@ROWCOUNT = 0 RETURN; INSERT dbo.$Log VALUES (CONCAT(@Body, CAST(SESSION_CONTEXT(N'Tenant') AS nvarchar(50))));`
	f.activate(1, `RETURN;`)
	f.run(`ALTER PROCEDURE dbo.$Reader AS ` + logContext + `EXEC sp_set_session_context N'Tenant', N' leaked';`)
	f.send("first", "second", "third")
	f.waitForList("first, second, third", logEntries)
	f.requireList("1", `SELECT COUNT(*) FROM broker._RunnerSettings WHERE ChangesSession = 1`)
}

func TestNativeStatementsOutsideActivation(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	t.Run("GET CONVERSATION GROUP sets the row count", func(t *testing.T) {
		f := newFixture(t, d)
		query := ported(t, f.expand(`DECLARE @Group uniqueidentifier = NEWID(); WAITFOR (GET CONVERSATION GROUP @Group FROM $Queue), TIMEOUT 10;
			SELECT CONCAT(@@ROWCOUNT, N' ', CASE WHEN @Group IS NULL THEN 0 ELSE 1 END);`))
		f.requireList("0 0", query)
		f.send("one")
		f.requireList("1 1", query)
	})
	t.Run("a RECEIVE whose column list fails leaves its messages", func(t *testing.T) {
		f := newFixture(t, d)
		f.send("text")
		for _, top := range []string{"TOP (1)", ""} {
			for _, expression := range []string{"CAST(CAST(message_body AS nvarchar(9)) AS int)", "1 / message_sequence_number"} {
				session := f.d.Session()
				require.Error(t, session.Try(ported(t, f.expand(`DECLARE @Number int; RECEIVE `+top+` @Number = `+expression+` FROM $Queue;`))))
				require.Zero(t, testdb.Value[int](session, `SELECT @@TRANCOUNT`))
				f.requireList("1", `SELECT COUNT(*) FROM $Queue`)
			}
		}
	})
	t.Run("sys.service_queues lists every queue", func(t *testing.T) {
		f := newFixture(t, d)
		f.run(`CREATE QUEUE $B; CREATE QUEUE $C; CREATE QUEUE $D;`)
		f.requireList(f.expand("$B, $C, $D, $Queue"), ported(t, f.expand(`SELECT name FROM sys.service_queues
			WHERE name LIKE N'$[A-Z]%' AND object_id = OBJECT_ID(name) AND (create_date IS NULL OR create_date <= modify_date) ORDER BY name`)))
	})
}
