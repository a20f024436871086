package sandbox

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/sqlerror"
)

func TestRefusalsNameTheCauseAndTheLine(t *testing.T) {
	t.Parallel()
	pool := fresh(t)
	for _, c := range []struct {
		statement string
		number    int
		cause     string
	}{
		{"MERGE t USING s ON 1 = 1 WHEN MATCHED THEN DELETE;", 40517, "MERGE"},
		{"DECLARE @v sql_variant", 40517, "sql_variant"},
		{"SELECT 'a' COLLATE French_CI_AI", 40517, "French_CI_AI"},
		{"SELECT GETDATE() AT TIME ZONE 'Mars Standard Time'", 40517, "Mars Standard Time"},
		{"SELECT CAST(1.5 AS varbinary(9))", 40517, "numeric to varbinary"},
		{"SELECT FORMAT(1, 'N')", 195, "FORMAT"},
		{"SELECT LEN()", 174, "len"},
		{"SELECT CONVERT(varchar, GETDATE(), 99)", 281, "99"},
		{"SELECT CAST(NEWID() AS int)", 529, "uniqueidentifier to int"},
		{"SELECT CAST('2024-01-01' AS date) + 1", 206, "date"},
		{"SELECT 'a' COLLATE Latin1_General_BIN2 + 'b' COLLATE Latin1_General_CS_AS", 468, "Latin1_General_CS_AS"},
		{"SELECT REPLICATE(CAST('ab' AS varchar(max)), 2000000000)", 7119, "maximum allowed size"},
		{"SELECT STRING_AGG(s, '') FROM (VALUES (SPACE(5000)), (SPACE(5000))) AS v (s)", 9829, "8000 bytes"},
		{"SELECT JSON_VALUE('nonsense', '$.a')", 13609, "JSON text"},
		{"SELECT JSON_VALUE('{}', 'a')", 13607, "JSON path"},
		{"SELECT JSON_VALUE('{}', 'strict $.a')", 13608, "cannot be found"},
		{"SELECT CAST('<a></b>' AS xml)", 9436, "end tag"},
		{`SELECT CAST('<a xmlns:p="u"><p:b xml:lang="en"/><q:c/></a>' AS xml)`, 9459, "character 41, undeclared prefix"},
		{`SELECT CAST(N'<?xml version="1.0" encoding="utf-8"?><a/>' AS xml)`, 9402, "encoding"},
		{"SELECT CAST('<!DOCTYPE a><a/>' AS xml)", 6359, "DTD"},
		{"SELECT CAST(REPLICATE('<a>', 129) + REPLICATE('</a>', 129) AS xml)", 6335, "128"},
	} {
		_, err := pool.ExecContext(t.Context(), "PRINT 'line one';\n"+c.statement)
		requireNumber(t, c.number, err)
		cause, _ := sqlerror.Cause(err)
		require.Contains(t, cause.Message, c.cause)
		require.EqualValues(t, 2, cause.Line, c.statement)
	}
}
