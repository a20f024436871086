package analysis_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

const subjectQueue = `DECLARE @QueueId int = (SELECT QueueId FROM broker._Queues WHERE Name = N'dbo.Subject');`

// fixture is a database with the objects of testdata/objects.sql. It has one connection, because Babelfish compiles the analyzer for each.
type fixture struct {
	*testdb.DB
	t testing.TB
}

func newFixture(t testing.TB) fixture {
	t.Helper()
	f := fixture{testdb.New(t), t}
	f.SetMaxOpenConns(1)
	f.Run(readTestData(t, "objects.sql"))
	return f
}

func (f fixture) forTest(t testing.TB) fixture { return fixture{f.For(t), t} }

func readTestData(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return string(text)
}

// analysis is the result for dbo.Subject, in lower case since Babelfish keeps some names so.
type analysis struct {
	reason     string // "broker" if there is no reason for OWN.
	properties []string
}

func (f fixture) analyzeBody(body string) analysis {
	f.t.Helper()
	f.Run("ALTER PROCEDURE dbo.Subject @N AS int = 0 AS\n" + strings.ReplaceAll(body, "$DATABASE", f.Name))
	return f.analyzeSubject()
}

func (f fixture) analyzeSubject() analysis {
	f.t.Helper()
	f.Run(subjectQueue + `BEGIN TRANSACTION; EXEC broker._AnalyzeHandler @QueueId; COMMIT;`)
	return f.readAnalysis()
}

func (f fixture) readAnalysis() analysis {
	f.t.Helper()
	lines := testdb.Column[string](f, subjectQueue+`
		SELECT LOWER(Line) FROM (
			SELECT 0 AS Ordinal, CASE RequiresOwnTransaction WHEN 1 THEN Reason ELSE N'BROKER' END AS Line FROM broker._HandlerAnalyses WHERE QueueId = @QueueId
			UNION ALL SELECT 1, N'session' FROM broker._HandlerAnalyses WHERE QueueId = @QueueId AND ChangesSession = 1
			UNION ALL SELECT 1, N'code' FROM broker._HandlerAnalyses WHERE QueueId = @QueueId AND CanReturnCode = 1
			UNION ALL SELECT 1, N'positive code' FROM broker._HandlerAnalyses WHERE QueueId = @QueueId AND CanReturnPositiveCode = 1
			UNION ALL SELECT 1, N'keys ' + ContextKeys FROM broker._Queues WHERE QueueId = @QueueId AND ContextKeys IS NOT NULL
			UNION ALL SELECT 1, CONCAT(Kind, N' ', ModuleName, N':', COALESCE(Line, 0), N' ', Detail, N' ' + SenderParameter)
			          FROM broker._HandlerFindings WHERE QueueId = @QueueId) AS Lines
		ORDER BY Ordinal`)
	return analysis{lines[0], slices.Sorted(slices.Values(lines[1:]))}
}

// requireResult compares an analysis with a result in the form of testdata/cases.txt.
func requireResult(t testing.TB, expected string, actual analysis) {
	t.Helper()
	parts := strings.Split(strings.ToLower(expected), "; ")
	if parts[0] == "broker" {
		require.Equal(t, parts[0], actual.reason)
	}
	require.Contains(t, actual.reason, parts[0])
	require.Equal(t, slices.Sorted(slices.Values(parts[1:])), actual.properties)
}

type testCase struct{ title, expected, body string }

func readCases(t testing.TB, name string) []testCase {
	t.Helper()
	var cases []testCase
	for _, text := range strings.Split(readTestData(t, name), "\n== ")[1:] {
		lines := strings.SplitN(text, "\n", 3)
		cases = append(cases, testCase{lines[0], lines[1], lines[2]})
	}
	return cases
}

func (f fixture) allowSubstitutes() {
	f.t.Helper()
	installed := testdb.Value[string](f, `SELECT definition FROM sys.sql_modules WHERE object_id = OBJECT_ID(N'broker._DescribeObject')`)
	_, rest, _ := strings.Cut(installed, "broker._DescribeObject")
	f.Run("CREATE PROCEDURE broker._DescribeStoredObject" + rest)
	f.Run(readTestData(f.t, "substitute.sql"))
}

// substituteText makes the analyzer read text for the object, in place of any earlier substitute for any object.
func (f fixture) substituteText(object, text string) {
	f.t.Helper()
	f.Run(`DELETE FROM dbo.SubstituteTexts; INSERT INTO dbo.SubstituteTexts (ObjectId, Definition) VALUES (OBJECT_ID(@p1), @p2);`, object, text)
}

func (f fixture) analyzeSubstitute(body string) analysis {
	f.t.Helper()
	f.substituteText("dbo.Subject", "CREATE PROCEDURE dbo.Subject @N int AS\n"+strings.ReplaceAll(body, "$DATABASE", f.Name))
	return f.analyzeSubject()
}
