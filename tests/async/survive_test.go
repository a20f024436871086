package async_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

const survivingLoggers = notes + `CREATE PROCEDURE dbo.Tagged @Key nvarchar(10), @Text nvarchar(max) = N'' AS
		INSERT INTO dbo.Notes (Note) VALUES (CONCAT(@Key, CAST(SESSION_CONTEXT(N'Tag') AS nvarchar(10)), NULLIF(LEN(REPLACE(@Text, N'😀"é', N'.')), 0)));
	GO
	EXEC broker.MakeAsync N'dbo.Note', @SurviveRollback = 1;
	EXEC broker.MakeAsync N'dbo.Tagged', @SurviveRollback = 1, @OrderingParameter = N'@Key', @ContextKeys = N'Tag';
	CREATE TABLE dbo.Orders (Id int IDENTITY(700, 1) NOT NULL, Item int NULL);
	GO
	CREATE TRIGGER dbo.OnOrder ON dbo.Orders AFTER INSERT AS
	BEGIN
		SET NOCOUNT ON;
		EXEC dbo.NoteAsync N'trigger';
		IF EXISTS (SELECT 1 FROM inserted WHERE Item < 0) THROW 50001, N'The item is negative.', 1;
	END;
	GO
	`

// inDoomedTransaction runs statements in a doomed transaction, which it then rolls back.
func inDoomedTransaction(statements string) string {
	return `SET XACT_ABORT ON; BEGIN TRY BEGIN TRANSACTION; THROW 50001, N'Stock is short.', 1; END TRY
		BEGIN CATCH ` + statements + ` IF XACT_STATE() <> -1 THROW 50002, N'The transaction is not doomed.', 1; ROLLBACK; END CATCH; SET XACT_ABORT OFF;`
}

