package async_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

// defineNoter creates or replaces a procedure that notes its parameter @Value as text.
func defineNoter(d *testdb.DB, name, declaration string) {
	d.Run(fmt.Sprintf(`DROP PROCEDURE IF EXISTS %[1]s;
		GO
		CREATE PROCEDURE %[1]s @Value %[2]s AS INSERT INTO dbo.Notes (Note) VALUES (CAST(@Value AS nvarchar(400)) + N'|');`, name, declaration))
}

// waitForHold waits until the queue is held, and returns the reason.
func waitForHold(d *testdb.DB, queue string) string {
	testdb.WaitFor(d, "HELD", `SELECT State FROM broker.QueueHealth WHERE QueueName = @p1`, queue)
	return testdb.Value[string](d, `SELECT Reason FROM broker.QueueHealth WHERE QueueName = @p1`, queue)
}

// getFindings returns the rows of broker.Diagnose as text.
func getFindings(t *testing.T, d *testdb.DB) string {
	t.Helper()
	rows, err := d.QueryxContext(t.Context(), `EXEC broker.Diagnose`)
	require.NoError(t, err)
	defer rows.Close()
	var findings strings.Builder
	for rows.Next() {
		row, err := rows.SliceScan()
		require.NoError(t, err)
		fmt.Fprintln(&findings, row...)
	}
	require.NoError(t, rows.Err())
	return findings.String()
}

func getErrorMessages(d *testdb.DB, queue string) []string {
	return testdb.Column[string](d, `SELECT CONCAT(ErrorNumber, N' ', ErrorMessage) FROM broker.ErroredMessages WHERE QueueName = @p1`, queue)
}

func TestAStaleWrapperChangesNoArgumentInSilence(t *testing.T) {
	t.Parallel()
	shared := testdb.New(t)
	shared.Run(notes)
	shared.Activate()

	for i, change := range []struct{ before, after, argument string }{
		{"nvarchar(3)", "nvarchar(3)", "N'abcdef'"},
		{"nvarchar(3)", "nvarchar(max)", "N'abcdé日'"},
		{"char(2)", "char(8)", "'abcdef'"},
		{"varchar(2)", "varchar(4)", "'abcdef'"},
		{"varbinary(2)", "varbinary(8)", "0x414243444546"},
		{"tinyint", "bigint", "5000000000"},
		{"decimal(4, 2)", "decimal(12, 2)", "123456.785"},
		{"smallmoney", "money", "9000000.25"},
		{"datetime2(0)", "datetime2(3)", "'2024-02-03T04:05:06.789'"},
	} {
		t.Run(fmt.Sprintf("from %s to %s the value arrives as under EXEC", change.before, change.after), func(t *testing.T) {
			d, name := shared.For(t), fmt.Sprint("dbo.Compatible", i)
			defineNoter(d, name, change.before)
			d.Run(`EXEC broker.MakeAsync @p1`, name)
			defineNoter(d, name, change.after)
			d.Run(fmt.Sprintf("EXEC %[1]s %[2]s; EXEC %[1]sAsync %[2]s;", name, change.argument))
			noted := takeNotes(d)
			require.Len(t, noted, 2)
			assert.Equal(t, noted[0], noted[1])
			assert.NotContains(t, getFindings(t, d), name)
		})
	}

	for i, change := range []struct{ before, after, argument, storedPattern string }{
		{"decimal(5, 2)", "decimal(9, 4)", "1.2345", `1\.23(00)?`}, // Babelfish prints a parameter with its argument's scale.,
		{"int", "decimal(12, 1)", "7", `7\.0`},
		{"varchar(5)", "nvarchar(5)", "N'abc'", "abc"},
		{"date", "datetime2(0)", "'2024-02-03'", "2024-02-03 00:00:00"},
	} {
		t.Run(fmt.Sprintf("from %s to %s the call waits for an operator", change.before, change.after), func(t *testing.T) {
			d, name := shared.For(t), fmt.Sprint("dbo.Lossy", i)
			defineNoter(d, name, change.before)
			d.Run(`EXEC broker.MakeAsync @p1`, name)
			defineNoter(d, name, change.after)
			d.Run("EXEC " + name + "Async " + change.argument)
			assert.Contains(t, waitForHold(d, name), "@Value was "+change.before)

			d.Run(`EXEC broker.MakeAsync @p1`, name)
			require.Empty(t, takeNotes(d))
			assert.Regexp(t, "51106 .*cut or rounded.*RetryErrored", getErrorMessages(d, name))
			d.Run(`EXEC broker.RetryErrored @Queue = @p1`, name)
			assert.Regexp(t, "^"+change.storedPattern+`\|$`, strings.Join(takeNotes(d), "\n"))
		})
	}

	for i, change := range []struct{ mode, before, after, oldNote string }{
		{"BROKER", "N'old'", "N'new'", "old|"},
		{"OWN", "NULL", "N'new'", "(null)"},
	} {
		t.Run("the default changes from "+change.before, func(t *testing.T) {
			d, name := shared.For(t), fmt.Sprint("dbo.Defaulted", i)
			defineNoter(d, name, "nvarchar(10) = "+change.before)
			d.Run(`EXEC broker.MakeAsync @p1, @TransactionMode = @p2`, name, change.mode)
			defineNoter(d, name, "nvarchar(10) = "+change.after)
			d.Run(fmt.Sprintf("EXEC %[1]sAsync; EXEC %[1]sAsync N'explicit';", name))
			assert.Contains(t, waitForHold(d, name), "the default of @Value was "+change.before)

			d.Run(`EXEC broker.MakeAsync @p1`, name)
			d.Run("EXEC " + name + "Async")
			assert.Equal(t, []string{"explicit|", "new|"}, takeNotes(d))
			assert.Regexp(t, "51106 .*default of @Value.*RetryErrored", getErrorMessages(d, name))
			d.Run(`EXEC broker.RetryErrored @Queue = @p1`, name)
			assert.Equal(t, []string{change.oldNote}, takeNotes(d))
		})
	}
}

func TestADeclarationGivesTheSameWrapperInEveryDatabase(t *testing.T) {
	t.Parallel()
	source, target := testdb.New(t), testdb.New(t)
	source.Run(notes + `EXEC broker.MakeAsync N'dbo.Note';`)
	target.Run(notes + `EXEC broker.DeclareQueue N'Earlier'; EXEC broker.MakeAsync N'dbo.Note'; EXEC broker.MakeAsync N'dbo.Note';`)
	const readWrapper = `SELECT definition FROM sys.sql_modules WHERE object_id = OBJECT_ID(N'dbo.NoteAsync')`
	wrapper := testdb.Value[string](source, readWrapper)
	assert.Equal(t, wrapper, testdb.Value[string](target, readWrapper))
	assert.Equal(t, 1, testdb.Value[int](target, `SELECT COUNT(*) FROM broker._Signatures`))

	target.Run("DROP PROCEDURE dbo.NoteAsync;\nGO\n" + wrapper + "\nGO\nEXEC dbo.NoteAsync N'copied';")
	target.Activate()
	assert.Equal(t, []string{"copied"}, takeNotes(target))
}
