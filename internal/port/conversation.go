package port

import (
	"strings"

	"github.com/tablebroker/tablebroker/internal/tsql"
)

const guid = "uniqueidentifier"

// conversation reads a statement that works on dialogs, if one comes next.
func (s *statement) conversation() bool {
	switch {
	case s.accept("BEGIN DIALOG CONVERSATION", "BEGIN DIALOG"):
		s.beginDialog()
	case s.accept("BEGIN CONVERSATION TIMER"):
		var args arguments
		s.expect("(")
		args.set("ConversationHandle", s.handle())
		s.expect(") TIMEOUT =")
		args.set("TimeoutSeconds", s.value("seconds", "int"))
		s.exec("BeginConversationTimer", args)
	case s.at("SEND ON CONVERSATION") && startsHandle(s.ahead(3)):
		s.send()
	case s.accept("END CONVERSATION"):
		s.endConversation()
	case s.at("MOVE CONVERSATION") && startsHandle(s.ahead(2)):
		var args arguments
		s.expect("MOVE CONVERSATION")
		args.set("ConversationHandle", s.handle())
		s.expect("TO")
		args.set("ToConversationGroupId", s.value("group", guid))
		s.exec("MoveConversation", args)
	case s.at("GET CONVERSATION GROUP") && s.ahead(3).Kind == tsql.Variable:
		s.getGroup(false)
	case s.at("WAITFOR ( GET") && s.accept("WAITFOR ("):
		s.getGroup(true)
	case s.accept("WAITFOR ( RECEIVE"):
		s.receive(true)
	case s.atReceive():
		s.next()
		s.receive(false)
	default:
		return false
	}
	return true
}

func startsHandle(t tsql.Token) bool {
	return t.Kind == tsql.Variable || t.Kind == tsql.String || t.Is("(") || t.Kind == tsql.Word && isSQLCMDVariable(t.Text)
}

func (s *statement) handle() string { return s.value("handle", guid) }

func (s *statement) variable() string {
	if s.ahead(0).Kind != tsql.Variable {
		panic(s.expected("a variable"))
	}
	return s.next().Text
}

// nameOrValue reads a name that may also be given in a variable or a string.
func (s *statement) nameOrValue(args *arguments, parameter string) {
	if kind := s.ahead(0).Kind; kind == tsql.Variable || kind == tsql.String {
		args.set(parameter, s.value("name", "nvarchar(256)"))
	} else {
		args.setText(parameter, s.name())
	}
}

func (s *statement) beginDialog() {
	var args arguments
	handle := s.variable()
	s.expect("FROM SERVICE")
	s.nameOrValue(&args, "FromService")
	s.expect("TO SERVICE")
	args.set("ToService", s.value("service", "nvarchar(256)"))
	if s.accept(",") && !strings.EqualFold(s.next().Value(), "CURRENT DATABASE") {
		panic(refusal("a dialog cannot go to another broker instance. If the service is in this database, remove the instance after TO SERVICE"))
	}
	if s.accept("ON CONTRACT") {
		s.nameOrValue(&args, "Contract")
	}
	if s.accept("WITH") {
		s.each(func() {
			switch s.expect("RELATED_CONVERSATION =", "RELATED_CONVERSATION_GROUP =", "LIFETIME =", "ENCRYPTION =") {
			case "RELATED_CONVERSATION =":
				args.set("RelatedConversation", s.required(s.handle(), "RELATED_CONVERSATION"))
			case "RELATED_CONVERSATION_GROUP =":
				args.set("RelatedConversationGroup", s.required(s.value("group", guid), "RELATED_CONVERSATION_GROUP"))
			case "LIFETIME =":
				args.set("LifetimeSeconds", s.required(s.value("seconds", "int"), "LIFETIME"))
			default: // Native dialogs inside one database are never encrypted either.
				s.onOrOff()
			}
		})
	}
	args.set("ConversationHandle", handle+" OUTPUT")
	s.exec("BeginDialog", args)
}

func (s *statement) send() {
	s.expect("SEND ON CONVERSATION")
	var handles []string
	if s.accept("(") {
		s.each(func() { handles = append(handles, s.handle()) })
		s.expect(")")
	} else {
		handles = append(handles, s.handle())
	}
	var args arguments
	if s.accept("MESSAGE TYPE") {
		s.nameOrValue(&args, "MessageType")
	}
	procedure := "Send"
	if s.at("(") {
		procedure = s.body(&args)
	}
	several := len(handles) > 1
	if several {
		s.add("BEGIN TRY BEGIN TRANSACTION")
	}
	for _, handle := range handles {
		s.exec(procedure, append(arguments{"@ConversationHandle = " + handle}, args...))
	}
	if several {
		s.add("COMMIT; END TRY BEGIN CATCH IF @@TRANCOUNT > 0 ROLLBACK; THROW; END CATCH")
	}
}

func (s *statement) endConversation() {
	var args arguments
	args.set("ConversationHandle", s.handle())
	switch s.choose("WITH CLEANUP", "WITH ERROR =") {
	case "WITH CLEANUP":
		args.set("WithCleanup", "1")
	case "WITH ERROR =":
		args.set("ErrorCode", s.required(s.value("code", "int"), "ERROR"))
		s.expect("DESCRIPTION =")
		args.set("ErrorDescription", s.value("description", "nvarchar(3000)"))
	}
	s.exec("EndConversation", args)
}

func (s *statement) getGroup(waits bool) {
	s.expect("GET CONVERSATION GROUP")
	group := s.variable()
	s.expect("FROM")
	queue := s.objectName()
	args := arguments{"@Queue = " + s.queueArgument(queue), "@ConversationGroupId = " + group + " OUTPUT"}
	args.set("TimeoutMs", s.timeout(waits))
	s.add("%s", s.execText(queue.database, "GetConversationGroup", args))
	// Scripts test @@ROWCOUNT to see whether there was a group.
	s.add("SELECT %s = %[1]s WHERE %[1]s IS NOT NULL", group)
}

// timeout reads the end of a WAITFOR, and gives how many milliseconds to wait.
func (s *statement) timeout(waits bool) string {
	if !waits {
		return "0"
	}
	if s.expect(")"); s.accept(", TIMEOUT") {
		return s.value("timeout", "int")
	}
	return "-1"
}
