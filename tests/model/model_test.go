// Package model_test calls the public procedures in random order on several connections, with transactions left open
// and an activator running, and compares the database with a model after each step.
package model_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

var (
	firstSeed        = flag.Uint64("seed", 1, "the seed of the first run")
	runCount         = flag.Uint64("runs", 1, "the number of runs, each with the next seed")
	violationTimeout = flag.Duration("violation-timeout", testdb.WaitTimeout, "how long an invariant may be violated before the run fails")
	stepCount        = flag.Int("steps", 200, "the number of steps in a run")
)

func TestRandomCallsMatchTheModel(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*runCount; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := newModel(t, seed, *violationTimeout)
			m.d.Activate()
			if err := m.run(*stepCount); err != nil {
				t.Fatalf("%s\n\n%v", strings.Join(m.trace, "\n"), err)
			}
			t.Logf("%d messages were committed; %d calls were refused or timed out", len(m.messages), m.refusalCount)
		})
	}
}

func TestModelFindsBrokenProcedures(t *testing.T) {
	t.Parallel()
	for _, defect := range []struct {
		name, procedure, original, replacement string
		expected                               error
	}{
		{"an errored message gets no reason", "_MoveToErrored", "m.StorageState + 0 = 1", "m.StorageState + 0 = 9", errViewCount},
		{"an errored message holds no key", "_MoveToErrored", "@BlocksPartition = 1", "1 = 0", errOrder},
		{"claims ignore keys", "_ClaimBatch", "IF @HasWatermarks = 1", "IF 1 = 0", errProgress},
	} {
		t.Run(defect.name, func(t *testing.T) {
			t.Parallel()
			m := newModel(t, 1, 20*time.Second)
			m.expectedViolation = defect.expected
			definition := testdb.Value[string](m.d, `SELECT OBJECT_DEFINITION(OBJECT_ID(@p1))`, "broker."+defect.procedure)
			require.Contains(t, definition, defect.original)
			header := regexp.MustCompile(`(?is)^.*?\b(CREATE|ALTER)\s+(OR ALTER\s+)?PROCEDURE\b`)
			m.d.Run(header.ReplaceAllLiteralString(strings.Replace(definition, defect.original, defect.replacement, 1), "ALTER PROCEDURE"))
			m.d.Activate()
			assert.ErrorIs(t, m.run(1000), defect.expected)
		})
	}
}

func TestModelCallsEveryPublicProcedure(t *testing.T) {
	t.Parallel()
	var source []byte
	for _, path := range []string{"operations_test.go", "catalog_operations_test.go", "testdata/schema.sql"} {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		source = append(source, text...)
	}
	names := testdb.Column[string](testdb.New(t), `SELECT name FROM sys.objects WHERE schema_id = SCHEMA_ID(N'broker') AND type = 'P' AND LEFT(name, 1) <> N'_'`)
	require.NotEmpty(t, names)
	for _, name := range names {
		assert.True(t, regexp.MustCompile(`(?i)EXEC broker\.`+name+`\b`).Match(source), "no operation calls broker.%s", name)
	}
}
