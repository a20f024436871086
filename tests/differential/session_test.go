package differential_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

func TestSuccessiveCalls(t *testing.T) {
	t.Parallel()
	shared := testdb.New(t)
	shared.SetMaxOpenConns(1)
	shared.Run(readTestData(t, "objects.sql"))
	shared.Activate()

	// Each change adds a write and an error after it. The write stays only if the call has moved to the OWN mode.
	t.Run("a change is noticed before the next call", func(t *testing.T) {
		d := shared.For(t)
		d.Run(`CREATE TABLE dbo.Watched (Run int NOT NULL);
			GO
			CREATE PROCEDURE dbo.Callee AS RETURN;
			GO
			CREATE PROCEDURE dbo.Caller @Run int AS INSERT dbo.Effects VALUES (@Run, 1); EXEC dbo.Callee; INSERT dbo.Watched VALUES (@Run);
			GO
			EXEC broker.MakeAsync N'dbo.Caller';`)
		for run, step := range []struct{ change, mode string }{
			{`PRINT 1`, "BROKER"},
			{`ALTER PROCEDURE dbo.Callee AS THROW 50001, N'The callee fails.', 1;`, "OWN"},
			{`ALTER PROCEDURE dbo.Callee AS RETURN;`, "BROKER"},
			{`CREATE TRIGGER dbo.Watch ON dbo.Watched AFTER INSERT AS THROW 50002, N'The trigger fails.', 1;`, "OWN"},
		} {
			d.Run(step.change)
			d.Run(`EXEC dbo.CallerAsync @p1`, run)
			d.WaitUntilDrained()
			require.Equal(t, []int{1}, readEffects(d, run), step.change)
			require.Equal(t, step.mode, testdb.Value[string](d, `SELECT EffectiveTransactionMode FROM broker.Queues WHERE Name = N'dbo.Caller'`))
		}
		require.Equal(t, []int{50001, 50002}, testdb.Column[int](d, `SELECT ErrorNumber FROM broker.ErroredMessages ORDER BY ErrorNumber`))
	})

	const setContext = `EXEC sp_set_session_context N'Left', 7;`
	shared.Run(`CREATE PROCEDURE dbo.SetContext AS ` + setContext)
	for _, c := range []struct {
		name, body   string
		needsSynonym bool
	}{
		{name: "Callee", body: `EXEC dbo.SetContext;`},
		{name: "DynamicSql", body: `EXEC (N'EXEC dbo.Set' + N'Context');`},
		{name: "Synonym", body: `EXEC dbo.ContextSynonym;`, needsSynonym: true},
		{name: "Cursor", body: `DECLARE Items CURSOR FOR SELECT 1; OPEN Items; CLOSE Items;`},
		{name: "DynamicCursor", body: `EXEC (N'DECLARE Items CURSOR FOR SELECT 1; OPEN Items;');`},
	} {
		t.Run("no state passes to the next call: "+c.name, func(t *testing.T) {
			d := shared.For(t)
			if c.needsSynonym {
				testdb.Require(t, testdb.Synonyms)
				d.Run(`CREATE SYNONYM dbo.ContextSynonym FOR dbo.SetContext;`)
			}
			// The key is computed, so that restoring the sender's keys cannot hide a leak.
			procedure := "dbo.Leave" + c.name
			d.Run(`DELETE FROM dbo.Effects;
				GO
				CREATE PROCEDURE ` + procedure + ` @Run int AS DECLARE @Key nvarchar(10) = N'Left';
					INSERT dbo.Effects VALUES (@Run, COALESCE(CAST(SESSION_CONTEXT(@Key) AS int), 0)); ` + c.body + `
				GO
				EXEC broker.MakeAsync N'` + procedure + `', @MaxQueueReaders = 1, @AllowActivatorContext = 1;
				GO
				BEGIN TRANSACTION; EXEC ` + procedure + `Async 9; EXEC ` + procedure + `Async 9; EXEC ` + procedure + `Async 9; COMMIT;`)
			d.WaitUntilDrained()
			require.Equal(t, []int{0, 0, 0}, readEffects(d, 9))
			require.Empty(t, testdb.Column[string](d, `SELECT ErrorMessage FROM broker.ErroredMessages WHERE QueueName = @p1`, procedure))
		})
	}
}
