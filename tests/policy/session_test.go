package policy_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tablebroker/tablebroker/activation"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

const (
	// noteTenant adds the session's tenant to the body.
	noteTenant = `
		SET @Body = CONCAT(@Body, N'=', CAST(SESSION_CONTEXT(N'Tenant') AS nvarchar(100)));`
	setTenant = `
		EXEC sp_set_session_context N'Tenant', N'left';`
)

// sendAs sends a body from a session whose tenant is the value of a T-SQL variable of the given declaration.
func (q queue) sendAs(declaration, body string) {
	q.db.Session().Run(q.sql(`DECLARE @Tenant ` + declaration + `; EXEC sp_set_session_context N'Tenant', @Tenant; EXEC broker.Enqueue N'$', N'` + body + `';`))
}

// leavesNoTenant runs enough messages for batches to form, and shows that none sees what an earlier one set.
func leavesNoTenant(setUp func(queue)) func(*testing.T, queue) {
	return func(t *testing.T, q queue) {
		setUp(q)
		q.send("a", "b", "c", "d")
		assert.Equal(t, []string{"a=", "b=", "c=", "d="}, q.awaitDone(4))
	}
}

var sessionCases = cases{
	"a handler is told who sent its message, and when": func(t *testing.T, q queue) {
		q.declareWith(` PROCEDURE $.Handle @SenderLogin nvarchar(128), @SentAt datetime2 AS
			INSERT INTO $.Done (Step, Body) VALUES (DATEDIFF(second, @SentAt, SYSUTCDATETIME()), @SenderLogin);`, "")
		q.send("a")
		assert.Equal(t, []string{value[string](q, `SELECT SUSER_SNAME()`)}, q.awaitDone(1))
		assert.InDelta(t, 60, value[int](q, `SELECT Step FROM $.Done`), 60)
	},
	"each message runs with its sender's context, or with none": func(t *testing.T, q queue) {
		q.declareWith(header+noteTenant+record, `, @ContextKeys = N'Region, Tenant', @Activation = 0`)
		q.sendAs(`int = 7`, "a")
		q.sendAs(`nvarchar(20) = N'é%1E''; --'`, "b")
		q.sendAs(`int`, "c")
		q.sendAs(`bigint = 9000000000`, "d")
		q.sendAs(`uniqueidentifier = '11111111-2222-3333-4444-555555555555'`, "e")
		q.run(`EXEC broker.DeclareQueue N'$', @Activation = 1`)
		assert.Equal(t, []string{"a=7", "b=é%1E'; --", "c=", "d=9000000000", "e=11111111-2222-3333-4444-555555555555"}, q.awaitDone(5))
	},
	"a call and a table of messages get their sender's context": func(t *testing.T, q queue) {
		q.declareWith(` PROCEDURE $.Handle @Messages broker.MessageBatch READONLY AS
			INSERT INTO $.Done (Step, Body) SELECT MessageId, CONCAT(Body, N'=', CAST(SESSION_CONTEXT(N'Tenant') AS int)) FROM @Messages;`,
			`, @ContextKeys = N'Tenant', @Activation = 0`)
		q.run(`CREATE PROCEDURE $.Note @Body nvarchar(200), @Attempt int = 1 AS ` + noteTenant + record + `
			GO
			EXEC broker.MakeAsync N'$.Note', @ContextKeys = N'Tenant';`)
		q.sendAs(`int = 1`, "a")
		q.sendAs(`int = 2`, "b")
		q.sendAs(`int = 3`, "c")
		q.db.Session().Run(q.sql(`EXEC sp_set_session_context N'Tenant', 4; EXEC $.NoteAsync N'd'; EXEC broker.DeclareQueue N'$', @Activation = 1;`))
		assert.ElementsMatch(t, []string{"a=1", "b=2", "c=3", "d=4"}, q.awaitDone(4))
	},
	"a key that the handler reads is carried beside the declared ones": func(t *testing.T, q queue) {
		q.declareWith(header+noteTenant+record, `, @ContextKeys = N'Region'`)
		q.sendAs(`int = 7`, "a")
		assert.Equal(t, []string{"a=7"}, q.awaitDone(1))
	},
	"context that a handler sets does not reach the next message": leavesNoTenant(func(q queue) {
		q.declareWith(header+noteTenant+record+setTenant, "")
	}),
	"nor does context beside the declared keys": leavesNoTenant(func(q queue) {
		q.declareWith(header+noteTenant+record+setTenant, `, @ContextKeys = N'Region'`)
	}),
	"nor does context that a handler sets after it was altered": leavesNoTenant(func(q queue) {
		q.declare("")
		q.run("ALTER" + header + noteTenant + record + setTenant)
	}),
	"nor does context that is set two procedures down": leavesNoTenant(func(q queue) {
		q.run("CREATE PROCEDURE $.Adopt$ AS" + setTenant + "\nGO\nCREATE PROCEDURE $.Prepare$ AS EXEC $.Adopt$;")
		q.declareWith(header+noteTenant+record+` EXEC $.Prepare$;`, "")
	}),
	"nor does context that a trigger sets": leavesNoTenant(func(q queue) {
		q.run("CREATE TABLE $.Audit$ (Number int NULL);\nGO\nCREATE TRIGGER Audited$ ON $.Audit$ AFTER INSERT AS" + setTenant)
		q.declareWith(header+noteTenant+record+` INSERT INTO $.Audit$ VALUES (1);`, "")
	}),
	"nor does a declared key that a handler makes read-only": func(t *testing.T, q queue) {
		testdb.Require(t, testdb.DocumentedSemantics)
		leavesNoTenant(func(q queue) {
			q.declareWith(header+noteTenant+record+` EXEC sp_set_session_context N'Tenant', N'left', @read_only = 1;`, `, @ContextKeys = N'Tenant'`)
		})(t, q)
	},
	"SET options and temporary tables do not reach the next message": func(t *testing.T, q queue) {
		q.declareWith(header+`
			SET @Body = CONCAT(@@LOCK_TIMEOUT, ' ', @@OPTIONS & 16384, ' ', OBJECT_ID(N'tempdb..#Scratch'));`+record+`
			CREATE TABLE #Scratch (Number int);
			SET XACT_ABORT ON; SET LOCK_TIMEOUT 50000; SET ROWCOUNT 1;`, "")
		q.send("a", "b", "c", "d", "k:e", "k:f")
		assert.Equal(t, strings.Repeat("-1 0 ", 6), strings.Join(q.awaitDone(6), ""))
	},
	"an isolation level does not reach the next message": func(t *testing.T, q queue) {
		testdb.Require(t, testdb.DocumentedSemantics)
		q.declareWith(header+`
			SELECT @Body = CONCAT(transaction_isolation_level, N'') FROM sys.dm_exec_sessions WHERE session_id = @@SPID;`+record+`
			SET TRANSACTION ISOLATION LEVEL SERIALIZABLE;`, "")
		q.send("a", "b", "c")
		assert.Equal(t, []string{"2", "2", "2"}, q.awaitDone(3))
	},
	"a cursor that a failure left open does not reach the next message": func(t *testing.T, q queue) {
		q.declareWith(header+`
			DECLARE Gates CURSOR FOR SELECT Passes FROM $.Gate;
			OPEN Gates;`+record+failIfBroken+`
			CLOSE Gates;
			DEALLOCATE Gates;`, "")
		q.send("bad", "a", "b")
		waitFor(q, 0, `SELECT Depth FROM broker.QueueHealth WHERE QueueName = N'$'`)
		assert.Equal(t, []errored{{"bad", 50007, 1, broken}}, q.errored())
		assert.Equal(t, []string{"a", "b"}, q.awaitDone(2))
	},
}

// Readers of all queues share connections, and with one reader the second queue must get the first one's.
func TestAFailedMessagesContextDoesNotReachAnotherQueue(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	first, second := newQueue(d, "first"), newQueue(d, "second")
	first.declare(`, @ContextKeys = N'Tenant'`)
	second.declareWith(header+noteTenant+record, "")
	first.sendAs(`int = 7`, "bad")
	d.ActivateWith(activation.Config{MaxReaders: 1})
	first.awaitErrored(1)
	second.send("a")
	assert.Equal(t, []string{"a="}, second.awaitDone(1))
}