func TestASurvivingCallIsDeliveredOnce(t *testing.T) {
	t.Parallel()
	shared := testdb.New(t)
	shared.Run(survivingLoggers)
	shared.Activate()

	for _, example := range []struct {
		name, script string
		expected     []string
	}{
		{"no transaction", `EXEC dbo.NoteAsync N'a';`, []string{"a"}},
		{"commit", `BEGIN TRANSACTION; EXEC dbo.NoteAsync N'a'; COMMIT;`, []string{"a"}},
		{"rollback", `BEGIN TRANSACTION; EXEC dbo.NoteAsync N'a'; EXEC dbo.NoteAsync N'a'; ROLLBACK;`, []string{"a", "a"}},
		{"doomed", inDoomedTransaction(`EXEC dbo.NoteAsync N'a'; EXEC broker.Flush; EXEC dbo.TaggedAsync N'b';`), []string{"a", "b"}},
		{"savepoint", `BEGIN TRANSACTION; EXEC dbo.NoteAsync N'a'; SAVE TRANSACTION Trial; EXEC dbo.NoteAsync N'b'; ROLLBACK TRANSACTION Trial;
			EXEC dbo.NoteAsync N'c'; COMMIT;`, []string{"a", "b", "c"}},
		{"an inner commit", `BEGIN TRANSACTION; BEGIN TRANSACTION; EXEC dbo.NoteAsync N'a'; COMMIT; EXEC broker.Flush; ROLLBACK;`, []string{"a"}},
		{"a trigger that succeeds", `INSERT INTO dbo.Orders (Item) VALUES (1); IF @@IDENTITY IS NULL THROW 50002, N'@@IDENTITY is NULL.', 1;`, []string{"trigger"}},
		{"a trigger that fails", `BEGIN TRY INSERT INTO dbo.Orders (Item) VALUES (-1); END TRY BEGIN CATCH IF @@TRANCOUNT > 0 ROLLBACK; END CATCH;`, []string{"trigger"}},
		{"implicit transactions", `SET IMPLICIT_TRANSACTIONS ON; DELETE FROM dbo.Orders; EXEC dbo.NoteAsync N'a'; ROLLBACK; EXEC dbo.NoteAsync N'b';
			IF @@TRANCOUNT > 0 THROW 50002, N'The call opened a transaction.', 1; DELETE FROM dbo.Orders; EXEC dbo.NoteAsync N'c'; ROLLBACK;`, []string{"a", "b", "c"}},
		{"long arguments and the context at the time of the call", `DECLARE @Tag nvarchar(10) = N'early', @Text nvarchar(max) = REPLICATE(CAST(N'😀"é' AS nvarchar(max)), 5000);
			EXEC sp_set_session_context N'Tag', @Tag; BEGIN TRANSACTION; EXEC dbo.TaggedAsync N'k', @Text; ROLLBACK;
			SET @Tag = N'late'; EXEC sp_set_session_context N'Tag', @Tag;`, []string{"kearly5000"}},
	} {
		t.Run(example.name, func(t *testing.T) {
			d := shared.For(t)
			caller := d.Session()
			caller.Run(example.script)
			// What committed is handled, and so has left its queue, before the flush.
			d.WaitUntilDrained()
			caller.Run(`EXEC broker.Flush; EXEC broker.Flush; IF @@TRANCOUNT > 0 THROW 50002, N'Flush opened a transaction.', 1;`)
			assert.ElementsMatch(t, example.expected, takeNotes(d))
			assert.Zero(t, testdb.Value[int](d, `SELECT COUNT(*) FROM broker._CallReceipts`))
		})
	}

	t.Run("the next call writes it first", func(t *testing.T) {
		d := shared.For(t)
		d.Session().Run(`BEGIN TRANSACTION; EXEC dbo.NoteAsync N'a'; ROLLBACK; BEGIN TRANSACTION; EXEC dbo.NoteAsync N'b'; ROLLBACK; EXEC dbo.NoteAsync N'c';`)
		assert.Equal(t, []string{"a", "b", "c"}, takeNotes(d))
	})

	t.Run("random transactions", func(t *testing.T) {
		d := shared.For(t)
		random, caller := rand.New(rand.NewPCG(5, 8)), d.Session()
		var expected []string
		nextCall := func() string {
			expected = append(expected, fmt.Sprint(len(expected)))
			return fmt.Sprintf("EXEC dbo.%sAsync N'%d'; %s", []string{"Note", "Tagged"}[random.IntN(2)], len(expected)-1, []string{"", "", "EXEC broker.Flush;"}[random.IntN(3)])
		}
		shapes := []string{
			"BEGIN TRANSACTION; %s %s COMMIT;", "BEGIN TRANSACTION; %s %s ROLLBACK;", "BEGIN TRANSACTION; %s ROLLBACK; %s", inDoomedTransaction("%s %s"),
			"BEGIN TRANSACTION; SAVE TRANSACTION Trial; %s ROLLBACK TRANSACTION Trial; %s COMMIT;",
		}
		for range 40 {
			caller.Run(fmt.Sprintf(shapes[random.IntN(len(shapes))], nextCall(), nextCall()))
		}
		caller.Run(`EXEC broker.Flush`)
		assert.ElementsMatch(t, expected, takeNotes(d))
	})

	for _, mode := range []string{"BROKER", "OWN"} {
		t.Run("a handler that fails in the mode "+mode, func(t *testing.T) {
			d := shared.For(t)
			d.Run(fmt.Sprintf(`CREATE PROCEDURE dbo.Job%[1]s @Name nvarchar(10) AS
				BEGIN
					BEGIN TRANSACTION;
					EXEC dbo.NoteAsync @Name;
					IF @Name IN (N'7', N'20') THROW 50001, N'The job failed.', 1;
					COMMIT;
				END;
				GO
				EXEC broker.MakeAsync N'dbo.Job%[1]s', @TransactionMode = N'%[1]s';`, mode))
			var expected []string
			for i := range 21 {
				expected = append(expected, fmt.Sprint(i))
			}
			call := "EXEC dbo.Job" + mode + "Async "
			d.Run("BEGIN TRANSACTION; " + call + strings.Join(expected, "; "+call) + "; COMMIT;")
			testdb.WaitFor(d, 2, `SELECT COUNT(*) FROM broker.ErroredMessages WHERE QueueName = @p1`, "dbo.Job"+mode)
			assert.ElementsMatch(t, expected, takeNotes(d))
		})
	}
}

