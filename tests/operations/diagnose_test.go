package operations_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/inspect"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

func findingsAbout(t *testing.T, database *inspect.Database, subject string) []inspect.Finding {
	t.Helper()
	findings, err := database.Diagnose(t.Context())
	require.NoError(t, err)
	return slices.DeleteFunc(findings, func(f inspect.Finding) bool { return string(f.Subject) != subject })
}

// madeAsync makes a procedure async, and then runs the change.
func madeAsync(name, change string) string {
	return "CREATE PROCEDURE " + name + " @A int, @B nvarchar(10) = N'x' AS RETURN 0\nGO\nEXEC broker.MakeAsync N'" + name + "'\nGO\n" + change
}

// sendTo opens a dialog from the service Sender, and sends on it.
func sendTo(service string) string {
	return `DECLARE @h uniqueidentifier; EXEC broker.BeginDialog N'Sender', N'` + service + `', N'DEFAULT', @h OUTPUT; EXEC broker.Send @h, @Body = N'hello';`
}

func TestEachFindingsFixMendsIt(t *testing.T) {
	t.Parallel()
	shared := withShop(t)
	database := open(t, shared)
	shared.Run(`EXEC broker.DeclareQueue N'Inbox'; EXEC broker.DeclareService N'Sender', N'Inbox'; EXEC broker.DeclareService N'Billing', N'Inbox', N'DEFAULT';
		EXEC broker.DeclareContract N'Odd, name', @SentByAny = N'DEFAULT';`)
	shared.Run(madeAsync("dbo.Sound", "ALTER PROCEDURE dbo.Sound @A int, @B nvarchar(10) = N'x' AS RETURN 1"))
	findings, err := database.Diagnose(t.Context())
	require.NoError(t, err)
	require.Empty(t, findings)

	for _, c := range []struct{ finding, severity, subject, problem, setup string }{
		{"MISSING_PROCEDURE", "FAULT", "dbo.Gone", "does not exist", madeAsync("dbo.Gone", "DROP PROCEDURE dbo.Gone")},
		{"CHANGED_PROCEDURE", "FAULT", "dbo.Less", "no longer has parameter @B", madeAsync("dbo.Less", "ALTER PROCEDURE dbo.Less @A int AS RETURN 0")},
		{"WRAPPER_DRIFT", "FAULT", "dbo.More", "lacks parameter", madeAsync("dbo.More", "ALTER PROCEDURE dbo.More @A int, @B nvarchar(10) = N'x', @C int = 1 AS RETURN 0")},
		{"WRAPPER_DRIFT", "FAULT", "dbo.Other", "@B has another default", madeAsync("dbo.Other", "ALTER PROCEDURE dbo.Other @A int, @B nvarchar(10) = N'X' AS RETURN 0")},
		{"WRAPPER_DRIFT", "FAULT", "dbo.Bare", "does not exist", madeAsync("dbo.Bare", "DROP PROCEDURE dbo.BareAsync")},
		{"QUEUE_PAUSED", "WARNING", "O'Brien {2}", "Tea", `EXEC broker.DeclareQueue N'O''Brien {2}'; EXEC broker.PauseQueue N'O''Brien {2}', N'Tea';`},
		{"QUEUE_OFF", "WARNING", "Off", "is off", `EXEC broker.DeclareQueue N'Off', @Status = 0;`},
		{"SERVICE_NAME_CASE", "FAULT", "billing", "'Billing'", sendTo("billing")},
		{"UNKNOWN_SERVICE", "FAULT", "Nobody", "does not exist", sendTo("Nobody")},
		{"SEND_ONLY_SERVICE", "FAULT", "Mute", "can only send", `EXEC broker.DeclareService N'Mute', N'Inbox';` + sendTo("Mute")},
		{"CONTRACT_REFUSED", "FAULT", "Picky", "'DEFAULT'", `EXEC broker.DeclareService N'Picky', N'Inbox', N'[Odd, name]';` + sendTo("Picky")},
		{"LEAKED_CONVERSATIONS", "WARNING", "Leaky", "(1)", `EXEC broker.DeclareQueue N'Drain'; EXEC broker.DeclareService N'Leaky', N'Drain', N'DEFAULT';` +
			sendTo("Leaky") + `EXEC broker.EndConversation @h; EXEC broker.ReceiveOne N'Drain';` +
			// The second is as old, but its message is still unread.
			"\nGO\n" + sendTo("Leaky") + `EXEC broker.EndConversation @h; UPDATE broker._Endpoints SET BeganAt = DATEADD(hour, -2, BeganAt);`},
	} {
		t.Run(c.finding+" "+c.subject, func(t *testing.T) {
			d := shared.For(t)
			d.Run(c.setup)
			found := findingsAbout(t, database, c.subject)
			require.Len(t, found, 1)
			assert.Equal(t, c.finding, found[0].Finding)
			assert.Equal(t, c.severity, found[0].Severity)
			assert.Contains(t, found[0].Problem, c.problem)
			d.Run(string(found[0].Fix))
			assert.Empty(t, findingsAbout(t, database, c.subject))
		})
	}
	assert.Equal(t, 2, testdb.Value[int](shared, `SELECT COUNT(*) FROM broker.ServiceContracts WHERE ServiceName = N'Picky'`), "the fix keeps the other contract")
	assert.Zero(t, testdb.Value[int](shared, `SELECT COUNT(*) FROM broker.ErroredMessages`))
	assert.Zero(t, testdb.Value[int](shared, `SELECT COUNT(*) FROM broker.TransmissionQueue`))
}

