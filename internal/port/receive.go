package port

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tablebroker/tablebroker/internal/tsql"
)

// column is a column of a native queue, with the parameter of broker.ReceiveOne that gives it.
type column struct{ name, sqlType, parameter string }

var queueColumns = []column{
	statusColumn,
	{"priority", "tinyint", "Priority"},
	{"queuing_order", "bigint", "QueuingOrder"},
	groupColumn,
	{"conversation_handle", guid, "ConversationHandle"},
	{"message_sequence_number", "bigint", "SequenceNumber"},
	{"service_name", "nvarchar(512)", "Service"},
	{"service_id", "int", "ServiceId"},
	{"service_contract_name", "nvarchar(256)", "Contract"},
	{"service_contract_id", "int", "ContractId"},
	{"message_type_name", "nvarchar(256)", "MessageType"},
	{"message_type_id", "int", "MessageTypeId"},
	{"validation", "nchar(2)", "Validation"},
	{"message_body", "varbinary(max)", "BinaryBody"},
	timeColumn,
}

var (
	statusColumn = column{"status", "tinyint", ""}
	groupColumn  = column{"conversation_group_id", guid, "ConversationGroupId"}
	timeColumn   = column{"message_enqueue_time", "datetime", "SentAt"}
	// textColumn is ours: the body, if it was sent as text.
	textColumn = column{"message_text", "nvarchar(max)", "Body"}
)

func (c column) isNamedBy(t tsql.Token) bool {
	return t.IsName() && strings.EqualFold(t.Value(), c.name)
}

var (
	beforeStatement = tsql.Words("; : BEGIN TRY CATCH")
	beforeName      = tsql.Words(", + - * / = SELECT DISTINCT FROM JOIN ADD COLUMN")
)

// atReceive tells the statement from a column, table or alias that is called Receive.
func (s *statement) atReceive() bool {
	before, after := s.ahead(-1), s.ahead(1)
	switch {
	case !s.at("RECEIVE") || after.Is(":") || before.Is("EXEC") || before.Is("EXECUTE"):
		return false
	case before.Kind == tsql.End || before.Kind == tsql.Command || beforeStatement[before.Key()]:
		return true
	case after.Kind == tsql.Variable:
		return s.ahead(2).Is("=") && !before.Is("PROC") && !before.Is("PROCEDURE")
	}
	startsList := after.Is("CASE") || after.Is("CONVERT") || after.IsName() && (s.ahead(2).Is("(") || s.ahead(2).Is("=")) ||
		slices.ContainsFunc(queueColumns, func(c column) bool { return c.isNamedBy(after) })
	return s.at("RECEIVE TOP", "RECEIVE * FROM", "RECEIVE * ,") || startsList && !beforeName[before.Key()]
}

// reception is a RECEIVE that has been read.
type reception struct {
	top     string
	list    string   // The select list, with * spelled out.
	columns []column // Those that the list mentions.
	queue   objectName
	into    string
	// filter is the column of the WHERE clause, and key its value.
	filter, key string
	timeout     string
}

func (s *statement) receive(waits bool) {
	var r reception
	if s.accept("TOP (") {
		r.top = s.required(s.value("top", "int"), "TOP")
		s.expect(")")
	}
	s.selectList(&r)
	s.expect("FROM")
	r.queue = s.objectName()
	if s.accept("INTO") {
		r.into = "INSERT INTO " + s.variable() + " "
	}
	if s.accept("WHERE") {
		by := strings.ToLower(s.name())
		if r.filter = map[string]string{"conversation_handle": "ConversationHandle", "conversation_group_id": "ConversationGroupId"}[by]; r.filter == "" {
			panic(refusal("RECEIVE can filter only by conversation_handle or conversation_group_id. Correct its WHERE clause"))
		}
		s.expect("=")
		r.key = s.required(s.value("key", guid), by)
	}
	r.timeout = s.timeout(waits)
	if s.inTransaction {
		s.receiveRows(r)
	} else {
		s.receiveAtomically(r)
	}
}

// receiveRows returns a statement that sets @@ROWCOUNT to the number of messages again.
func (s *statement) receiveRows(r reception) (restoreRowCount string) {
	if r.top == "1" {
		return s.receiveOne(r)
	}
	return s.receiveMany(r)
}

// receiveAtomically is for a RECEIVE that may be outside a transaction. Natively it is one statement,
// so a column list that fails leaves the messages in the queue.
func (s *statement) receiveAtomically(r reception) {
	needsTransaction := s.declare("needs_transaction", "bit", "0")
	s.add("%s", s.execText(r.queue.database, "PrepareNativeReceive",
		arguments{"@Queue = " + s.queueArgument(r.queue), "@NeedsTransaction = " + needsTransaction + " OUTPUT"}))
	s.add("BEGIN TRY IF %s = 1 BEGIN TRANSACTION", needsTransaction)
	restoreRowCount := s.receiveRows(r)
	s.add("IF %s = 1 COMMIT", needsTransaction)
	s.add("END TRY BEGIN CATCH IF %s = 1 AND @@TRANCOUNT > 0 ROLLBACK; THROW; END CATCH", needsTransaction)
	s.add("%s", restoreRowCount)
}

