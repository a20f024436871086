package port

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/tablebroker/tablebroker/internal/tsql"
)

// statement is a native statement being read, and the steps that will take its place.
type statement struct {
	*walk
	start   int
	steps   []string
	carried [][2]int // Ranges of the source that the steps hold as written.
}

func (s *statement) add(format string, args ...any) {
	s.steps = append(s.steps, fmt.Sprintf(format, args...))
}

func (s *statement) warn(message string) { s.script.warn(s.code[s.start], message) }

// carry returns the source from a position up to the cursor, comments included.
func (s *statement) carry(from int) string {
	s.carried = append(s.carried, [2]int{s.code[from].Offset, s.ahead(-1).EndOffset()})
	return s.text(from, s.pos)
}

// newVariable gives a name that the batch does not use.
func (s *statement) newVariable(role string) string {
	for {
		if name := fmt.Sprintf("@%s_%d", role, s.numbered); !s.variables[name] {
			s.variables[name] = true
			return name
		}
		s.numbered++
	}
}

func (s *statement) declare(role, sqlType, expression string) string {
	name := s.newVariable(role)
	s.add("DECLARE %s %s = %s", name, sqlType, expression)
	return name
}

// value reads an expression, and gives it in a form that EXEC takes: a constant or a variable.
func (s *statement) value(role, sqlType string) string {
	from := s.pos
	s.skipExpression()
	text := s.carry(from)
	if s.pos == from+1 && (s.code[from].Kind != tsql.Word || isSQLCMDVariable(text)) || text == "-1" {
		return text
	}
	return s.declare(role, sqlType, text)
}

func isSQLCMDVariable(text string) bool { return strings.Contains(text, "$(") }

// required guards a value that the native statement refuses as NULL, but that a procedure would take as omitted.
func (s *statement) required(value, what string) string {
	if strings.HasPrefix(value, "@") {
		s.add("IF %s IS NULL THROW 51001, N'%s must not be NULL.', 1", value, what)
	}
	return value
}

// arguments are a procedure's named arguments, in order.
type arguments []string

func (a *arguments) set(name, value string) { *a = append(*a, "@"+name+" = "+value) }

func (a *arguments) setText(name, text string) { a.set(name, tsql.QuoteString(text)) }

func named(name string) arguments { return arguments{"@Name = " + tsql.QuoteString(name)} }

const lineWidth = 110

// wrap joins items with commas, and breaks the line where it grows long.
func (s *statement) wrap(lead string, items []string) string {
	var text strings.Builder
	text.WriteString(lead)
	width := len(lead)
	for i, item := range items {
		if i > 0 {
			text.WriteString(",")
		}
		if width += len(item) + 2; i > 0 && width > lineWidth {
			text.WriteString(s.continuation())
			width = len(item)
		} else {
			text.WriteString(" ")
		}
		text.WriteString(item)
	}
	return text.String()
}

const indentStep = "    "

// margin starts a line under the native statement's first.
func (s *statement) margin() string {
	const widest = 200 // Keeps a script with no line breaks from taking quadratic time.
	offset := s.code[s.start].Offset
	before := s.source[max(0, offset-widest):offset]
	line := before[strings.LastIndexAny(before, "\r\n")+1:]
	return s.newline + line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func (s *statement) continuation() string { return s.margin() + indentStep + indentStep }

func (s *statement) execText(database, procedure string, args arguments) string {
	if database != "" {
		database = tsql.QuoteName(database) + "."
	}
	return s.wrap("EXEC "+database+"broker."+procedure, args)
}

func (s *statement) exec(procedure string, args arguments) {
	s.add("%s", s.execText("", procedure, args))
}

var commentMarks = strings.NewReplacer("/*", "/ *", "*/", "* /")

func (b *batch) asComment(from, to int) string {
	return "/* Not needed with Tablebroker: " + commentMarks.Replace(commentMarks.Replace(b.text(from, to))) + " */"
}

// finish puts the steps in the native statement's place, as one statement.
func (s *statement) finish() {
	var text string
	switch len(s.steps) {
	case 0:
		text = s.skipped()
	case 1:
		text = s.looseComments() + s.steps[0]
	default:
		text = s.looseComments() + s.compound(s.margin(), s.steps)
	}
	first, last := s.code[s.start], s.ahead(-1)
	if before := s.token(s.start - 1); before.Kind == tsql.Number && before.EndOffset() == first.Offset {
		text = " " + text
	}
	if after := s.ahead(0); after.Kind == tsql.Word && after.Offset == last.EndOffset() {
		text += " "
	}
	s.replace(first, last, text)
}

func (s *statement) compound(margin string, steps []string) string {
	inside := margin + indentStep
	return "BEGIN" + inside + strings.Join(steps, ";"+inside) + ";" + margin + "END"
}

// skipped turns the statement into a comment, and leaves a statement where the script's flow may need one.
func (s *statement) skipped() string {
	if s.branches {
		return s.asComment(s.start, s.pos) + " PRINT N'Skipped a statement that Tablebroker does not need.'"
	}
	if s.start == 0 || s.token(s.start-1).Is(";") {
		s.accept(";")
	}
	return s.asComment(s.start, s.pos)
}

// looseComments keeps the comments inside the statement that no step carries.
func (s *statement) looseComments() string {
	var text strings.Builder
	first := sort.Search(len(s.comments), func(i int) bool { return s.comments[i].Offset > s.code[s.start].Offset })
	for _, comment := range s.comments[first:] {
		if comment.Offset > s.ahead(-1).Offset {
			break
		}
		if !slices.ContainsFunc(s.carried, func(r [2]int) bool { return r[0] <= comment.Offset && comment.Offset < r[1] }) {
			text.WriteString(comment.Text + s.margin())
		}
	}
	return text.String()
}
