// Package async_test covers broker.MakeAsync and the wrappers that it writes.
package async_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/dbinfo"
	"github.com/tablebroker/tablebroker/internal/testdb"
	"github.com/tablebroker/tablebroker/internal/tsql"
)

const notes = `CREATE TABLE dbo.Notes (Id int IDENTITY NOT NULL, Note nvarchar(400) NULL);
	GO
	CREATE PROCEDURE dbo.Note @Note nvarchar(400) AS INSERT INTO dbo.Notes (Note) VALUES (@Note);
	GO
	`

// takeNotes waits for the activator, and returns and removes what was noted.
func takeNotes(d *testdb.DB) []string {
	d.WaitUntilDrained()
	defer d.Run(`DELETE FROM dbo.Notes`)
	return testdb.Column[string](d, `SELECT COALESCE(Note, N'(null)') FROM dbo.Notes ORDER BY Id`)
}

func TestWrappersKeepTheHeader(t *testing.T) {
	t.Parallel()
	shared := testdb.New(t)
	shared.Run(notes + `CREATE SCHEMA [odd schema];`)
	shared.Activate()

	t.Run("an omitted argument takes the default, and NULL stays NULL", func(t *testing.T) {
		d := shared.For(t)
		d.Run(`CREATE PROCEDURE dbo.Defaults @Text nvarchar(20) = N'it''s, (a) AS', @Number int = -5, @Rate decimal(5, 2) = 1.50 AS
				INSERT INTO dbo.Notes (Note) VALUES (CONCAT(COALESCE(@Text, N'no text'), N'|', @Number, N'|', @Rate));
			GO
			EXEC broker.MakeAsync N'dbo.Defaults';
			GO
			EXEC dbo.DefaultsAsync; EXEC dbo.DefaultsAsync NULL, NULL; EXEC dbo.DefaultsAsync @Rate = 2;`)
		assert.Equal(t, []string{"it's, (a) AS|-5|1.50", "no text||1.50", "it's, (a) AS|-5|2.00"}, takeNotes(d))
	})

	t.Run("comments, brackets and line ends in the header", func(t *testing.T) {
		d := shared.For(t)
		d.Run("/* @Decoy int = 1, /* nested */ AS */ -- @Other int = 'x\r\ncreate   proc dbo.Commented -- @No = 2\r\n" +
			"(\r\n\t@First AS [int] /* = 3, */ = 4, -- , @Fake int\r\n\t@Second varchar(9)='--a/*'\r\n)\r\nas\r\n" +
			"INSERT INTO dbo.Notes (Note) VALUES (CONCAT(@First, @Second));\r\nGO\r\n" +
			"EXEC broker.MakeAsync N'Commented';\nGO\nEXEC dbo.CommentedAsync;")
		assert.Equal(t, []string{"4--a/*"}, takeNotes(d))
	})

	t.Run("no parameters", func(t *testing.T) {
		d := shared.For(t)
		d.Run("CREATE PROCEDURE dbo.Bare AS EXEC dbo.Note N'bare';\nGO\nEXEC broker.MakeAsync N'dbo.Bare';\nGO\nEXEC dbo.BareAsync;")
		assert.Equal(t, []string{"bare"}, takeNotes(d))
	})

	t.Run("parameters named like the generated code's variables", func(t *testing.T) {
		d := shared.For(t)
		d.Run(`CREATE PROCEDURE dbo.Clash @Body int, @MessageId int, @QueueId int, @Result int, @Key int AS
				INSERT INTO dbo.Notes (Note) VALUES (CONCAT(@Body, @MessageId, @QueueId, @Result, @Key));
			GO
			EXEC broker.MakeAsync N'dbo.Clash', @OrderingParameter = N'key';
			GO
			EXEC dbo.ClashAsync 1, 2, 3, 4, 5;`)
		assert.Equal(t, []string{"12345"}, takeNotes(d))
	})

	for _, name := range []string{"with space", "it's {1} 100%", "a]b[c", `q"uote.dot`, "é日", strings.Repeat("n", 123)} {
		t.Run("the name "+name, func(t *testing.T) {
			d := shared.For(t)
			schema := "[odd schema]."
			if strings.ContainsAny(name, `]"`) {
				testdb.Require(t, testdb.DocumentedSemantics)
			} else if !testdb.Has(t, testdb.DocumentedSemantics) {
				schema = "dbo."
			}
			quoted, wrapper := schema+tsql.QuoteName(name), schema+tsql.QuoteName(name+"Async")
			d.Run("CREATE PROCEDURE " + quoted + " @Note nvarchar(9) AS EXEC dbo.Note @Note;")
			d.Run(`EXEC broker.MakeAsync @p1`, quoted)
			d.Run("EXEC " + wrapper + " N'odd';")
			assert.Equal(t, []string{"odd"}, takeNotes(d))
			d.Run(`EXEC broker.DropAsync @p1; EXEC broker.DropAsync @p1;`, quoted)
			assert.Zero(t, testdb.Value[int](d, `SELECT COUNT(OBJECT_ID(@p1))`, wrapper))
		})
	}
}

