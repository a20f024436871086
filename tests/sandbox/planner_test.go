package sandbox

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	_ "github.com/ncruces/go-sqlite3/driver"
	"github.com/stretchr/testify/require"
)

// queryMaker writes random SQL that means the same in T-SQL and in SQLite.
type queryMaker struct {
	*rand.Rand
	aliases int
}

func (m *queryMaker) oneOf(choices ...string) string { return choices[m.IntN(len(choices))] }

func (m *queryMaker) constant() string {
	return m.oneOf("NULL", "-1", "0", "1", "2", "3", "4")
}

func (m *queryMaker) column(aliases []string) string {
	return m.oneOf(aliases...) + "." + m.oneOf("id", "a", "b", "c")
}

func (m *queryMaker) source(depth int) (text, alias string) {
	m.aliases++
	alias, table := fmt.Sprint("s", m.aliases), m.oneOf("Keyed", "Descending", "Heap", "Joined", "Stacked", "Summed")
	if depth > 0 && m.IntN(4) == 0 {
		from, aliases := m.from(depth - 1)
		return fmt.Sprintf("(SELECT %s %s AS id, %s AS a, COALESCE(%s, 2) AS b, 1 AS c FROM %s WHERE %s) AS %s",
			m.oneOf("", "", "DISTINCT"), m.column(aliases), m.column(aliases), m.column(aliases), from, m.condition(aliases, 0), alias), alias
	}
	return table + " AS " + alias, alias
}

func (m *queryMaker) from(depth int) (string, []string) {
	text, first := m.source(depth)
	aliases := []string{first}
	for range m.IntN(2 + depth) {
		source, alias := m.source(depth)
		text += fmt.Sprintf(" %s JOIN %s ON %s = %s", m.oneOf("INNER", "INNER", "LEFT", "LEFT", "RIGHT", "FULL"), source, m.column([]string{alias}), m.column(aliases))
		if aliases = append(aliases, alias); m.IntN(3) == 0 {
			text += " AND " + m.condition(aliases, 0)
		}
	}
	return text, aliases
}

func (m *queryMaker) condition(aliases []string, depth int) string {
	column := m.column(aliases)
	switch m.IntN(5 + 5*min(depth, 1)) {
	case 0:
		return column + m.oneOf(" IS NULL", " IS NOT NULL")
	case 1:
		return fmt.Sprintf("%s %s IN (%s, %s, %s)", column, m.oneOf("", "", "NOT"), m.constant(), m.constant(), m.constant())
	case 2:
		return fmt.Sprintf("%s BETWEEN %s AND %s", column, m.constant(), m.constant())
	case 3, 4:
		return column + m.oneOf(" = ", " = ", " <> ", " < ", " <= ", " > ", " >= ") + m.oneOf(m.constant(), m.constant(), m.column(aliases))
	case 5, 6, 7:
		return "(" + m.condition(aliases, depth-1) + m.oneOf(" AND ", " AND ", " OR ") + m.condition(aliases, depth-1) + ")"
	}
	from, inner := m.from(0)
	rest := " FROM " + from + " WHERE " + m.condition(append(inner, aliases...), depth-1) + ")"
	return m.oneOf(
		m.oneOf("", "NOT ")+"EXISTS (SELECT 1"+rest,
		column+m.oneOf(" IN", " NOT IN")+" (SELECT "+m.column(inner)+rest,
		column+" = (SELECT "+m.oneOf("MIN", "MAX", "COUNT")+"("+m.column(inner)+")"+rest,
	)
}

// query orders by all its columns, so that it has only one right answer.
func (m *queryMaker) query() string {
	from, aliases := m.from(1)
	first, second := m.column(aliases), m.column(aliases)
	rest := " FROM " + from + " WHERE " + m.condition(aliases, 2)
	return m.oneOf(
		"SELECT "+first+", "+second+rest,
		"SELECT "+first+", "+second+rest,
		"SELECT "+first+", SUM("+second+")"+rest+" GROUP BY "+first,
		"SELECT "+first+", "+m.oneOf("RANK()", "DENSE_RANK()", "SUM("+second+")")+" OVER (PARTITION BY "+first+" ORDER BY "+second+")"+rest,
		"SELECT "+first+", "+second+rest+m.oneOf(" UNION", " UNION ALL", " EXCEPT", " INTERSECT")+" SELECT a, b FROM Keyed",
	) + " ORDER BY 1" + m.oneOf("", " DESC") + ", 2" + m.oneOf("", " DESC")
}

func pairs(t *testing.T, pool *sql.DB, query string) (found [][2]sql.NullInt64) {
	t.Helper()
	rows, err := pool.QueryContext(t.Context(), query)
	require.NoError(t, err, query)
	defer rows.Close()
	for rows.Next() {
		var pair [2]sql.NullInt64
		require.NoError(t, rows.Scan(&pair[0], &pair[1]))
		found = append(found, pair)
	}
	require.NoError(t, rows.Err(), query)
	return found
}

