package syntax

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/tsql"
)

// cases reads a file that has one batch on each line.
func cases(t testing.TB, name string) []string {
	t.Helper()
	file, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return strings.Split(strings.TrimSpace(string(file)), "\n")
}

func refusal(t *testing.T, batch string) *Error {
	t.Helper()
	_, err := Parse(batch)
	var fault *Error
	require.ErrorAs(t, err, &fault, "%.200s", batch)
	return fault
}

func TestParseAcceptsValidBatchesInAnyCaseAndLayout(t *testing.T) {
	for _, batch := range cases(t, "valid.txt") {
		expected, err := Parse(batch)
		require.NoError(t, err, batch)
		tokens, err := tsql.Lex(batch)
		require.NoError(t, err)
		var respelled strings.Builder
		for _, token := range tokens {
			if token.Kind == tsql.Word {
				token.Text = strings.ToLower(token.Text)
			}
			respelled.WriteString(token.Text + "/* c */\r\n")
		}
		got, err := Parse(respelled.String())
		require.NoError(t, err, batch)
		require.Len(t, got, len(expected), batch)
	}
}

func TestParseGivesSQLServersErrorNumbers(t *testing.T) {
	for _, line := range cases(t, "invalid.txt") {
		number, batch, _ := strings.Cut(line, " ")
		require.Equal(t, number, strconv.Itoa(refusal(t, batch).Number), batch)
	}
}

func TestParseRefusesByNameAndLine(t *testing.T) {
	for batch, name := range map[string]string{
		"MERGE t USING u ON 1 = 1 WHEN MATCHED THEN DELETE;": "MERGE",
		"SELECT @x.value('a', 'int')":                        "XML",
		"SELECT t.x.value('a', 'int') FROM t":                "XML",
		"SELECT a FROM t FOR XML PATH":                       "FOR XML",
		"SELECT a FROM t GROUP BY ROLLUP (a)":                "ROLLUP",
		"SELECT a FROM s.d.o.t":                              "another server",
		"DELETE t WHERE CURRENT OF c":                        "CURRENT OF",
		"CREATE TABLE t (a int) WITH (MEMORY_OPTIMIZED=ON)":  "MEMORY_OPTIMIZED",
		"CREATE QUEUE q":                                     "CREATE QUEUE",
		"END CONVERSATION @h":                                "END CONVERSATION",
		"DENY SELECT ON t TO u":                              "DENY",
	} {
		fault := refusal(t, "PRINT 1;\n"+batch)
		require.Equal(t, NotSupported, fault.Number, batch)
		require.Equal(t, 2, fault.Line, batch)
		require.Contains(t, fault.Message, name)
	}
}

func TestOperatorsBindAsInTSQL(t *testing.T) {
	for text, explicit := range map[string]string{
		"a + b * c - d":                                "(a + (b * c)) - d",
		"a | b + c & d":                                "((a | b) + c) & d",
		"a / -b * c":                                   "a / (-(b * c))",
		"~a * b":                                       "(~a) * b",
		"a + b COLLATE c":                              "a + (b COLLATE c)",
		"NOT a = 1 AND b = 2 OR c = 3":                 "((NOT (a = 1)) AND (b = 2)) OR (c = 3)",
		"a NOT BETWEEN 1 AND 2 AND b !> 3":             "(NOT (a BETWEEN 1 AND 2)) AND (b <= 3)",
		"a <> ALL (SELECT 1)":                          "NOT a IN (SELECT 1)",
		"IIF(a = 1, 0x1, CONVERT(int, 1e))":            "CASE WHEN a = 1 THEN 0x01 ELSE CAST(1e0 AS int) END",
		"(SELECT 1 UNION SELECT 2 INTERSECT SELECT 3)": "((SELECT 1) UNION (SELECT 2 INTERSECT SELECT 3))",
	} {
		got, err := ParseExpr(text)
		require.NoError(t, err, text)
		expected, err := ParseExpr(explicit)
		require.NoError(t, err, explicit)
		require.Equal(t, expected, got, text)
	}
}

func TestParseBuildsTheTree(t *testing.T) {
	got, err := Parse("UPDATE q WITH (ROWLOCK, INDEX(1)) SET @n = n += 1\nROLLBACK TRAN THROW\nCREATE TABLE t (a int DEFAULT (1) + 2 NOT NULL)")
	require.NoError(t, err)
	one, column := &Literal{Kind: IntegerLiteral, Text: "1"}, &Column{Name: "n"}
	require.Equal(t, []Statement{
		&Update{
			Position: Position{1}, Target: &Table{Name: Name{Object: "q"}, Hints: []string{"ROWLOCK"}},
			Set: []Assignment{{Variable: "@n", Column: column, Value: &Binary{Op: "+", Left: column, Right: one}}},
		},
		&Rollback{Position: Position{2}, Name: &Literal{Kind: UnicodeLiteral, Text: "THROW"}},
		&CreateTable{Position: Position{3}, Name: Name{Object: "t"}, Table: TableDef{Columns: []ColumnDef{{
			Name: "a", Type: TypeName{Name: Name{Object: "int"}}, Nullable: new(false), DefaultText: "(1) + 2",
			Default: &Binary{Op: "+", Left: one, Right: &Literal{Kind: IntegerLiteral, Text: "2"}},
		}}}},
	}, got)
}

func TestParseNameAllowsKeywordsAndOmittedParts(t *testing.T) {
	for text, expected := range map[string]Name{
		"tempdb..#t": {Database: "tempdb", Object: "#t"}, "[a.b]]].Order": {Schema: "a.b]", Object: "Order"},
	} {
		got, err := ParseName(text)
		require.NoError(t, err)
		require.Equal(t, expected, got)
	}
}

func TestParseLimitsNesting(t *testing.T) {
	const levels = 20 * MaxDepth
	for start, step := range map[string]string{
		"SELECT ": "(", "PRINT ": "- ", "IF ": "NOT ", "PRINT 1": "+1", "": "BEGIN ", " ": "(", "SELECT 1": " UNION SELECT 1",
		"SELECT 1 FROM ": "(", "SELECT 1 FROM t": " JOIN t", "PRINT a": " COLLATE c", "IF 1=1": " OR 1=1",
	} {
		require.Equal(t, 191, refusal(t, start+strings.Repeat(step, levels)).Number, step)
	}
}

func FuzzParse(f *testing.F) {
	for _, batch := range cases(f, "valid.txt") {
		f.Add(batch)
	}
	f.Fuzz(func(t *testing.T, batch string) {
		if _, err := Parse(batch); err != nil {
			fault := refusal(t, batch)
			require.Positive(t, fault.Line)
			require.LessOrEqual(t, fault.Line, tsql.LineBreaks(batch)+1)
		}
	})
}
