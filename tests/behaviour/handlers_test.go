package behaviour_test

import (
	"strings"
	"testing"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

const (
	seen   = `SELECT Text FROM dbo.$Seen ORDER BY Step`
	health = `SELECT State FROM broker.QueueHealth WHERE QueueName = N'$Server'`
)

// handleWith makes dbo.$Handler, from its parameters and body, the procedure of $Server. It may write to dbo.$Seen.
func (s *fixture) handleWith(definition, queueOptions string) {
	s.t.Helper()
	s.run(`CREATE TABLE dbo.$Seen (Step int IDENTITY PRIMARY KEY, Text nvarchar(4000) NULL);
		GO
		CREATE PROCEDURE dbo.$Handler ` + definition + `
		GO
		EXEC broker.DeclareQueue N'$Server', N'dbo.$Handler'` + queueOptions)
}

const recordBody = `@Body nvarchar(max) AS INSERT INTO dbo.$Seen (Text) VALUES (@Body);`

func TestHandlers(t *testing.T) {
	t.Parallel()
	g := newSharedDatabase(t)
	g.d.Activate()
	shapes(g)
	misfits(g)
	systemMessages(g)
	activationSettings(g)
}

func shapes(g *sharedDatabase) {
	g.runSubtest("named parameters get the parts of a message", func(s *fixture) {
		s.handleWith(`@attempt int, @SentAt datetime2, @MessageType sysname, @ConversationGroupId uniqueidentifier, @Body nvarchar(max),
			@BinaryBody varbinary(max), @MessageId bigint, @SenderLogin nvarchar(128), @ConversationHandle uniqueidentifier AS
			INSERT INTO dbo.$Seen (Text)
			SELECT CONCAT(@MessageType, N' ', @Body, DATALENGTH(@BinaryBody), N' ', @attempt) FROM broker.ConversationEndpoints
			WHERE ConversationHandle = @ConversationHandle AND ConversationGroupId = @ConversationGroupId AND IsInitiator = 0
			  AND @SenderLogin = SUSER_SNAME() AND @SentAt <= SYSUTCDATETIME() AND @MessageId > 0;
			EXEC broker.Send @ConversationHandle, N'Answer', N'thanks';`, "")
		s.run(`EXEC broker.Send @p1, N'Ask', N'text'; EXEC broker.Send @p1, @BinaryBody = 0x010203;`, s.begin())
		s.waitForResult("Ask text 1, DEFAULT 3 1", seen)
		s.waitForResult("thanks, thanks", waiting)
		s.fails(51014, `EXEC broker.Receive N'$Server';`)
	})
	g.runSubtest("a table-valued parameter gets batches in order", func(s *fixture) {
		s.handleWith(`@Batch broker.MessageBatch READONLY AS INSERT INTO dbo.$Seen (Text) SELECT Body FROM @Batch ORDER BY Ordinal;`, "")
		s.end(s.begin("one", "two", "three"))
		s.waitForResult("", states)
		s.waitForResult("one, two, three", seen)
	})
	g.runSubtest("other shapes are refused when declared", func(s *fixture) {
		for _, parameters := range []string{
			`@Count int`, `@First nvarchar(10), @Second nvarchar(10)`, `@Body nvarchar(max) OUTPUT`, `@MessageId int`,
			`@Body nvarchar(max), @Extra int`, `@List broker.MessageList READONLY`, `@Batch broker.MessageBatch READONLY, @Body nvarchar(max)`,
		} {
			s.run(`CREATE PROCEDURE dbo.$Odd ` + parameters + ` AS RETURN 0;`)
			s.Contains(s.fails(51018, `EXEC broker.DeclareQueue N'$Server', N'dbo.$Odd';`), "because of parameter @")
			s.run(`DROP PROCEDURE dbo.$Odd;`)
		}
		s.run(`CREATE FUNCTION dbo.$Function () RETURNS int AS BEGIN RETURN 1; END;`)
		s.fails(51017, `EXEC broker.DeclareQueue N'$Server', N'dbo.$Function';`)
		s.fails(51017, `EXEC broker.DeclareQueue N'$Server', N'#Temporary';`)
		s.fails(51018, `EXEC broker.DeclareQueue N'$Server', N'broker.DropPriority';`)
		s.receives("", `N'$Server'`)
	})
}

func misfits(g *sharedDatabase) {
	for _, c := range []struct{ parameter, record, fits, expected, misfit string }{
		{"nvarchar(4)", "@Payload", "N'four'", "four", "N'fives'"},
		{"nvarchar(3)", "@Payload", "N'ab '", "ab ", "N'abc '"},
		{"varchar(max)", "@Payload", "N'plain'", "plain", "N'漢字'"},
		{"nvarchar(max)", "@Payload", "N'text'", "text", "@BinaryBody = 0x01"},
		{"varbinary(2)", "DATALENGTH(@Payload)", "@BinaryBody = 0x0100", "2", "@BinaryBody = 0x010000"},
		{"xml", "CAST(@Payload AS nvarchar(100))", "N'<a>1</a>'", "<a>1</a>", "N'<open>'"},
	} {
		g.runSubtest("a body that does not fit is errored whole: "+c.parameter, func(s *fixture) {
			if c.parameter == "varchar(max)" {
				testdb.Require(s.t, testdb.DocumentedSemantics) // Babelfish's varchar holds any character.
			}
			s.handleWith(`@Payload `+c.parameter+` AS INSERT INTO dbo.$Seen (Text) VALUES (`+c.record+`);`, "")
			s.run(`EXEC broker.Enqueue N'$Server', ` + c.misfit + `; EXEC broker.Enqueue N'$Server', ` + c.fits)
			s.waitForResult(c.expected, seen)
			s.waitForResult("51106", `SELECT ErrorNumber FROM broker.ErroredMessages WHERE QueueName = N'$Server'`)
			if text, isText := strings.CutPrefix(c.misfit, "N'"); isText {
				s.shows(strings.TrimSuffix(text, "'"), `SELECT Body FROM broker.ErroredMessages WHERE QueueName = N'$Server'`)
			}
		})
	}
}

func systemMessages(g *sharedDatabase) {
	g.runSubtest("the activator ends dialogs and files Errors", func(s *fixture) {
		s.handleWith(recordBody, "")
		s.end(s.begin("ended"))
		s.waitForResult("", states)
		failed := s.begin("failed")
		s.waitForResult("ended, failed", seen)
		s.run(`EXEC broker.EndConversation @p1, 42, N'It''s <off>.';`, failed)
		s.waitForResult("", states)
		s.waitForResult("42 It's <off>.", `SELECT CONCAT(ErrorNumber, N' ', ErrorMessage) FROM broker.ErroredMessages WHERE QueueName = N'$Server'`)
		s.shows("ended, failed", seen)
	})
	g.runSubtest("DELIVER leaves them to the handler, and a timer activates it", func(s *fixture) {
		s.handleWith(`@MessageType nvarchar(256) AS INSERT INTO dbo.$Seen (Text) VALUES (@MessageType);`, `, @SystemMessages = N'DELIVER'`)
		s.end(s.begin("one"))
		s.waitForResult("DEFAULT, "+endDialogType, seen)
		s.shows("DI", states)
		s.run(`EXEC broker.BeginConversationTimer @p1, 1;`, s.beginWith(`N'$Server', N'$Client'`))
		s.waitForResult("DEFAULT, "+endDialogType+", "+timerType, seen)
	})
}

// letTheActivatorLook returns once the activator has handled messages sent after everything so far.
func (s *fixture) letTheActivatorLook() {
	s.t.Helper()
	s.run(`IF OBJECT_ID(N'dbo.Ignore') IS NULL EXEC (N'CREATE PROCEDURE dbo.Ignore @Body nvarchar(max) AS RETURN 0;');
		EXEC broker.DeclareQueue N'Marks', N'dbo.Ignore'; EXEC broker.DeclareService N'Marks', N'Marks', N'DEFAULT';`)
	for range 2 {
		s.run(`EXEC broker.Enqueue N'Marks';`)
		s.waitForResult("0", `SELECT Depth FROM broker.QueueHealth WHERE QueueName = N'Marks'`)
	}
}

func activationSettings(g *sharedDatabase) {
	for off, on := range map[string]string{"@Activation = 0": "@Activation = 1", "@MaxQueueReaders = 0": "@MaxQueueReaders = 1", "@Status = 0": "@Status = 1"} {
		g.runSubtest("nothing runs with "+off+", and the backlog runs afterwards", func(s *fixture) {
			s.handleWith(recordBody, ", "+off)
			s.begin("one", "two")
			s.run(`EXEC broker.DeclareQueue N'$Server', N'dbo.$Handler';`)
			s.letTheActivatorLook()
			s.shows("", seen)
			s.run(`EXEC broker.DeclareQueue N'$Server', ` + on)
			s.waitForResult("one, two", seen)
		})
	}
	g.runSubtest("a paused queue stays paused when it is declared again", func(s *fixture) {
		s.handleWith(recordBody, "; EXEC broker.PauseQueue N'$Server';")
		s.begin("one")
		s.run(`EXEC broker.DeclareQueue N'$Server', N'dbo.$Handler', @Status = 1, @Activation = 1;`)
		s.letTheActivatorLook()
		s.shows("", seen)
		s.run(`EXEC broker.ResumeQueue N'$Server';`)
		s.waitForResult("one", seen)
	})
	g.runSubtest("a dropped procedure holds its queue, until the handler is removed", func(s *fixture) {
		s.handleWith(recordBody, "; DROP PROCEDURE dbo.$Handler;")
		s.begin("one")
		s.waitForResult("HELD", health)
		s.shows("[dbo].[$Handler]", `SELECT ProcedureName FROM broker.Queues WHERE Name = N'$Server'`)
		s.run(`EXEC broker.DeclareQueue N'$Server', N'';`)
		s.receives("one", `N'$Server', @TimeoutMs = 60000`)
		s.waitForResult("OK", health)
	})
}