func TestMakeAsyncRefusesClearly(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	d.Run(notes + `CREATE TYPE dbo.Numbers AS TABLE (Number int);
		GO
		CREATE PROCEDURE dbo.WithOutput @Plain int, @Total int OUTPUT AS RETURN;
		GO
		CREATE PROCEDURE dbo.WithTable @Rows dbo.Numbers READONLY AS RETURN;
		GO
		CREATE PROCEDURE dbo.WithOurName @AsyncCallId bigint AS RETURN;
		GO
		CREATE PROCEDURE dbo.Taken AS RETURN;
		GO
		CREATE PROCEDURE dbo.TakenAsync AS RETURN;
		GO
		CREATE PROCEDURE dbo.` + strings.Repeat("n", 128) + ` AS RETURN;`)
	for _, refusal := range []struct {
		arguments string
		number    int
		mentions  string
	}{
		{"N'dbo.WithOutput'", 51018, "@Total is an OUTPUT"},
		{"N'dbo.WithTable'", 51018, "@Rows is table-valued"},
		{"N'dbo.WithOurName'", 51018, "@AsyncCallId"},
		{"N'dbo." + strings.Repeat("n", 128) + "'", 51018, "too long"},
		{"N'broker.Enqueue'", 51018, "part of the broker"},
		{"N'dbo.Taken'", 51015, "TakenAsync"},
		{"N'dbo.Missing'", 51017, "dbo.Missing"},
		{"N'dbo.Notes'", 51017, "dbo.Notes"},
		{"N'dbo.Note; DROP TABLE dbo.Notes'", 51017, "not a stored procedure"},
		{"NULL", 51017, "NULL"},
		{"N'dbo.Note', @OrderingParameter = N'@Nope'", 51001, "@Nope"},
		{"N'dbo.Note', @MaxQueueReaders = -1", 51001, "@MaxQueueReaders"},
	} {
		assert.Contains(t, d.Fails(refusal.number, "EXEC broker.MakeAsync "+refusal.arguments), refusal.mentions)
	}
	assert.Zero(t, testdb.Value[int](d, `SELECT COUNT(*) FROM broker.Queues`), "a refusal leaves nothing behind")

	script := testdb.Value[string](d, `EXEC broker.MakeAsync N'dbo.Note', @ScriptOnly = 1`)
	assert.Contains(t, script, "CREATE PROCEDURE [dbo].[NoteAsync]")
	assert.Contains(t, script, "EXEC @ReturnCode = [dbo].[Note] @Note =")
	assert.Zero(t, testdb.Value[int](d, `SELECT COUNT(*) + COUNT(OBJECT_ID(N'dbo.NoteAsync')) FROM broker.Queues`))

	d.Run("EXEC broker.MakeAsync N'dbo.Note';\nGO\nEXEC dbo.NoteAsync N'kept';")
	assert.JSONEq(t, `{"Note": "kept"}`, testdb.Value[string](d, `SELECT Body FROM broker.Messages WHERE QueueName = N'dbo.Note'`))
	assert.Contains(t, d.Fails(51015, `EXEC broker.DropAsync N'dbo.Note'`), "@Force")
	d.Run(`DROP PROCEDURE dbo.Note; EXEC broker.DropAsync N'dbo.Note', @Force = 1;`)
	assert.Zero(t, testdb.Value[int](d, `SELECT COUNT(*) FROM broker._Messages`))
}