func (s *statement) selectList(r *reception) {
	var list strings.Builder
	first, depth, star := s.pos, 0, false
	copied := s.ahead(0).Offset
	for depth > 0 || !s.at("FROM") {
		if depth == 0 && s.at(";", "SELECT", "BEGIN", "IF") {
			panic(s.expected("FROM"))
		}
		s.noteBinaryBody()
		replacement := s.bodyReader()
		if depth == 0 && s.at("*") && (s.pos == first || s.ahead(-1).Is(",")) {
			replacement, star = s.wrap("", columnNames(queueColumns))[1:], true
		} else if replacement != "" {
			r.columns = []column{textColumn}
		}
		t := s.next()
		depth += map[string]int{"(": 1, ")": -1}[t.Key()]
		if replacement != "" {
			list.WriteString(s.source[copied:t.Offset] + replacement)
			copied = t.EndOffset()
		}
	}
	if s.pos == first {
		panic(s.expected("a list of columns"))
	}
	s.carry(first)
	r.list = list.String() + s.source[copied:s.ahead(-1).EndOffset()]
	for _, c := range queueColumns {
		if star || slices.ContainsFunc(s.code[first:s.pos], c.isNamedBy) {
			r.columns = append(r.columns, c)
		}
	}
	if r.columns == nil { // A row needs a column, even if the list uses none.
		r.columns = []column{statusColumn}
	}
}

func columnNames(columns []column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.name
	}
	return names
}

// fetch is a call of broker.ReceiveOne, with the variables that it fills.
type fetch struct {
	args         arguments
	rows         string   // The variable that is 1 if there was a message.
	declarations []string // Each ends in a value, so that a RECEIVE in a loop starts afresh.
	values       []string // One for each column.
}

func (s *statement) newFetch(r reception) fetch {
	f := fetch{args: arguments{"@Queue = " + s.queueArgument(r.queue)}, rows: s.newVariable("rows")}
	f.declarations = []string{f.rows + " int = 1"}
	f.args.set("RowsReceived", f.rows+" OUTPUT")
	for _, c := range r.columns {
		if c == statusColumn { // Every message that can be received has this status.
			f.values = append(f.values, "CAST(1 AS tinyint)")
			continue
		}
		name := s.newVariable(c.name)
		value, sqlType := name, c.sqlType
		if c == timeColumn { // Babelfish cannot narrow an OUTPUT parameter itself.
			value, sqlType = "CAST("+name+" AS datetime)", "datetime2"
		}
		f.declarations, f.values = append(f.declarations, name+" "+sqlType+" = NULL"), append(f.values, value)
		f.args.set(c.parameter, name+" OUTPUT")
	}
	return f
}

// receiveOne and receiveMany end with the user's own list over the rows, so @@ROWCOUNT and variables behave natively.
func (s *statement) receiveOne(r reception) (restoreRowCount string) {
	f := s.newFetch(r)
	if r.filter != "" {
		f.args.set("Where"+r.filter, r.key)
	}
	if r.timeout != "0" {
		f.args.set("TimeoutMs", r.timeout)
	}
	fields := make([]string, len(r.columns))
	for i, c := range r.columns {
		fields[i] = f.values[i] + " AS " + c.name
	}
	s.add("%s", s.wrap("DECLARE", f.declarations))
	s.add("%s", s.execText(r.queue.database, "ReceiveOne", f.args))
	s.selectFrom(r, s.wrap("(SELECT", fields)+")", "WHERE "+f.rows+" = 1")
	return fmt.Sprintf("SELECT %s = 1 WHERE %[1]s = 1", f.rows)
}

// receiveMany takes a group's messages one by one. INSERT ... EXEC broker.Receive
// would be shorter, but it cannot nest, and fails on Babelfish.
func (s *statement) receiveMany(r reception) (restoreRowCount string) {
	if !slices.Contains(r.columns, groupColumn) {
		r.columns = append(r.columns, groupColumn)
	}
	f := s.newFetch(r)
	table, count, timeout := s.newVariable("received"), s.newVariable("count"), s.newVariable("wait")
	group := f.values[slices.Index(r.columns, groupColumn)]
	s.add("%s", s.wrap("DECLARE", append(f.declarations, count+" int = 0", timeout+" int = "+r.timeout)))
	f.args.set("TimeoutMs", timeout)
	if r.filter == "" {
		f.args.set("Where"+groupColumn.parameter, group)
	} else {
		f.args.set("Where"+r.filter, r.key)
	}
	definitions := []string{"receive_order int"}
	for _, c := range r.columns {
		definitions = append(definitions, c.name+" "+c.sqlType)
	}
	s.add("DECLARE %s TABLE (%s)", table, s.wrap("", definitions)[1:])
	s.add("DELETE FROM %s", table)

	// A one-way message has no group, and so comes alone.
	more := fmt.Sprintf("%s = 1 AND (%s = 0 OR %s IS NOT NULL)", f.rows, count, group)
	if r.top != "" {
		more += " AND " + count + " < " + r.top
	}
	s.add("WHILE %s%s%s", more, s.margin()+indentStep, s.compound(s.margin()+indentStep, []string{
		s.execText(r.queue.database, "ReceiveOne", f.args),
		fmt.Sprintf("SELECT %s += 1, %s = 0", count, timeout),
		s.wrap("INSERT INTO "+table+" SELECT", append([]string{count}, f.values...)) + " WHERE " + f.rows + " = 1",
	}))
	s.selectFrom(r, table, "ORDER BY receive_order")
	return fmt.Sprintf("SELECT %s = receive_order FROM %s", count, table)
}

func (s *statement) selectFrom(r reception, source, clause string) {
	s.add("%sSELECT %s%sFROM %s AS %s %s", r.into, r.list, s.margin()+indentStep, source, tsql.QuoteName(r.queue.name), clause)
}