func TestFindingsFollowABacklog(t *testing.T) {
	t.Parallel()
	d := withShop(t)
	database := open(t, d)
	only := func(queue, expected string) inspect.Finding {
		t.Helper()
		found := findingsAbout(t, database, queue)
		require.Len(t, found, 1)
		require.Equal(t, expected, found[0].Finding)
		return found[0]
	}
	declare(d, "Orders")
	d.Run(`EXEC broker.Enqueue N'Orders', N'tomorrow', @DelaySeconds = 86400`)
	assert.Empty(t, findingsAbout(t, database, "Orders"), "a message that is not due is no backlog")
	assert.Equal(t, 1, testdb.Value[int](d, `SELECT NotYetDue FROM broker.QueueHealth WHERE OldestAgeSeconds IS NULL`))

	enqueue(d, "Orders", "alice", "first")
	enqueue(d, "Orders", "alice", "second")
	assert.True(t, only("Orders", "NO_ACTIVATOR").IsFault())
	d.Run(`EXEC broker.DeclareQueue N'Orders', @Activation = 0`)
	d.Run(string(only("Orders", "ACTIVATION_OFF").Fix))

	d.Activate()
	waitForErrored(d, "Orders", 1)
	held := only("Orders", "HELD_KEYS")
	assert.Equal(t, 1, testdb.Value[int](d, `SELECT MessagesBehind FROM broker.HeldKeys WHERE OrderingKey = N'alice'`))
	d.Run("DELETE FROM dbo.Broken;\n" + string(held.Fix))
	testdb.WaitFor(d, 2, `SELECT COUNT(*) FROM dbo.Done`)
	assert.Empty(t, findingsAbout(t, database, "Orders"))

	declare(d, "Brittle")
	d.Run(`INSERT INTO dbo.Broken VALUES (1); EXEC broker.DeclareQueue N'Brittle', @BreakAfterFailures = 1;`)
	d.Run(`EXEC broker.DiscardErrored @MessageId = @p1`, fail(d, "Brittle", "last straw")[0])
	d.Run(string(only("Brittle", "BREAKER_OPEN").Fix))
	assert.Empty(t, findingsAbout(t, database, "Brittle"))

	d.Run(`EXEC broker.DeclareQueue N'Unread'; EXEC broker.DeclareService N'Unread', N'Unread', N'DEFAULT';`)
	id := enqueue(d, "Unread", "", "old")
	assert.Empty(t, findingsAbout(t, database, "Unread"))
	d.Run(`UPDATE broker._Messages SET SentAt = DATEADD(minute, -6, SentAt) WHERE MessageId = @p1`, id)
	d.Run(string(only("Unread", "NO_READER").Fix))

	d.Run(`UPDATE broker._SchemaVersion SET version = version - 1`)
	assert.Contains(t, only(testdb.Value[string](d, `SELECT DB_NAME()`), "SCHEMA_VERSION").Fix, "activator install")
	d.Run(`UPDATE broker._SchemaVersion SET version = version + 1`)
}
