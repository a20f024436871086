package sandbox

import (
	"database/sql"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/golang-sql/civil"
	mssql "github.com/microsoft/go-mssqldb"
	"github.com/stretchr/testify/require"
)

func TestParametersComeBackAsSent(t *testing.T) {
	t.Parallel()
	pool := fresh(t)
	moment := time.Date(2024, 2, 29, 23, 59, 58, 123456700, time.UTC)
	large := strings.Repeat("é😀.", 1<<20)
	for name, c := range map[string]struct{ sent, expected any }{
		"null":           {nil, nil},
		"null binary":    {[]byte(nil), nil},
		"null bigint":    {sql.NullInt64{}, nil},
		"null time":      {sql.NullTime{}, nil},
		"bit":            {true, true},
		"tinyint":        {byte(255), int64(255)},
		"smallint":       {int16(math.MinInt16), int64(math.MinInt16)},
		"int":            {int32(math.MinInt32), int64(math.MinInt32)},
		"bigint":         {int64(math.MinInt64), int64(math.MinInt64)},
		"real":           {float32(-1.5), -1.5},
		"float":          {math.SmallestNonzeroFloat64, math.SmallestNonzeroFloat64},
		"empty string":   {"", ""},
		"empty binary":   {[]byte{}, []byte{}},
		"varchar":        {mssql.VarChar("plain"), "plain"},
		"large string":   {large, large},
		"large binary":   {[]byte(large), []byte(large)},
		"date":           {civil.DateOf(moment), moment.Truncate(24 * time.Hour)},
		"datetime":       {mssql.DateTime1(moment), moment.Truncate(time.Millisecond)},
		"datetime2":      {civil.DateTimeOf(moment), moment},
		"time":           {civil.TimeOf(moment), time.Date(1, 1, 1, 23, 59, 58, 123456700, time.UTC)},
		"datetimeoffset": {moment.In(time.FixedZone("", -9*3600-1800)), moment.In(time.FixedZone("", -9*3600-1800))},
	} {
		t.Run(name, func(t *testing.T) {
			got := scalar[any](t, pool, "SELECT @p1", c.sent)
			if expected, isTime := c.expected.(time.Time); isTime {
				require.Equal(t, expected.Format(time.RFC3339Nano), got.(time.Time).Format(time.RFC3339Nano))
			} else {
				require.Equal(t, c.expected, got)
			}
		})
	}
}

func TestUniqueIdentifiersKeepTheirByteOrder(t *testing.T) {
	t.Parallel()
	pool := fresh(t)
	id := mssql.UniqueIdentifier{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}
	require.Equal(t, id.String(), scalar[string](t, pool, "DECLARE @id uniqueidentifier = @p1; SELECT CAST(@id AS char(36))", id))
	require.Equal(t, id, scalar[mssql.UniqueIdentifier](t, pool, "SELECT CAST(@p1 AS uniqueidentifier)", id.String()))
}

func TestProcedureCallReturnsStatusAndOutputs(t *testing.T) {
	t.Parallel()
	pool := fresh(t, `CREATE PROCEDURE dbo.Greet @Name nvarchar(10), @Greeting nvarchar(max) OUTPUT, @Times int OUTPUT
		AS BEGIN SELECT @Greeting = N'Hello, ' + @Name, @Times = @Times + 1; RETURN -7; END`)
	var status mssql.ReturnStatus
	greeting, times := "", 41
	exec(t, pool, "dbo.Greet", sql.Named("Times", sql.Out{Dest: &times}), sql.Named("Greeting", sql.Out{Dest: &greeting}), sql.Named("Name", "Żaneta"), &status)
	require.Equal(t, "Hello, Żaneta", greeting)
	require.Equal(t, 42, times)
	require.EqualValues(t, -7, status)
}

func TestTableValuedParameter(t *testing.T) {
	t.Parallel()
	pool := fresh(t, "CREATE TYPE dbo.Lines AS TABLE (Number int, Text nvarchar(max))")
	type line struct {
		Number int
		Text   *string
	}
	summary := func(lines []line) string {
		return scalar[string](t, pool, "SELECT CONCAT(COUNT(*), ' ', SUM(Number), ' ', MAX(Text)) FROM @p1", mssql.TVP{TypeName: "dbo.Lines", Value: lines})
	}
	require.Equal(t, "2 3 é", summary([]line{{1, new("é")}, {2, nil}}))
	require.Equal(t, "0  ", summary([]line{}))
}

func TestRowsAffected(t *testing.T) {
	t.Parallel()
	pool := fresh(t, "CREATE TABLE t (n int)")
	for batch, expected := range map[string]int64{"INSERT t VALUES (1), (2)": 2, "SET NOCOUNT ON; INSERT t VALUES (3)": 0} {
		affected, err := exec(t, pool, batch).RowsAffected()
		require.NoError(t, err)
		require.Equal(t, expected, affected, batch)
	}
}
