// Package differential_test runs procedures by EXEC and by their wrappers, and compares what they do.
package differential_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/sqlerror"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

var (
	seed             = flag.Uint64("seed", 1, "the seed of the random combinations")
	combinationCount = flag.Int("combinations", 30, "how many random combinations run")
)

const returnCodeError = 51105

type failure struct {
	Number    int
	Message   string
	Procedure string
	Line      int
}

type outcome struct {
	rows    []int
	failure failure
}

// program is a procedure under test. Its call by EXEC has @Run = run, and its call by the wrapper @Run = run + 1.
type program struct {
	expectedMode, procedure, script string
	run                             int
}

func TestWrapperDoesWhatExecDoes(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	d.Run(readTestData(t, "objects.sql"))

	g := &generator{random: rand.New(rand.NewPCG(*seed, 0)), shapes: readShapes(t)}
	require.GreaterOrEqual(t, len(g.shapes), 40)
	// One connection and one call at a time, because Babelfish compiles the broker's procedures for each connection.
	declarer := d.Session()
	d.Activate()
	run := 0
	testBody := func(title, expectedMode, body string) {
		run += 2
		p := program{expectedMode: expectedMode, procedure: g.defineProcedure(body), run: run}
		p.script = g.takeScript()
		t.Run(title, func(t *testing.T) {
			require.NoError(t, declarer.Try(fmt.Sprintf("%sEXEC broker.MakeAsync N'%s';\nGO\nEXEC %[2]sAsync %d;", p.script, p.procedure, p.run+1)), p.script)
			d.For(t).WaitUntilDrained()
			compareCalls(t, d.For(t), p)
		})
	}
	for _, s := range g.shapes {
		testBody(s.title, s.mode, g.expandShape(s))
	}
	for i := range *combinationCount {
		testBody(fmt.Sprint("combination ", i), "", g.combineShapes(1+g.random.IntN(3)))
	}
}

func compareCalls(t *testing.T, d *testdb.DB, p program) {
	direct, async := callDirectly(t, d, p), readAsyncOutcome(d, p)
	mode := testdb.Value[string](d, `SELECT EffectiveTransactionMode FROM broker.Queues WHERE Name = @p1`, p.procedure)

	// The one documented difference: in the BROKER mode, a statement that fails midway undoes the whole procedure.
	// An error that the code raises on purpose never names the constraint.
	isUndone := mode == "BROKER" && len(direct.rows) > 0 && strings.Contains(strings.ToLower(direct.failure.Message), "notnegative")
	if isUndone {
		mode, direct.rows = "BROKER, undone", nil
	}
	t.Log(mode)
	if p.expectedMode != "" {
		assert.Equal(t, p.expectedMode, mode)
	}
	// Babelfish does not tell a client the procedure, and a return code has no location.
	if !testdb.Has(t, testdb.DocumentedSemantics) || direct.failure.Number == returnCodeError {
		direct.failure.Procedure, async.failure.Procedure = "", ""
	}
	if direct.failure.Number == returnCodeError || !testdb.Has(t, testdb.DocumentedSemantics) && strings.Contains(p.script, "THROW;") {
		// After a rethrow, Babelfish tells a client the line of the THROW, and a CATCH block that of the first error.
		direct.failure.Line, async.failure.Line = 0, 0
	}
	assert.Equal(t, direct, async, "in the %s mode:\n%s", mode, p.script)
}

// callDirectly acts as a client that connects, calls the procedure, checks its return code and rolls back what is left open.
func callDirectly(t *testing.T, d *testdb.DB, p program) outcome {
	session := d.Session()
	err := session.Try(fmt.Sprintf(`DECLARE @Code int; EXEC @Code = %s %d; IF @Code = -1 THROW %d, N'The handler returned -1.', 1;`, p.procedure, p.run, returnCodeError))
	cause, isFromServer := sqlerror.Cause(err)
	require.Equal(t, err != nil, isFromServer, err)
	session.Run(`IF @@TRANCOUNT > 0 ROLLBACK;`)
	return outcome{readEffects(d, p.run), failure{cause.Number, cause.Message, cause.Procedure, cause.Line}}
}

func readAsyncOutcome(d *testdb.DB, p program) outcome {
	result := outcome{rows: readEffects(d, p.run+1)}
	for _, errored := range testdb.Rows[failure](d, `SELECT ErrorNumber AS Number, ErrorMessage AS Message, COALESCE(ErrorProcedure, N'') AS [Procedure],
			COALESCE(ErrorLine, 0) AS Line FROM broker.ErroredMessages WHERE QueueName = @p1`, p.procedure) {
		result.failure = errored
	}
	return result
}

func readEffects(d *testdb.DB, run int) []int {
	return testdb.Column[int](d, `SELECT N FROM dbo.Effects WHERE Run = @p1 ORDER BY N`, run)
}