func TestRandomQueriesAgreeWithSQLite(t *testing.T) {
	t.Parallel()
	reference, err := sql.Open("sqlite3", ":memory:")
	require.NoError(t, err)
	defer reference.Close()
	reference.SetMaxOpenConns(1)
	pool, m := fresh(t), &queryMaker{Rand: rand.New(rand.NewPCG(1, 2))}
	both := func(statement string) {
		exec(t, reference, statement)
		exec(t, pool, statement)
	}
	both(`CREATE TABLE Keyed (id int PRIMARY KEY, a int, b int, c int); CREATE INDEX ab ON Keyed (a, b); CREATE INDEX c ON Keyed (c);
		CREATE TABLE Descending (id int, a int, b int, c int); CREATE INDEX d ON Descending (a DESC, b); CREATE INDEX e ON Descending (c, id DESC);
		CREATE TABLE Heap (id int, a int, b int, c int);`)
	both("CREATE VIEW Joined AS SELECT k.id, k.a, d.b, k.c + 1 AS c FROM Keyed AS k LEFT JOIN Descending AS d ON d.id = k.id")
	both("CREATE VIEW Stacked AS SELECT id, a, b, c FROM Descending WHERE id < 4 UNION ALL SELECT id, b, a, 1 FROM Joined WHERE id > 5")
	both("CREATE VIEW Summed AS SELECT MIN(id) AS id, a, b, COUNT(*) AS c FROM Keyed GROUP BY a, b")
	for _, table := range []string{"Keyed", "Descending", "Heap"} {
		for id := range 9 {
			both(fmt.Sprintf("INSERT INTO %s VALUES (%d, %s, %s, %s)", table, id, m.constant(), m.constant(), m.constant()))
		}
	}
	answered := 0
	const queries = 1500
	for i := range queries {
		query := m.query()
		expected := pairs(t, reference, query)
		require.Equal(t, expected, pairs(t, pool, query), query)
		require.Equal(t, expected[:min(len(expected), 2)], pairs(t, pool, query+" OFFSET 0 ROWS FETCH NEXT 2 ROWS ONLY"), query)
		if answered += min(len(expected), 1); i%20 == 0 {
			table := m.oneOf("Keyed", "Descending")
			both(strings.Join([]string{"UPDATE", table, "SET a = b, b = c, c =", m.constant(), "WHERE", m.condition([]string{table}, 0)}, " "))
		}
	}
	require.Greater(t, answered, queries/3, "too few of the queries have rows")
}

// A row that the plan has no need to read would divide by zero.
func TestPlansReadOnlyWhatAnIndexPointsAt(t *testing.T) {
	t.Parallel()
	pool := fresh(t, `CREATE TABLE Items (Id int PRIMARY KEY, Queue int, Name nvarchar(10), Divisor int, INDEX ByQueue (Queue, Name DESC));
		INSERT Items VALUES (1, 1, N'a', 0), (2, 2, N'a', 0), (3, 2, N'B', 1), (4, 3, N'c', 0);`,
		"CREATE VIEW Checked AS SELECT Id, Queue, Name FROM Items WHERE 1 / Divisor = 1")
	for _, query := range []string{
		"SELECT Id FROM Checked WHERE Id = 3",
		"SELECT Id FROM Checked WHERE Id > 2 AND Id < 4",
		"SELECT Id FROM Checked WHERE Queue = 2 AND Name = 'b '",
		"SELECT TOP (1) Id FROM Checked WHERE Queue = 2 ORDER BY Name DESC",
		"SELECT Id FROM (SELECT Id FROM Checked UNION ALL SELECT Id FROM Checked WHERE Queue = 2) AS Twice WHERE Id = 3",
		"SELECT g.Id FROM (VALUES (3)) AS v (n) JOIN (SELECT Id, COUNT(*) AS Total FROM Checked GROUP BY Id) AS g ON g.Id = v.n",
		"SELECT MAX(Id) FROM Checked WHERE Id <= 3",
		"SELECT Id FROM Checked WHERE Id IN (SELECT n FROM (VALUES (3), (9)) AS v (n))",
		"DECLARE @expected TABLE (n bigint); INSERT @expected VALUES (3); SELECT c.Id FROM Checked AS c JOIN @expected AS w ON w.n = c.Id",
		"SELECT c.Id FROM (VALUES (2, N'b')) AS v (q, n) LEFT JOIN Checked AS c ON c.Queue = v.q AND c.Name = v.n",
	} {
		require.Equal(t, 3, scalar[int](t, pool, query), query)
	}
}

func BenchmarkQueueStatements(b *testing.B) {
	pool := fresh(b, `CREATE TABLE Items (Id int IDENTITY PRIMARY KEY, Queue int NOT NULL, Body nvarchar(max), INDEX ByQueue (Queue));
		DECLARE @n int = 0; WHILE @n < 100000 BEGIN INSERT Items VALUES (@n % 10, N'body'); SET @n += 1; END;`,
		`CREATE PROCEDURE Turn AS BEGIN
			SET NOCOUNT ON; BEGIN TRANSACTION;
			DECLARE @id int = (SELECT TOP (1) Id FROM Items WITH (UPDLOCK, READPAST) WHERE Queue = 3 ORDER BY Id);
			DELETE Items WHERE Id = @id; INSERT Items VALUES (3, N'body'); COMMIT;
		END`)
	for b.Loop() {
		exec(b, pool, "Turn")
	}
}
