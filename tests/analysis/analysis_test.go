// Package analysis_test covers the analysis that chooses a queue's transaction mode.
package analysis_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/testdb"
	"github.com/tablebroker/tablebroker/internal/tsql"
)

var seed = flag.Uint64("seed", 1, "the seed of the property tests")

func TestModesAndFindings(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	cases, sqlServerCases := readCases(t, "cases.txt"), readCases(t, "sql_server_cases.txt")
	for _, c := range cases {
		t.Run(c.title, func(t *testing.T) { requireResult(t, c.expected, f.forTest(t).analyzeBody(c.body)) })
	}

	t.Run("synonyms", func(t *testing.T) {
		testdb.Require(t, testdb.Synonyms)
		f := f.forTest(t)
		f.Run(`CREATE SYNONYM dbo.CalleeSynonym FOR dbo.WriteAndThrow; CREATE SYNONYM dbo.TableSynonym FOR Undeletable;
			CREATE SYNONYM dbo.SystemSynonym FOR sys.sp_set_session_context; CREATE SYNONYM dbo.RemoteSynonym FOR Shop.dbo.Plain;`)
		requireResult(t, "dbo.WriteAndThrow can raise", f.analyzeBody(`EXEC CalleeSynonym`))
		requireResult(t, "dbo.RefuseDelete has ROLLBACK", f.analyzeBody(`DELETE dbo.TableSynonym`))
		requireResult(t, "BROKER", f.analyzeBody(`INSERT dbo.TableSynonym VALUES (1)`))
		requireResult(t, "BROKER; session", f.analyzeBody(`EXEC dbo.SystemSynonym N'Tenant', 1`))
		requireResult(t, "outside this database; session", f.analyzeBody(`DELETE dbo.RemoteSynonym`))
	})

	t.Run("declared keys and those of a wrapper are captured", func(t *testing.T) {
		f := f.forTest(t)
		f.Run(`EXEC broker.MakeAsync N'dbo.Write', @ContextKeys = N'Inner'; EXEC broker.DeclareQueue N'dbo.Subject', @ContextKeys = N'Region, Tenant';`)
		requireResult(t, "BROKER; keys Region, Tenant, Inner", f.analyzeBody(`SELECT SESSION_CONTEXT(N'Tenant') EXEC dbo.WriteAsync`))
		f.Run(`EXEC broker.MakeAsync N'dbo.Write', @ContextKeys = N''; EXEC broker.DeclareQueue N'dbo.Subject', @ContextKeys = N'';`)
	})

	f.allowSubstitutes()
	t.Run("a security predicate", func(t *testing.T) {
		f := f.forTest(t)
		f.substituteText("dbo.Parent", "([dbo].[GetRegion]([N]))")
		requireResult(t, "BROKER; keys FromFunction", f.analyzeBody(`SELECT N FROM dbo.Parent`))
	})
	t.Run("hidden text", func(t *testing.T) {
		f := f.forTest(t)
		f.substituteText("dbo.Subject", "")
		requireResult(t, "dbo.Subject cannot be read; session; code", f.analyzeSubject())
	})
	for _, c := range sqlServerCases {
		t.Run(c.title, func(t *testing.T) { requireResult(t, c.expected, f.forTest(t).analyzeSubstitute(c.body)) })
	}

	t.Run("comments, strings, letter case and line endings do not count", func(t *testing.T) {
		f, random := f.forTest(t), rand.New(rand.NewPCG(*seed, 0))
		for _, c := range append(cases, sqlServerCases...) {
			body := strings.ReplaceAll(c.body, "$DATABASE", f.Name)
			disguised := disguise(t, random, body)
			require.Equal(t, f.analyzeSubstitute(body), f.analyzeSubstitute(disguised), disguised)
		}
	})

	t.Run("a procedure of 5,000 lines", func(t *testing.T) {
		var body strings.Builder
		for i := range 2500 {
			fmt.Fprintf(&body, "IF @N = %d -- Case %[1]d.\n    UPDATE dbo.Plain SET N = LEN('text') WHERE [N] = @N;\n", i)
		}
		requireResult(t, "can raise an error after a write (line 5002)", f.forTest(t).analyzeSubstitute(body.String()+"THROW 50001, 'x', 1"))
	})
	t.Run("text past the limit", func(t *testing.T) {
		requireResult(t, "its limit of 500,000 characters; session; code; DYNAMIC_CONTEXT_KEY dbo.Subject:0 SESSION_CONTEXT()",
			f.forTest(t).analyzeSubstitute(strings.Repeat("PRINT 1;\n", 60000)))
	})
}

var fillerString = regexp.MustCompile(`^N?'x'$`)

// disguise changes everything about a body but its tokens and their lines.
func disguise(t *testing.T, random *rand.Rand, body string) string {
	tokens, err := tsql.Lex(body)
	require.NoError(t, err)
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	misleadingText := func() string {
		return strings.Repeat(pick("ROLLBACK; ", "EXEC (@Text) ", "@@ERROR ", "END CATCH ", `" [ `, "-- ", "é😀 ", "SYSTEM_USER "), 1+random.IntN(12))
	}
	lineEnding := pick("\n", "\r\n", "\r")
	var result strings.Builder
	for _, token := range tokens {
		switch {
		case token.Kind == tsql.Space:
			result.WriteString(pick("\t", " ", " /* ' "+misleadingText()+"/* nested */ */"))
			result.WriteString(strings.Repeat(pick("", "-- /* ' "+misleadingText())+lineEnding, tsql.LineBreaks(token.Text)))
		case token.Kind == tsql.Word || token.Kind == tsql.Variable:
			result.WriteString(pick(strings.ToUpper(token.Text), strings.ToLower(token.Text)))
		case fillerString.MatchString(token.Text):
			result.WriteString("'/* '' " + misleadingText() + "'")
		default:
			result.WriteString(token.Text)
		}
	}
	return result.String()
}