func TestPendingCallsHaveLimits(t *testing.T) {
	t.Parallel()
	shared := testdb.New(t)
	shared.Run(survivingLoggers)
	// takeCallCount returns how many calls were stored, and removes them.
	takeCallCount := func(d *testdb.DB) int {
		defer d.Run(`DELETE FROM broker._Messages`)
		return testdb.Value[int](d, `SELECT COUNT(*) FROM broker.Calls`)
	}
	const longCall = `DECLARE @Text nvarchar(max) = REPLICATE(CAST(N'x' AS nvarchar(max)), 100000); EXEC dbo.TaggedAsync N'k', @Text;`

	t.Run("the call past the total length is refused, and the others are kept", func(t *testing.T) {
		d := shared.For(t)
		caller := d.Session()
		caller.Run(`BEGIN TRANSACTION`)
		caller.Run(longCall)
		caller.Run(longCall)
		assert.Contains(t, caller.Fails(51024, longCall), "250,000 characters")
		caller.Run(`IF @@TRANCOUNT > 0 ROLLBACK; EXEC broker.Flush;`)
		assert.Equal(t, 2, takeCallCount(d))
	})

	t.Run("the call past the count is refused", func(t *testing.T) {
		d := shared.For(t)
		caller := d.Session()
		caller.Run(`BEGIN TRANSACTION`)
		caller.Run(`DECLARE @Count int = 0; WHILE @Count < 1000 BEGIN EXEC dbo.NoteAsync N'a'; SET @Count = @Count + 1; END;`)
		assert.Contains(t, caller.Fails(51024, `EXEC dbo.NoteAsync N'a'`), "1,000 calls")
		caller.Run(`IF @@TRANCOUNT > 0 ROLLBACK; EXEC broker.Flush;`)
		assert.Equal(t, 1000, takeCallCount(d))
	})

	t.Run("a connection whose transactions commit stays below them", func(t *testing.T) {
		d := shared.For(t)
		caller := d.Session()
		for range 6 {
			caller.Run(`BEGIN TRANSACTION; ` + longCall + ` COMMIT;`)
		}
		assert.Equal(t, 6, takeCallCount(d))
		assert.Equal(t, 1, testdb.Value[int](d, `SELECT COUNT(*) FROM broker._CallReceipts`))
	})

	t.Run("a pending call that was changed, or whose queue was dropped, is discarded", func(t *testing.T) {
		d := shared.For(t)
		d.Session().Run(`BEGIN TRANSACTION; EXEC dbo.NoteAsync N'original'; EXEC dbo.TaggedAsync N'dropped'; EXEC dbo.NoteAsync N'kept'; ROLLBACK;
			DECLARE @Chunk nvarchar(4000) = REPLACE(CAST(SESSION_CONTEXT(N'broker.PendingCall.1.0') AS nvarchar(4000)), N'original', N'changed');
			EXEC sp_set_session_context N'broker.PendingCall.1.0', @Chunk;
			EXEC broker.DropAsync N'dbo.Tagged', @Force = 1;
			EXEC broker.Flush;`)
		assert.Equal(t, []string{`{"Note":"kept"}`}, testdb.Column[string](d, `SELECT Arguments FROM broker.Calls`))
	})

	t.Run("the activator deletes an expired receipt", func(t *testing.T) {
		d := shared.For(t)
		d.Session().Run(`BEGIN TRANSACTION; EXEC dbo.NoteAsync N'a'; COMMIT;`)
		d.Run(`UPDATE broker._CallReceipts SET ExpiresAt = '20000101'`)
		d.Activate()
		testdb.WaitFor(d, 0, `SELECT COUNT(*) FROM broker._CallReceipts`)
	})
}
