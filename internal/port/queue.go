package port

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tablebroker/tablebroker/internal/tsql"
)

const defaultSchema = "dbo"

// queueArgument gives a queue's name in the broker: Orders in dbo, and sales.Orders elsewhere.
func (s *statement) queueArgument(queue objectName) string {
	schema := cmp.Or(queue.schema, s.schema, defaultSchema)
	plain, qualified := tsql.QuoteString(queue.name), tsql.QuoteString(schema+"."+queue.name)
	var conditions []string
	switch {
	case strings.EqualFold(schema, defaultSchema):
		return plain
	case isSQLCMDVariable(schema):
		conditions = append(conditions, fmt.Sprintf("LOWER(%s) <> N'dbo'", tsql.QuoteString(schema)))
	}
	if queue.schema == "" { // A module looks in its own schema first.
		conditions = append(conditions, fmt.Sprintf("OBJECT_ID(%s) IS NOT NULL", tsql.QuoteString(objectName{schema: schema, name: queue.name}.quoted())))
	}
	if conditions == nil {
		return qualified
	}
	return s.declare("queue", "nvarchar(300)", fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", strings.Join(conditions, " AND "), qualified, plain))
}

func (s *statement) queue(verb string) {
	queue := s.objectName()
	if verb == "ALTER" && s.maintenance() {
		return
	}
	if verb == "CREATE" {
		queue.schema = cmp.Or(queue.schema, defaultSchema)
	}
	args := arguments{"@Name = " + s.queueArgument(queue)}
	if verb != "DROP" && s.accept("WITH") {
		s.each(func() { s.queueOption(&args, verb) })
	}
	if verb == "CREATE" && s.accept("ON") {
		s.next()
	}
	procedure := map[string]string{"CREATE": "CreateNativeQueue", "ALTER": "AlterNativeQueue", "DROP": "DropNativeQueue"}[verb]
	s.add("%s", s.execText(queue.database, procedure, args))
}

// maintenance reads an ALTER QUEUE that only moves or tidies storage.
func (s *statement) maintenance() bool {
	switch s.choose("REBUILD", "REORGANIZE", "MOVE TO") {
	case "":
		return false
	case "MOVE TO":
		s.next()
	default:
		if s.accept("WITH") {
			s.skipNested("(", ")")
		}
	}
	s.warn("queues share tables, so this maintenance is left out. Maintain the indexes of the broker schema instead")
	return true
}

// onOrOff gives a bit.
func (s *statement) onOrOff() string {
	if t := s.ahead(0); t.Kind == tsql.Word && isSQLCMDVariable(t.Text) {
		return s.declare("on", "bit", fmt.Sprintf("CASE UPPER(%s) WHEN N'ON' THEN 1 WHEN N'OFF' THEN 0 END", tsql.QuoteString(s.next().Text)))
	}
	if s.expect("ON", "OFF") == "ON" {
		return "1"
	}
	return "0"
}

func (s *statement) queueOption(args *arguments, verb string) {
	switch s.expect("STATUS =", "RETENTION =", "ACTIVATION ( DROP )", "ACTIVATION (", "POISON_MESSAGE_HANDLING ( STATUS =") {
	case "STATUS =":
		args.set("Status", s.onOrOff())
	case "RETENTION =":
		args.set("Retention", s.onOrOff())
	case "ACTIVATION ( DROP )":
		args.setText("Procedure", "")
		args.set("Activation", "0")
	case "ACTIVATION (":
		s.activation(args, verb)
	default:
		if s.onOrOff() != "1" {
			s.warn("poison message handling cannot be turned off: a message that keeps failing goes to broker.ErroredMessages, and the queue stays on")
		}
		s.expect(")")
	}
}

func (s *statement) activation(args *arguments, verb string) {
	status := map[string]string{"CREATE": "1"}[verb]
	s.each(func() {
		switch s.expect("STATUS =", "PROCEDURE_NAME =", "MAX_QUEUE_READERS =", "EXECUTE AS", "EXEC AS") {
		case "STATUS =":
			status = s.onOrOff()
		case "PROCEDURE_NAME =":
			args.setText("Procedure", s.objectName().quoted())
		case "MAX_QUEUE_READERS =":
			args.set("MaxQueueReaders", s.value("readers", "int"))
		default:
			s.warn("EXECUTE AS " + s.next().Text + " is not carried over: the procedure runs as the activator's user. " +
				"Grant that user EXECUTE on it, and give it WITH EXECUTE AS if it needs other rights")
		}
	})
	s.expect(")")
	if status != "" {
		args.set("Activation", status)
	}
}
