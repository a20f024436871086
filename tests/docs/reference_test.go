package docs_test

import (
	"flag"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/testdb"
	"github.com/tablebroker/tablebroker/internal/tsql"
	brokersql "github.com/tablebroker/tablebroker/sql"
)

const (
	referencePath = root + "/docs/reference.md"
	blockWidth    = 110
)

var (
	update = flag.Bool("update", false, "rewrite the parameter and column blocks of docs/reference.md")

	entry       = regexp.MustCompile("(?ms)^### broker\\.(\\w+)\n\n(?:```tsql\n.*?^```\n\n)?")
	errorNumber = regexp.MustCompile(`\b51\d{3}\b`)
	errorRow    = regexp.MustCompile(`(?m)^\| (51\d{3}) \|`)
	tableType   = regexp.MustCompile(`(?s)CREATE TYPE broker\.([A-Z]\w*) AS TABLE \((.*?)\n\);`)
)

func shippedSQL(t *testing.T) map[string]string {
	t.Helper()
	files := map[string]string{}
	require.NoError(t, fs.WalkDir(brokersql.Files, ".", func(name string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() {
			return err
		}
		text, err := fs.ReadFile(brokersql.Files, name)
		files[name] = string(text)
		return err
	}))
	return files
}

// definitions returns the comma-separated items of a list up to its first AS, each on one line and without comments.
func definitions(t *testing.T, text string) []string {
	t.Helper()
	tokens, err := tsql.Lex(text)
	require.NoError(t, err)
	items, depth := []string{""}, 0
	for _, token := range tokens {
		switch {
		case token.Is("AS"):
			return items
		case token.Is(",") && depth == 0:
			items = append(items, "")
		case token.Kind != tsql.Comment:
			items[len(items)-1] += token.Text
		}
		if token.Is("(") {
			depth++
		} else if token.Is(")") {
			depth--
		}
	}
	return items
}

func block(items []string) string {
	lines := []string{""}
	for _, item := range items {
		item = strings.Join(strings.Fields(item), " ")
		last := &lines[len(lines)-1]
		switch {
		case *last == "":
			*last = item
		case len(*last)+len(item) < blockWidth:
			*last += ", " + item
		default:
			lines = append(lines, item)
		}
	}
	if lines[0] == "" {
		return ""
	}
	return "```tsql\n" + strings.Join(lines, ",\n") + "\n```\n\n"
}

func columnsOf(t *testing.T, d *testdb.DB, view string) []string {
	t.Helper()
	rows, err := d.QueryContext(t.Context(), "SELECT * FROM broker."+view)
	require.NoError(t, err, view)
	defer rows.Close()
	columns, err := rows.Columns()
	require.NoError(t, err)
	require.NoError(t, rows.Err())
	return columns
}

// publicObjects maps each public object to the block that lists its parameters or columns.
func publicObjects(t *testing.T) map[string]string {
	t.Helper()
	d := testdb.New(t)
	objects := map[string]string{}
	for file, text := range shippedSQL(t) {
		for _, match := range tableType.FindAllStringSubmatch(text, -1) {
			objects[match[1]] = block(definitions(t, strings.ReplaceAll(match[2], "COLLATE Latin1_General_BIN2", "")))
		}
		name := strings.TrimSuffix(path.Base(file), ".sql")
		if !strings.HasPrefix(file, "procedures/") || strings.HasPrefix(name, "_") {
			continue
		}
		_, declaration, _ := strings.Cut(text, "CREATE OR ALTER ")
		kind, rest, _ := strings.Cut(declaration, " broker."+name)
		if kind == "VIEW" {
			objects[name] = block(columnsOf(t, d, name))
		} else {
			objects[name] = block(definitions(t, rest))
		}
	}
	return objects
}

func TestReferenceMatchesEveryPublicObject(t *testing.T) {
	objects := publicObjects(t)
	page := read(t, referencePath)
	var documented []string
	current := entry.ReplaceAllStringFunc(page, func(old string) string {
		name := entry.FindStringSubmatch(old)[1]
		documented = append(documented, name)
		expected := "### broker." + name + "\n\n" + objects[name]
		if !*update {
			assert.Equal(t, expected, old, "run: go test ./tests/docs -run Reference -update")
		}
		return expected
	})
	if *update {
		require.NoError(t, os.WriteFile(referencePath, []byte(current), 0o644))
	}
	assertSameNames(t, slices.Collect(maps.Keys(objects)), documented)
}

func TestReferenceListsEveryErrorNumber(t *testing.T) {
	sources := slices.Collect(maps.Values(shippedSQL(t)))
	for _, file := range glob(t, "activation/*.go") {
		if !strings.HasSuffix(file, "_test.go") {
			sources = append(sources, read(t, file))
		}
	}
	var documented []string
	for _, row := range errorRow.FindAllStringSubmatch(read(t, referencePath), -1) {
		documented = append(documented, row[1])
	}
	assertSameNames(t, errorNumber.FindAllString(strings.Join(sources, "\n"), -1), documented)
}

func assertSameNames(t *testing.T, shipped, documented []string) {
	t.Helper()
	without := func(all, some []string) []string {
		rest := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return slices.Contains(some, name) })
		slices.Sort(rest)
		return slices.Compact(rest)
	}
	assert.Empty(t, without(shipped, documented), "missing from docs/reference.md")
	assert.Empty(t, without(documented, shipped), "in docs/reference.md, but not in the broker")
}
