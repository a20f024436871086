package port

import (
	"strings"

	"github.com/tablebroker/tablebroker/internal/tsql"
)

// Babelfish cannot carry Unicode or xml through varbinary. So where a script
// shows that a body is one of those, it travels as text, with the same bytes.

// bodyClass is what a type means for a body.
type bodyClass int

const (
	otherBody bodyClass = iota
	binaryBody
	narrowBody
	unicodeBody
	xmlBody
)

var bodyClasses = map[string]bodyClass{
	"VARBINARY": binaryBody, "BINARY": binaryBody, "VARCHAR": narrowBody, "CHAR": narrowBody,
	"NVARCHAR": unicodeBody, "NCHAR": unicodeBody, "SYSNAME": unicodeBody, "XML": xmlBody,
}

func classOfType(name tsql.Token) bodyClass { return bodyClasses[strings.ToUpper(name.Value())] }

func (b *batch) classOfVariable(t tsql.Token) bodyClass { return b.classes[strings.ToLower(t.Text)] }

// classOfOperand reads an operand.
func (b *batch) classOfOperand() bodyClass {
	from, t := b.pos, b.ahead(0)
	b.skipOperand()
	switch {
	case t.IsUnicode():
		return unicodeBody
	case t.Kind == tsql.String:
		return narrowBody
	case t.Kind == tsql.Binary:
		return binaryBody
	case t.Kind == tsql.Variable && b.pos == from+1:
		return b.classOfVariable(t)
	case t.Is("CONVERT") && b.token(b.closer(from+1)+1) == b.ahead(0):
		return classOfType(b.token(from + 2))
	case t.Is("CAST") && b.token(b.closer(from+1)+1) == b.ahead(0):
		name := b.pos - 2
		if b.token(name).Is(")") {
			name -= 3
		}
		return classOfType(b.token(name))
	}
	return otherBody
}

// closer finds the parenthesis that closes the one at a position.
func (b *batch) closer(opener int) int {
	defer func(pos int) { b.pos = pos }(b.pos)
	b.pos = opener
	b.skipNested("(", ")")
	return b.pos - 1
}

// classOfBody looks at the expression in the parentheses at the cursor.
func (b *batch) classOfBody() bodyClass {
	defer func(pos int) { b.pos = pos }(b.pos)
	if b.next(); b.at("SELECT", "-", "+", "~") {
		return otherBody
	}
	class := b.classOfOperand()
	for (class == narrowBody || class == unicodeBody) && b.accept("+") {
		next := b.classOfOperand()
		if next != narrowBody && next != unicodeBody {
			return otherBody
		}
		class = max(class, next)
	}
	if !b.at(")") {
		return otherBody
	}
	return class
}

// body reads the body of a SEND, and returns the procedure that sends it.
func (s *statement) body(args *arguments) string {
	procedure, parameter, sqlType := "Send", "BinaryBody", "varbinary(max)"
	class := s.classOfBody()
	switch class {
	case otherBody, narrowBody:
		from := s.pos
		s.skipNested("(", ")")
		args.set(parameter, s.declare("body", sqlType, "CAST("+s.carry(from)+" AS varbinary(max))"))
		return procedure
	case unicodeBody:
		parameter, sqlType = "Body", "nvarchar(max)"
	case xmlBody:
		procedure, parameter, sqlType = "SendXml", "Body", "xml"
	case binaryBody:
	}
	s.expect("(")
	args.set(parameter, s.value("body", sqlType))
	s.expect(")")
	return procedure
}

func (b *batch) atBodyColumn() bool {
	return b.ahead(0).IsName() && strings.EqualFold(b.ahead(0).Value(), "message_body")
}

// classOfDestination gives the type that the operand at the cursor is converted to, or assigned to in a select list.
// A qualified operand starts at the offset first, which is otherwise 0.
func (b *batch) classOfDestination(first int) bodyClass {
	switch before, after := b.ahead(first-1), b.ahead(1); {
	case before.Is("=") && (after.Is(",") || after.Is("FROM") || after.Is(";")):
		return b.classOfVariable(b.ahead(first - 2))
	case before.Is("(") && (b.ahead(first-2).Is("CAST") || b.ahead(first-2).Is("TRY_CAST")) && after.Is("AS"):
		return classOfType(b.ahead(2))
	case before.Is(",") && after.Is(")"):
		name := first - 2
		if b.ahead(name).Is(")") {
			name -= 3
		}
		if b.ahead(name - 2).Is("CONVERT") {
			return classOfType(b.ahead(name))
		}
	}
	return otherBody
}

// bodyReader gives what stands for message_body at the cursor if it is read as Unicode or xml, and nothing otherwise.
func (b *batch) bodyReader() string {
	if !b.atBodyColumn() || b.ahead(-2).Is("TRY_CAST") && classOfType(b.ahead(2)) == xmlBody { // broker.BodyAsXml can fail.
		return ""
	}
	return map[bodyClass]string{
		unicodeBody: "COALESCE(message_text, CAST(message_body AS nvarchar(max)))",
		xmlBody:     "broker.BodyAsXml(message_text, message_body)",
	}[b.classOfDestination(0)]
}
