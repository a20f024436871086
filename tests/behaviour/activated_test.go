package behaviour_test

import "testing"

const (
	receiveVariables = `DECLARE @Body nvarchar(max), @Rows int, @Group uniqueidentifier;`
	receiveOne       = `EXEC broker.ReceiveOne N'$Server', @RowsReceived = @Rows OUTPUT, @Body = @Body OUTPUT;`
	recordOrThrow    = `IF @Rows = 1 INSERT INTO dbo.$Seen (Text) VALUES (@Body); IF @Rows = 1 AND @Body = N'poison' THROW 50005, N'Poison.', 1;`
	receiveAndCommit = `BEGIN TRANSACTION;` + receiveOne + recordOrThrow + `COMMIT;`
	swallowErrors    = `BEGIN TRY ` + receiveAndCommit + ` END TRY BEGIN CATCH IF @@TRANCOUNT > 0 ROLLBACK; END CATCH;`
)

// Procedures without parameters receive for themselves, as under native activation.
func TestActivatedProcedures(t *testing.T) {
	t.Parallel()
	g := newSharedDatabase(t)
	g.d.Activate()
	g.runSubtest("one with no loop is called again, outside any transaction", func(s *fixture) {
		s.handleWith(`AS `+receiveVariables+`IF @@TRANCOUNT > 0 RETURN; PRINT N'ignored'; SELECT 1 AS Ignored;`+receiveAndCommit+`RETURN 9;`, "")
		s.begin("one", "two", "three")
		s.waitForResult("one, two, three", seen)
		s.shows("OK", health)
	})
	g.runSubtest("readers share the groups, up to the limit", func(s *fixture) {
		s.run(`CREATE TABLE dbo.$Gate (Passes int NOT NULL); INSERT INTO dbo.$Gate VALUES (0);`)
		s.handleWith(`AS `+receiveVariables+`BEGIN TRANSACTION;`+receiveOne+`UPDATE dbo.$Gate SET Passes = Passes + @Rows; COMMIT;`, `, @MaxQueueReaders = 2`)
		keeper := s.transaction()
		keeper.run(`UPDATE dbo.$Gate SET Passes = 0;`)
		for range 4 {
			s.begin("work")
		}
		const readers = `SELECT Readers FROM broker.QueueHealth WHERE QueueName = N'$Server'`
		s.waitForResult("2", readers)
		s.letTheActivatorLook()
		s.shows("2", readers)
		keeper.run(`COMMIT;`)
		s.waitForResult("4", `SELECT Passes FROM dbo.$Gate`)
	})
	poisonMessages(g)
	stalls(g)
}

func poisonMessages(g *sharedDatabase) {
	for name, c := range map[string]struct{ body, number string }{
		"throws":                      {`SET XACT_ABORT ON;` + receiveAndCommit, "50005"},
		"swallows the error":          {swallowErrors, "51104"},
		"swallows it in a loop":       {`SET @Rows = 1; WHILE @Rows > 0 BEGIN ` + swallowErrors + ` END;`, "51104"},
		"rolls back to a savepoint":   {`BEGIN TRANSACTION; SAVE TRANSACTION part;` + receiveOne + `IF @Body = N'poison' ROLLBACK TRANSACTION part; ELSE BEGIN ` + recordOrThrow + `END; COMMIT;`, "51104"},
		"leaves its transaction open": {`BEGIN TRANSACTION;` + receiveOne + `IF @Body = N'poison' RETURN;` + recordOrThrow + `COMMIT;`, ""},
		"loops for ever":              {`WHILE NOT EXISTS (SELECT 1 FROM dbo.$Seen WITH (NOLOCK) WHERE Text = N'behind') BEGIN ` + swallowErrors + ` END;`, "51104"},
	} {
		g.runSubtest("a poison message is errored after five attempts when the procedure "+name, func(s *fixture) {
			s.handleWith(`AS `+receiveVariables+c.body, "")
			s.begin("before", "poison", "behind")
			s.begin("other")
			s.waitForResult("poison 5", `SELECT CONCAT(Body, N' ', Attempts) FROM broker.ErroredMessages WHERE QueueName = N'$Server'`)
			s.waitForResult("before, other", seen)
			s.Contains(s.list(errored), "poison "+c.number)
			s.shows("behind HELD", `SELECT CONCAT(Body, N' ', State) FROM broker.Messages WHERE QueueName = N'$Server'`)
			s.shows("OK", health)
			s.run(`EXEC broker.DiscardErrored @Queue = N'$Server';`)
			s.waitForResult("before, other, behind", seen)
		})
	}
	g.runSubtest("a poison message does not stop a procedure that loops for ever and rolls back empty receives", func(s *fixture) {
		s.handleWith(`AS `+receiveVariables+`WHILE NOT EXISTS (SELECT 1 FROM dbo.$Seen WHERE Text = N'other')
			BEGIN
				BEGIN TRANSACTION;`+receiveOne+`
				IF @Rows = 0 OR @Body = N'poison' ROLLBACK;
				ELSE BEGIN INSERT INTO dbo.$Seen (Text) VALUES (@Body); COMMIT; END;
			END;`, `, @Activation = 0`)
		s.begin("poison")
		s.begin("other")
		s.run(`EXEC broker.DeclareQueue N'$Server', @Activation = 1;`)
		s.waitForResult("other", seen)
		s.waitForResult("poison 51104", errored)
	})
	g.runSubtest("only the culprit is errored when several messages are rolled back together", func(s *fixture) {
		s.handleWith(`AS `+receiveVariables+`SET XACT_ABORT ON; BEGIN TRANSACTION; EXEC broker.Receive N'$Server';
			IF NOT EXISTS (SELECT 1 FROM broker.Messages WHERE QueueName = N'$Server' AND Body = N'poison')
			   AND NOT EXISTS (SELECT 1 FROM broker.ErroredMessages WHERE QueueName = N'$Server') THROW 50005, N'Poison.', 1;
			COMMIT;`, `, @Activation = 0, @OnError = N'SKIP'`)
		s.begin("before", "poison", "behind")
		s.run(`EXEC broker.DeclareQueue N'$Server', @Activation = 1;`)
		s.waitForResult("poison 50005", errored)
		s.waitForResult("", waiting)
	})
	g.runSubtest("only the culprit is errored when a transaction gathers several receives before it fails", func(s *fixture) {
		s.handleWith(`AS `+receiveVariables+`SET XACT_ABORT ON; BEGIN TRANSACTION; SET @Rows = 1;
			WHILE @Rows > 0 BEGIN `+receiveOne+`IF @Rows = 1 INSERT INTO dbo.$Seen (Text) VALUES (@Body); END;
			IF EXISTS (SELECT 1 FROM dbo.$Seen WHERE Text = N'poison') THROW 50005, N'Poison.', 1;
			COMMIT;`, `, @Activation = 0, @OnError = N'SKIP'`)
		s.begin("before", "poison", "behind")
		s.run(`EXEC broker.Enqueue N'$Server', N'one-way'; EXEC broker.DeclareQueue N'$Server', @Activation = 1;`)
		s.waitForResult("before, behind, one-way", seen)
		s.shows("poison 50005", errored)
	})
}

