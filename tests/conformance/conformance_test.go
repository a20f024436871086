// Package conformance checks that an engine gives the expected results for plain T-SQL.
//
// A file in testdata is a series of cases that run in order on one connection. A case is
// T-SQL, then a "=>" line for each row, message or error. A "source:" line says where the
// results below it come from: they were observed on Babelfish, or follow from a page of
// Microsoft's documentation. Babelfish is excused from the second kind.
package conformance

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/golang-sql/sqlexp"
	mssql "github.com/microsoft/go-mssqldb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/testdb"
	"github.com/tablebroker/tablebroker/internal/tsql"
)

type testCase struct {
	line     int
	source   string
	script   string
	expected []string
}

func TestCases(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txt"), func(t *testing.T) {
			t.Parallel()
			session := testdb.Empty(t).Session()
			for _, c := range readCases(t, file) {
				t.Run(fmt.Sprint(c.line), func(t *testing.T) {
					if c.source != "Babelfish" {
						testdb.Require(t, testdb.DocumentedSemantics)
					}
					assert.Equal(t, c.expected, run(t, session, c.script), "%s:%d (source: %s)\n%s", file, c.line, c.source, c.script)
				})
			}
		})
	}
}

func readCases(t *testing.T, file string) (cases []testCase) {
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	source := ""
	for i, line := range strings.Split(string(text), "\n") {
		line = strings.TrimRight(line, "\r")
		last := len(cases) - 1
		if named, found := strings.CutPrefix(line, "source: "); found {
			source = named
		} else if result, found := strings.CutPrefix(line, "=> "); found {
			cases[last].expected = append(cases[last].expected, result)
		} else if last >= 0 && cases[last].expected == nil {
			cases[last].script += "\n" + line
		} else if line != "" {
			require.Regexp(t, `^(Babelfish|Microsoft, ".+")$`, source, "%s:%d needs a source", file, i+1)
			cases = append(cases, testCase{line: i + 1, source: source, script: line})
		}
	}
	require.NotEmpty(t, cases[len(cases)-1].expected, "the last case of %s has no result", file)
	return cases
}

// run gives everything that a script sends back, and then undoes its effects on the session.
func run(t *testing.T, session *testdb.Session, script string) (output []string) {
	ctx, cancel := context.WithTimeout(t.Context(), testdb.WaitTimeout)
	defer cancel()
	batches, err := tsql.Split(script)
	require.NoError(t, err)
	for _, batch := range batches {
		output = append(output, runBatch(ctx, t, session, batch.Text)...)
	}
	require.NoError(t, session.Try("IF @@TRANCOUNT > 0 ROLLBACK; SET XACT_ABORT OFF;"))
	return output
}

func runBatch(ctx context.Context, t *testing.T, session *testdb.Session, batch string) (output []string) {
	messages := &sqlexp.ReturnMessage{}
	rows, err := session.QueryContext(ctx, batch, messages)
	require.NoError(t, err)
	defer rows.Close()
	for active := true; active; {
		switch message := messages.Message(ctx).(type) {
		case sqlexp.MsgNotice:
			const statementTerminated = 3621 // Babelfish does not send it.
			if notice, _ := message.Message.(mssql.Error); notice.Number != statementTerminated {
				output = append(output, "message "+notice.Message)
			}
		case sqlexp.MsgError:
			var failure mssql.Error
			require.ErrorAs(t, message.Error, &failure)
			output = append(output, fmt.Sprint("error ", failure.Number))
			t.Log(failure.Message)
		case sqlexp.MsgNext:
			for rows.Next() {
				output = append(output, showRow(t, rows))
			}
		case sqlexp.MsgNextResultSet:
			active = rows.NextResultSet()
		}
	}
	require.NoError(t, rows.Err())
	return output
}

func showRow(t *testing.T, rows *sql.Rows) string {
	columns, err := rows.ColumnTypes()
	require.NoError(t, err)
	cells, targets := make([]any, len(columns)), make([]any, len(columns))
	for i := range cells {
		targets[i] = &cells[i]
	}
	require.NoError(t, rows.Scan(targets...))
	shown := make([]string, len(cells))
	for i, cell := range cells {
		shown[i] = showCell(cell, columns[i].DatabaseTypeName())
	}
	return strings.Join(shown, " | ")
}

var timeLayouts = map[string]string{
	"DATE": time.DateOnly, "TIME": "15:04:05.9999999", "SMALLDATETIME": time.DateTime, "DATETIME": time.DateTime + ".000",
	"DATETIME2": time.DateTime + ".9999999", "DATETIMEOFFSET": time.DateTime + ".9999999 -07:00",
}

func showCell(cell any, typeName string) string {
	switch cell := cell.(type) {
	case nil:
		return "NULL"
	case string:
		return "'" + strings.ReplaceAll(cell, "\n", "␊") + "'"
	case time.Time:
		return cell.Format(timeLayouts[typeName])
	case []byte:
		if typeName == "DECIMAL" || strings.HasSuffix(typeName, "MONEY") {
			return string(cell)
		}
		return fmt.Sprintf("0x%X", cell)
	}
	return fmt.Sprint(cell)
}
