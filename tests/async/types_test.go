package async_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

var scalars = []struct {
	declaration string
	values      []string
}{
	{"bit", []string{"0", "1"}},
	{"tinyint", []string{"255"}},
	{"smallint", []string{"-32768"}},
	{"int", []string{"2147483647"}},
	{"bigint", []string{"CAST('-9223372036854775808' AS bigint)", "9007199254740993"}},
	{"decimal(38, 10)", []string{"1234567890123456789012345678.0123456789", "-0.0000000001"}},
	{"numeric(5, 2)", []string{"-999.99"}},
	{"money", []string{"922337203685477.5807", "-0.0001"}},
	{"smallmoney", []string{"214748.3647"}},
	{"float", []string{"0.1e0", "1.7976931348623157e308", "-2.2250738585072014e-308", "0.30000000000000004e0"}},
	{"real", []string{"0.1e0", "3.4e38"}},
	{"date", []string{"'0001-01-01'", "'2024-02-03'"}},
	{"time(6)", []string{"'23:59:59.999999'"}},
	{"datetime", []string{"'2024-02-03T04:05:06.997'", "'2024-02-03T04:05:06.003'"}},
	{"smalldatetime", []string{"'2024-02-03T04:05:00'"}},
	{"datetime2", []string{"'2024-02-03T04:05:06.1234567'"}},
	{"datetimeoffset", []string{"'2024-02-03T04:05:06.123456+05:45'", "'2024-02-03T04:05:06-12:00'"}},
	{"uniqueidentifier", []string{"'6F9619FF-8B86-D011-B42D-00C04FC964FF'"}},
	{"char(5)", []string{"'a'", "''"}},
	{"nchar(5)", []string{"N'é'"}},
	{"varchar(20)", []string{"''", "'trailing  '", "'null'", "'é'"}},
	{"varchar(8000)", []string{"REPLICATE('x', 8000)"}},
	{"nvarchar(50)", []string{"N''", `N'😀 "quoted" \ back\n ''tick'' {1} 100%'`, "N'line' + NCHAR(13) + NCHAR(10) + NCHAR(9) + NCHAR(1)", "N'日本語'", `N'{"a": [1]}'`}},
	{"nvarchar(max)", []string{"N''", `REPLICATE(CAST(N'"😀\' AS nvarchar(max)), 3000)`}},
	{"sysname", []string{"N'name'"}},
	{"binary(4)", []string{"0x0001"}},
	{"varbinary(10)", []string{"0x", "0x00FF00"}},
	{"varbinary(max)", []string{"CAST(REPLICATE(CAST('ab' AS varchar(max)), 9000) AS varbinary(max))"}},
	{"xml", []string{`N'<a b="1">é &amp; 😀</a>'`}},
	{"dbo.Price", []string{"12.345"}},
}

// sink declares a procedure that stores all its arguments, and makes it asynchronous.
func sink(d *testdb.DB, declarations []string) {
	var columns, parameters, names []string
	for i, declaration := range declarations {
		columns = append(columns, fmt.Sprintf("C%d %s NULL", i, declaration))
		parameters = append(parameters, fmt.Sprintf("@C%d %s = NULL", i, declaration))
		names = append(names, fmt.Sprintf("@C%d", i))
	}
	d.Run(fmt.Sprintf(`CREATE TABLE dbo.Got (Trial int NOT NULL, IsAsync bit NOT NULL, %s);
		GO
		CREATE PROCEDURE dbo.Keep @Trial int, @IsAsync bit, %s AS INSERT INTO dbo.Got VALUES (@Trial, @IsAsync, %s);
		GO
		EXEC broker.MakeAsync N'dbo.Keep';`, strings.Join(columns, ", "), strings.Join(parameters, ", "), strings.Join(names, ", ")))
}

// stored returns each trial's row as the driver reads it, with nothing rounded.
func stored(t *testing.T, d *testdb.DB, isAsync bool) []string {
	t.Helper()
	rows, err := d.Queryx(`SELECT * FROM dbo.Got WHERE IsAsync = @p1 ORDER BY Trial`, isAsync)
	require.NoError(t, err)
	defer rows.Close()
	var all []string
	for rows.Next() {
		row, err := rows.SliceScan()
		require.NoError(t, err)
		all = append(all, fmt.Sprintf("%q", row[2:]))
	}
	require.NoError(t, rows.Err())
	return all
}

func assertSameAsDirectCalls(t *testing.T, d *testdb.DB, trials int) {
	t.Helper()
	d.Activate()
	d.WaitUntilDrained()
	require.Empty(t, testdb.Column[string](d, `SELECT ErrorMessage FROM broker.ErroredMessages`))
	direct, async := stored(t, d, false), stored(t, d, true)
	require.Len(t, async, trials)
	for i := range direct {
		assert.Equal(t, direct[i], async[i], "trial %d", i)
	}
}

func TestEveryScalarArrivesAsInADirectCall(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	d.Run(`CREATE TYPE dbo.Price FROM decimal(12, 3);`)
	var declarations []string
	for _, scalar := range scalars {
		declarations = append(declarations, scalar.declaration)
	}
	sink(d, declarations)

	// The sender's language and date format must not matter. The first trial is all NULL.
	script, trials := "EXEC dbo.Keep 0, 0; EXEC dbo.KeepAsync 0, 1;", 1
	for i, scalar := range scalars {
		for _, value := range scalar.values {
			script += fmt.Sprintf("\nDECLARE @V%[1]d %[2]s = %[3]s; EXEC dbo.Keep %[1]d, 0, @C%[4]d = @V%[1]d; EXEC dbo.KeepAsync %[1]d, 1, @C%[4]d = @V%[1]d;",
				trials, scalar.declaration, value, i)
			trials++
		}
	}
	if d.Session().Try("SET DATEFORMAT dmy;") == nil {
		script = "SET DATEFORMAT dmy; " + script
	}
	d.Run(script)
	assertSameAsDirectCalls(t, d, trials)
}

func TestALongParameterListArrivesWhole(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	// With the sink's own two, that is one more than five of the wrapper's groups.
	const count = 79
	sink(d, slices.Repeat([]string{"nvarchar(20)"}, count))
	var arguments string
	for i := range count {
		arguments += fmt.Sprintf(`, N'"%d"'`, i)
	}
	d.Run("EXEC dbo.Keep 0, 0" + arguments + "; EXEC dbo.KeepAsync 0, 1" + arguments + ";")
	assertSameAsDirectCalls(t, d, 1)
}

func TestRandomAndHugeArgumentsArriveWhole(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	sink(d, []string{"nvarchar(max)", "varbinary(max)", "float"})
	random := rand.New(rand.NewPCG(2, 7))
	alphabet := []rune("a \"\\/'{}[]:,%\r\n\t\x01\x1f\x7fé日😀\u2028\ufeffu0")

	const trials = 40
	for trial := range trials {
		// The sizes lie around the point where the runner changes its way of reading JSON.
		size := []int{0, 3, 700, 1990, 4100}[trial%5] + random.IntN(20)
		if trial == trials-1 {
			size = 10 << 20
		}
		text, binary := make([]rune, size), make([]byte, min(size/3, 1<<20))
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		for i := range binary {
			binary[i] = byte(random.Uint32())
		}
		number := math.Ldexp(random.NormFloat64(), random.IntN(1800)-900)
		d.Run(`EXEC dbo.Keep @p1, 0, @p2, @p3, @p4; EXEC dbo.KeepAsync @p1, 1, @p2, @p3, @p4;`, trial, string(text), binary, number)
	}
	assertSameAsDirectCalls(t, d, trials)
}
