package differential_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

type shape struct{ title, mode, body string }

func readTestData(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return string(text)
}

func readShapes(t *testing.T) []shape {
	t.Helper()
	var shapes []shape
	for _, text := range strings.Split(readTestData(t, "shapes.txt"), "\n== ")[1:] {
		lines := strings.SplitN(text, "\n", 3)
		shapes = append(shapes, shape{lines[0], lines[1], lines[2]})
	}
	return shapes
}

var writeMacro = regexp.MustCompile(`WRITE\(((?:[^()]|\(\))*)\)`)

// generator writes the objects of test programs. Each name that it gives is new.
type generator struct {
	random    *rand.Rand
	shapes    []shape
	nameCount int
	script    strings.Builder
}

func (g *generator) newSuffix() string {
	g.nameCount++
	return strconv.Itoa(g.nameCount)
}

func (g *generator) expandShape(s shape) string {
	return writeMacro.ReplaceAllString(strings.ReplaceAll(s.body, "$", g.newSuffix()), "INSERT dbo.Effects (Run, N) VALUES (@Run, $1)")
}

func (g *generator) defineProcedure(body string) string {
	name := "dbo.Procedure" + g.newSuffix()
	fmt.Fprintf(&g.script, "CREATE PROCEDURE %s @Run int AS\n%s\nGO\n", name, body)
	return name
}

// takeScript returns the definitions since its last call.
func (g *generator) takeScript() string {
	defer g.script.Reset()
	return g.script.String()
}

// combineShapes returns a random body. Most shapes that it picks are BROKER alone, since a wrong choice of that mode is the fault to find.
func (g *generator) combineShapes(depth int) string {
	if depth == 0 {
		for {
			if s := g.shapes[g.random.IntN(len(g.shapes))]; s.mode != "OWN" || g.random.IntN(4) == 0 {
				return g.expandShape(s)
			}
		}
	}
	inner := g.combineShapes(depth - 1)
	switch g.random.IntN(7) {
	case 0, 1:
		return inner + "\n" + g.combineShapes(g.random.IntN(depth))
	case 2:
		return "EXEC " + g.defineProcedure(inner) + " @Run;"
	case 3:
		return "BEGIN TRY\n" + inner + "\nEND TRY BEGIN CATCH THROW; END CATCH;"
	case 4:
		return "BEGIN TRANSACTION;\n" + inner + "\nCOMMIT;"
	case 5:
		return "BEGIN TRY BEGIN TRANSACTION; EXEC " + g.defineProcedure(inner) + " @Run; COMMIT; END TRY BEGIN CATCH IF @@TRANCOUNT > 0 ROLLBACK; THROW; END CATCH;"
	default:
		callee, suffix := g.defineProcedure(inner), g.newSuffix()
		fmt.Fprintf(&g.script, "CREATE TABLE dbo.Table%s (Run int NOT NULL);\nGO\n", suffix)
		fmt.Fprintf(&g.script, "CREATE TRIGGER dbo.Trigger%s ON dbo.Table%[1]s AFTER INSERT AS DECLARE @Run int = (SELECT Run FROM inserted); EXEC %s @Run;\nGO\n", suffix, callee)
		return "INSERT dbo.Table" + suffix + " VALUES (@Run);"
	}
}