func stalls(g *sharedDatabase) {
	for name, c := range map[string]struct{ body, reason string }{
		"never receives":           {`RETURN;`, "without receiving"},
		"fails before it receives": {`THROW 50006, N'Broken.', 1;`, "Broken."},
		"reads another queue":      {`EXEC broker.ReceiveOne N'$Client';`, "without receiving"},
		"only locks a group":       {`EXEC broker.GetConversationGroup N'$Server', @Group OUTPUT;`, "without receiving"},
		"filters everything out":   {`SET @Group = NEWID(); EXEC broker.ReceiveOne N'$Server', @WhereConversationGroupId = @Group;`, "without receiving"},
	} {
		g.runSubtest("the queue is stalled until the fix when the procedure "+name, func(s *fixture) {
			s.handleWith(`AS `+receiveVariables+c.body, "")
			s.begin("patient")
			s.waitForResult("STALLED", health)
			s.Contains(s.list(`SELECT Reason FROM broker.QueueHealth WHERE QueueName = N'$Server'`), c.reason)
			s.run(`ALTER PROCEDURE dbo.$Handler AS ` + receiveVariables + receiveAndCommit)
			s.run(`EXEC broker.ResumeQueue N'$Server';`)
			s.waitForResult("patient", seen)
			s.waitForResult("OK", health)
		})
	}
	g.runSubtest("one that loops without receiving is stopped, and the queue resumes by itself after the fix", func(s *fixture) {
		s.run(`CREATE TABLE dbo.$Fixed (Yes int NULL);`)
		s.handleWith(`AS `+receiveVariables+`WHILE NOT EXISTS (SELECT 1 FROM dbo.$Fixed) EXEC broker.ReceiveOne N'$Client', @TimeoutMs = 100;`+receiveAndCommit,
			`, @HandlerTimeoutSeconds = 1`)
		s.begin("patient")
		s.waitForResult("STALLED", health)
		s.run(`EXEC broker.DeclareQueue N'$Server', @HandlerTimeoutSeconds = 600; INSERT INTO dbo.$Fixed VALUES (1);`)
		s.waitForResult("patient", seen)
		s.waitForResult("OK", health)
	})
	g.runSubtest("a procedure that reads only groups is stalled by a one-way message", func(s *fixture) {
		s.handleWith(`AS `+receiveVariables+`EXEC broker.GetConversationGroup N'$Server', @Group OUTPUT;
			IF @Group IS NOT NULL EXEC broker.ReceiveOne N'$Server', @WhereConversationGroupId = @Group;`, "")
		s.run(`EXEC broker.Enqueue N'$Server', N'one-way';`)
		s.waitForResult("STALLED", health)
	})
}
