package async_test

import (
	"strings"
	"testing"

	"github.com/golang-sql/sqlexp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

// getPrintedText runs a batch, and returns what it printed.
func getPrintedText(t *testing.T, d *testdb.DB, batch string) string {
	t.Helper()
	messages := &sqlexp.ReturnMessage{}
	rows, err := d.QueryContext(t.Context(), batch, messages)
	require.NoError(t, err)
	defer rows.Close()
	var printed strings.Builder
	for isActive := true; isActive; {
		switch message := messages.Message(t.Context()).(type) {
		case sqlexp.MsgNotice:
			printed.WriteString(message.Message.String() + "\n")
		case sqlexp.MsgError:
			require.NoError(t, message.Error)
		case sqlexp.MsgNextResultSet:
			isActive = rows.NextResultSet()
		}
	}
	require.NoError(t, rows.Err())
	return printed.String()
}

func TestSenderParametersGetTheCallersValues(t *testing.T) {
	t.Parallel()
	shared := testdb.New(t)
	shared.Run(notes + `CREATE PROCEDURE dbo.Fail AS THROW 50042, N'Stock is short.', 7;`)
	shared.Activate()

	t.Run("all ten, in a doomed transaction", func(t *testing.T) {
		d := shared.For(t)
		d.Run(`CREATE PROCEDURE dbo.LogAll @SenderLogin sysname, @SentAt datetime2, @SenderHost nvarchar(128), @SenderApplication nvarchar(128),
				@SenderErrorNumber int, @SenderErrorMessage nvarchar(4000), @SenderErrorSeverity int, @SenderErrorState int,
				@SenderErrorProcedure nvarchar(128), @SenderErrorLine int, @Before datetime2 AS
			INSERT INTO dbo.Notes (Note) VALUES (CONCAT_WS(N'|', @SenderLogin, @SenderHost, @SenderApplication, @SenderErrorNumber, @SenderErrorMessage,
				@SenderErrorSeverity, @SenderErrorState, @SenderErrorProcedure, @SenderErrorLine, CASE WHEN @SentAt >= @Before THEN N'on time' END));
			GO
			EXEC broker.MakeAsync N'dbo.LogAll', @SurviveRollback = 1;`)
		expected := testdb.Value[string](d.Session(), `SET XACT_ABORT ON; DECLARE @Before datetime2 = SYSUTCDATETIME(), @Expected nvarchar(400);
			BEGIN TRY BEGIN TRANSACTION; EXEC dbo.Fail; END TRY
			BEGIN CATCH
				SET @Expected = CONCAT_WS(N'|', SUSER_SNAME(), HOST_NAME(), APP_NAME(), ERROR_NUMBER(), ERROR_MESSAGE(), ERROR_SEVERITY(), ERROR_STATE(),
					ERROR_PROCEDURE(), ERROR_LINE(), N'on time');
				EXEC dbo.LogAllAsync @Before = @Before;
				ROLLBACK;
			END CATCH;
			EXEC broker.Flush; SELECT @Expected;`)
		assert.Contains(t, expected, "|50042|Stock is short.|16|7|")
		assert.Equal(t, []string{expected}, takeNotes(d))
	})

	t.Run("an argument comes first, then the session, then the default", func(t *testing.T) {
		d := shared.For(t)
		d.Run(`CREATE PROCEDURE dbo.LogSome @SenderErrorMessage nvarchar(5) = N'none', @Text nvarchar(10), @SenderLogin int = NULL AS
				INSERT INTO dbo.Notes (Note) VALUES (CONCAT(@SenderErrorMessage, N' ', @Text, @SenderLogin));
			GO
			EXEC broker.MakeAsync N'dbo.LogSome';
			GO
			BEGIN TRY EXEC dbo.Fail; END TRY
			BEGIN CATCH EXEC dbo.LogSomeAsync N'mine', N'a', 1; EXEC dbo.LogSomeAsync NULL, N'b'; EXEC dbo.LogSomeAsync @Text = N'c'; END CATCH;
			EXEC dbo.LogSomeAsync @Text = N'd';`)
		assert.Equal(t, []string{"mine a1", "Stock b", "Stock c", "none d"}, takeNotes(d))
	})

	t.Run("a new one holds the queue, and a waiting call gets its stored login", func(t *testing.T) {
		d := shared.For(t)
		d.Run(`CREATE PROCEDURE dbo.LogLater @Text nvarchar(10) AS RETURN;
			GO
			EXEC broker.MakeAsync N'dbo.LogLater';
			GO
			ALTER PROCEDURE dbo.LogLater @Text nvarchar(10), @SenderLogin sysname = NULL AS EXEC dbo.Note @SenderLogin;
			GO
			EXEC dbo.LogLaterAsync N'a';`)
		assert.Contains(t, waitForHold(d, "dbo.LogLater"), "@SenderLogin")
		d.Run(`EXEC broker.MakeAsync N'dbo.LogLater'`)
		assert.Equal(t, testdb.Column[string](d, `SELECT SUSER_SNAME()`), takeNotes(d))
	})
}

func TestAProcedureThatReadsTheActivatorsContext(t *testing.T) {
	t.Parallel()
	shared := testdb.New(t)
	shared.Run(notes)
	shared.Activate()
	const noteError = " AS INSERT INTO dbo.Notes (Note) VALUES (ERROR_MESSAGE());"

	t.Run("is refused until it takes the matching parameters", func(t *testing.T) {
		d := shared.For(t)
		d.Run(`CREATE TABLE dbo.Problems (Number int NULL, Application nvarchar(128) NULL DEFAULT APP_NAME());
			GO
			CREATE PROCEDURE dbo.AddProblem AS INSERT INTO dbo.Problems (Number) VALUES (ERROR_NUMBER());
			GO
			CREATE PROCEDURE dbo.Report AS EXEC dbo.AddProblem;`)
		refusal := d.Fails(51018, `EXEC broker.MakeAsync N'dbo.Report'`)
		assert.Contains(t, refusal, "@SenderApplication nvarchar(128) = NULL, @SenderErrorNumber int = NULL")
		assert.Contains(t, refusal, "COALESCE(@SenderErrorNumber, ERROR_NUMBER())")
		assert.Zero(t, testdb.Value[int](d, `SELECT COUNT(*) + COUNT(OBJECT_ID(N'dbo.ReportAsync')) FROM broker.Queues`))

		d.Run(`ALTER PROCEDURE dbo.Report @SenderApplication nvarchar(128) = NULL, @SenderErrorNumber int = NULL AS
				INSERT INTO dbo.Problems VALUES (COALESCE(@SenderErrorNumber, ERROR_NUMBER()), COALESCE(@SenderApplication, APP_NAME()));
			GO
			EXEC broker.MakeAsync N'dbo.Report';
			GO
			BEGIN TRY THROW 50042, N'Stock is short.', 1; END TRY BEGIN CATCH EXEC dbo.Report; EXEC dbo.ReportAsync; END CATCH;`)
		testdb.WaitFor(d, 2, `SELECT COUNT(*) FROM dbo.Problems WHERE Number = 50042 AND Application = APP_NAME()`)
	})

	t.Run("is accepted with @AllowActivatorContext, which is kept", func(t *testing.T) {
		d := shared.For(t)
		d.Run("CREATE PROCEDURE dbo.Allowed" + noteError)
		d.Run("EXEC broker.MakeAsync N'dbo.Allowed', @AllowActivatorContext = 1; EXEC broker.MakeAsync N'dbo.Allowed';\nGO\nEXEC dbo.AllowedAsync;")
		assert.Equal(t, []string{"(null)"}, takeNotes(d))
		d.Fails(51018, `EXEC broker.MakeAsync N'dbo.Allowed', @AllowActivatorContext = 0`)
	})

	t.Run("holds its queue if an ALTER adds the read", func(t *testing.T) {
		d := shared.For(t)
		d.Run("CREATE PROCEDURE dbo.Altered AS RETURN;\nGO\nEXEC broker.MakeAsync N'dbo.Altered';\nGO\nALTER PROCEDURE dbo.Altered" + noteError)
		d.Run(`EXEC dbo.AlteredAsync`)
		assert.Contains(t, waitForHold(d, "dbo.Altered"), d.Fails(51018, `EXEC broker.MakeAsync N'dbo.Altered'`))
		d.Run(`EXEC broker.MakeAsync N'dbo.Altered', @AllowActivatorContext = 1`)
		assert.Len(t, takeNotes(d), 1)
	})
}

func TestMakeAsyncPrintsTheModeAndNotices(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	d.Run(notes + `CREATE PROCEDURE dbo.Busy @Key nvarchar(128) AS
		BEGIN
			INSERT INTO dbo.Notes (Note) VALUES (CONCAT(SYSUTCDATETIME(), @@SPID, CAST(SESSION_CONTEXT(@Key) AS nvarchar(10)), DATALENGTH(CONTEXT_INFO())));
			RETURN 3;
		END;`)
	assert.Regexp(t, `^dbo.Note runs in the BROKER transaction mode\. .+\n$`, getPrintedText(t, d, `EXEC broker.MakeAsync N'dbo.Note'`))

	printed := getPrintedText(t, d, `EXEC broker.MakeAsync N'dbo.Busy'`)
	reason := testdb.Value[string](d, `SELECT TransactionModeReason FROM broker.Queues WHERE Name = N'dbo.Busy'`)
	for _, expected := range []string{"OWN transaction mode. " + reason, "@FailOnReturnCode = 1", "@SentAt", "pass @@SPID", "@ContextKeys", "CONTEXT_INFO does not reach"} {
		assert.Contains(t, printed, expected)
	}
	assert.NotContains(t, getPrintedText(t, d, `EXEC broker.MakeAsync N'dbo.Busy', @FailOnReturnCode = 1`), "@FailOnReturnCode")
}