func TestCallsThatWaitWhileTheProcedureChanges(t *testing.T) {
	t.Parallel()
	shared := testdb.New(t)
	shared.Run(notes)
	shared.Activate()
	const note = " AS INSERT INTO dbo.Notes (Note) VALUES "

	// callThenAlter leaves one call of (@A = 'alpha', @B = 2) waiting behind the change.
	callThenAlter := func(d *testdb.DB, name, altered string) {
		d.Run(fmt.Sprintf(`CREATE PROCEDURE dbo.%[1]s @A nvarchar(10), @B int AS RETURN;
			GO
			EXEC broker.MakeAsync N'dbo.%[1]s'; EXEC broker.PauseQueue N'dbo.%[1]s';
			GO
			EXEC dbo.%[1]sAsync N'alpha', 2;
			DROP PROCEDURE dbo.%[1]s;
			GO
			CREATE PROCEDURE dbo.%[1]s %[2]s;`, name, altered))
	}

	for name, refresh := range map[string]string{"Stale": "", "Refreshed": "EXEC broker.MakeAsync N'dbo.Refreshed';"} {
		t.Run("they bind by name and take new defaults: "+name, func(t *testing.T) {
			d := shared.For(t)
			callThenAlter(d, name, "@New int = 9, @B bigint, @A nvarchar(50)"+note+"(CONCAT(@A, @B, @New))")
			d.Run(refresh + "EXEC broker.ResumeQueue N'dbo." + name + "';")
			assert.Equal(t, []string{"alpha29"}, takeNotes(d))
		})
	}

	t.Run("an ALTER that would cut an argument holds the queue until it is undone", func(t *testing.T) {
		d := shared.For(t)
		callThenAlter(d, "Undone", "@A nvarchar(10), @B int"+note+"(@A)")
		d.Run("EXEC broker.MakeAsync N'dbo.Undone';\nGO\nALTER PROCEDURE dbo.Undone @A nvarchar(2), @B int" + note + "(@A);\nGO\nEXEC broker.ResumeQueue N'dbo.Undone';")
		testdb.WaitFor(d, "HELD", `SELECT State FROM broker.QueueHealth WHERE QueueName = N'dbo.Undone'`)
		d.Run("ALTER PROCEDURE dbo.Undone @A nvarchar(10), @B int" + note + "(@A);")
		assert.Equal(t, []string{"alpha"}, takeNotes(d))
	})

	for name, change := range map[string]struct{ header, mentions string }{
		"Narrowed":  {"@A nvarchar(3), @B int", "@A was nvarchar(10) and is now nvarchar(3)"},
		"Retyped":   {"@A nvarchar(10), @B datetime", "@B was int"},
		"Renamed":   {"@A nvarchar(10), @C int = 0", "no longer has parameter @B"},
		"Demanding": {"@A nvarchar(10), @B int, @Needed int", "@needed"},
	} {
		t.Run("a mismatch is reported: "+name, func(t *testing.T) {
			d, queue := shared.For(t), "dbo."+name
			callThenAlter(d, name, change.header+note+"(@A)")
			d.Run(`EXEC broker.ResumeQueue @p1`, queue)
			testdb.WaitFor(d, "HELD", `SELECT State FROM broker.QueueHealth WHERE QueueName = @p1`, queue)
			reason := testdb.Value[string](d, `SELECT Reason FROM broker.QueueHealth WHERE QueueName = @p1`, queue)
			assert.Contains(t, strings.ToLower(reason), strings.ToLower(change.mentions))
			assert.Zero(t, testdb.Value[int](d, `SELECT Attempts FROM broker.Messages`))

			// Once the wrapper is refreshed, new calls flow and the old one is set aside.
			d.Run(`EXEC broker.MakeAsync @p1`, queue)
			require.Empty(t, takeNotes(d))
			errored := testdb.Value[string](d, `SELECT ErrorMessage FROM broker.ErroredMessages WHERE QueueName = @p1 AND ErrorNumber = 51106`, queue)
			assert.Contains(t, strings.ToLower(errored), strings.ToLower(change.mentions))

			d.Run("DROP PROCEDURE " + queue + ";\nGO\nCREATE PROCEDURE " + queue + " @A nvarchar(10), @B int" + note + "(@A);")
			d.Run(`EXEC broker.MakeAsync @p1; EXEC broker.RetryErrored @Queue = @p1;`, queue)
			assert.Equal(t, []string{"alpha"}, takeNotes(d))
		})
	}
}

func TestRefreshingKeepsTheWrappersGrants(t *testing.T) {
	t.Parallel()
	testdb.Require(t, testdb.Permissions)
	d := testdb.New(t)
	d.Run(notes + `EXEC broker.MakeAsync N'dbo.Note'; CREATE ROLE writers;
		GO
		GRANT EXECUTE ON dbo.NoteAsync TO writers;
		GO
		ALTER PROCEDURE dbo.Note @Note nvarchar(400), @More int = 1 AS RETURN;
		GO
		EXEC broker.MakeAsync N'dbo.Note';`)
	granted := `SELECT COUNT(*) FROM sys.database_permissions
		WHERE major_id = OBJECT_ID(N'dbo.NoteAsync') AND grantee_principal_id = DATABASE_PRINCIPAL_ID(N'writers')`
	if testdb.Engine(t) == dbinfo.Babelfish {
		granted = `SELECT COUNT(*) FROM pg_catalog.pg_proc WHERE oid = OBJECT_ID(N'dbo.NoteAsync') AND CAST(proacl AS text) LIKE '%writers=X%'`
	}
	assert.Equal(t, 1, testdb.Value[int](d, granted))
}
