package docs_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/contracts"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

var exampleResults = map[string]struct {
	query    string
	expected []string
}{
	"logging": {
		`SELECT CONCAT_WS(N' ', Message, ErrorNumber, ErrorMessage) FROM dbo.Log ORDER BY LogId`,
		[]string{"The import has begun.", "The import failed. 50000 The file has no rows."},
	},
	"audit": {
		`SELECT CONCAT(AccountId, N': ', OldBalance, N'>', NewBalance) FROM dbo.AccountAudit WHERE ChangedBy = SUSER_SNAME() ORDER BY AccountId, AuditId`,
		[]string{"1: >100.00", "1: 100.00>125.00", "2: >50.00", "2: 50.00>"},
	},
	"request-reply": {
		`SELECT CONCAT(Amount, N' ', Outcome, N': ', Reason) FROM dbo.Claims ORDER BY Amount`,
		[]string{"42.50 Approval: ", "900.00 Refusal: The limit is 500."},
	},
}

func TestExamplesRunAndAreUndone(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	d.Activate()
	const leftovers = `SELECT name FROM sys.objects WHERE schema_id = SCHEMA_ID(N'dbo') AND type IN ('U', 'P', 'TR') AND name <> N'broker_migrations'
		UNION ALL SELECT N'a queue' FROM broker.Queues UNION ALL SELECT N'a message type' FROM broker.MessageTypes WHERE MessageTypeId > 14`
	for _, directory := range glob(t, "examples/*/migrations") {
		example := filepath.Dir(directory)
		t.Run(filepath.Base(example), func(t *testing.T) {
			d := d.For(t)
			result, isKnown := exampleResults[filepath.Base(example)]
			require.True(t, isKnown, "add the example to exampleResults")
			migrations := contracts.Migrations{Files: os.DirFS(directory)}
			applied, err := migrations.Up(t.Context(), d.DB.DB)
			require.NoError(t, err)

			d.Run(read(t, filepath.Join(example, "try.sql")))
			testdb.WaitFor(d, 0, `SELECT COUNT(*) FROM broker.ConversationEndpoints`)
			d.WaitUntilDrained()
			assert.Equal(t, result.expected, testdb.Column[string](d, result.query))
			assert.Empty(t, testdb.Column[string](d, `SELECT ErrorMessage FROM broker.ErroredMessages`))

			_, err = migrations.Down(t.Context(), d.DB.DB, len(applied))
			require.NoError(t, err)
			assert.Empty(t, testdb.Column[string](d, leftovers))
		})
	}
}

func TestTheAuditTriggerSendsEveryChunkOfALargeStatement(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	_, err := contracts.Migrations{Files: os.DirFS(glob(t, "examples/audit/migrations")[0])}.Up(t.Context(), d.DB.DB)
	require.NoError(t, err)

	// That is one row more than the trigger's chunk size.
	d.Run(`WITH Digits AS (SELECT Digit FROM (VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)) AS Listed (Digit))
		INSERT INTO dbo.Accounts (AccountId, Balance)
		SELECT a.Digit + 10 * b.Digit + 100 * c.Digit + 1000 * d.Digit, 0 FROM Digits AS a, Digits AS b, Digits AS c, Digits AS d
		UNION ALL SELECT 10000, 0;`)
	assert.Equal(t, "10001 10001", testdb.Value[string](d, `SELECT CONCAT(COUNT(*), N' ', COUNT(DISTINCT PartitionKey)) FROM broker._Messages`))
}
