package port

import (
	"strings"

	"github.com/tablebroker/tablebroker/internal/tsql"
)

var refusedObjects = []struct{ kind, advice string }{
	{"ROUTE", "routes are not supported, because a dialog stays in one database. Remove the route, and put both services in one database or use a relay"},
	{"REMOTE SERVICE BINDING", "remote service bindings are not supported, because a dialog stays in one database. Remove the binding"},
	{"EVENT NOTIFICATION", "event notifications are not supported. Send from a trigger instead, and for QUEUE_ACTIVATION let the activator run the queue"},
}

// definition reads CREATE, ALTER or DROP of a Broker object, if one comes next.
func (s *statement) definition() bool {
	// ALTER TABLE t DROP Service names a constraint.
	if s.at("DROP") && s.followsAlterTable() {
		return false
	}
	verb := s.choose("CREATE", "ALTER", "DROP")
	if verb == "" || s.at("SERVICE MASTER KEY") {
		return false
	}
	for _, refused := range refusedObjects {
		if s.accept(refused.kind) {
			panic(refusal(refused.advice))
		}
	}
	if s.hasEndpoint && s.accept("ENDPOINT") {
		panic(refusal("Service Broker endpoints are not supported, because a dialog stays in one database. Remove the endpoint"))
	}
	if verb == "ALTER" && s.accept("AUTHORIZATION ON") && s.accept(brokerClasses...) {
		s.name()
		s.expect("TO")
		s.owner()
		return true
	}
	switch kind := s.choose("MESSAGE TYPE", "CONTRACT", "SERVICE", "BROKER PRIORITY", "QUEUE"); {
	case kind == "":
		return false
	case kind == "QUEUE":
		s.queue(verb)
	case verb == "DROP":
		s.drop(kind)
	case kind == "MESSAGE TYPE":
		s.messageType()
	case kind == "CONTRACT":
		s.contract()
	case kind == "BROKER PRIORITY":
		s.priority(verb)
	case verb == "CREATE":
		s.createService()
	default:
		s.alterService()
	}
	return true
}

func (s *statement) followsAlterTable() bool {
	back := -2
	for parts := 1; parts < 3 && s.ahead(back).Is("."); parts++ {
		back -= 2
	}
	return s.ahead(back).Is("TABLE") && s.ahead(back-1).Is("ALTER")
}

func (s *statement) drop(kind string) {
	args := named(s.name())
	if kind == "SERVICE" || kind == "CONTRACT" { // Natively, open dialogs do not stop the drop.
		args.set("Force", "1")
	}
	s.exec(map[string]string{
		"MESSAGE TYPE": "DropMessageType", "CONTRACT": "DropContract", "SERVICE": "DropService", "BROKER PRIORITY": "DropPriority",
	}[kind], args)
}

// ownedName reads a new object's name and its owner.
func (s *statement) ownedName() arguments {
	args := named(s.name())
	if s.accept("AUTHORIZATION") {
		s.owner()
	}
	return args
}

func (s *statement) owner() {
	if owner := s.name(); !strings.EqualFold(owner, "dbo") {
		s.warn("the owner " + owner + " is not carried over. Grant that user access to the queue instead")
	}
}

func (s *statement) messageType() {
	args, validation := s.ownedName(), "NONE"
	if s.accept("VALIDATION =") {
		validation = s.expect("NONE", "EMPTY", "WELL_FORMED_XML", "VALID_XML")
	}
	args.setText("Validation", validation)
	if validation == "VALID_XML" {
		s.expect("WITH SCHEMA COLLECTION")
		args.setText("SchemaCollection", s.objectName().quoted())
	}
	s.exec("DeclareMessageType", args)
}

// quoted leaves out the database, which must be the current one.
func (n objectName) quoted() string {
	if n.schema == "" {
		return tsql.QuoteName(n.name)
	}
	return tsql.QuoteName(n.schema) + "." + tsql.QuoteName(n.name)
}

func (s *statement) contract() {
	args, types := s.ownedName(), map[string][]string{}
	s.expect("(")
	s.each(func() {
		name := tsql.QuoteName(s.name())
		s.expect("SENT BY")
		sender := s.expect("INITIATOR", "TARGET", "ANY")
		types[sender] = append(types[sender], name)
	})
	s.expect(")")
	for _, sender := range []string{"Initiator", "Target", "Any"} {
		args.setText("SentBy"+sender, strings.Join(types[strings.ToUpper(sender)], ", "))
	}
	s.exec("DeclareContract", args)
}

func (s *statement) createService() {
	args := s.ownedName()
	s.expect("ON QUEUE")
	args.set("Queue", s.queueArgument(s.objectName()))
	var contracts []string
	if s.accept("(") {
		s.each(func() { contracts = append(contracts, tsql.QuoteName(s.name())) })
		s.expect(")")
	}
	args.setText("Contracts", strings.Join(contracts, ", "))
	s.exec("DeclareService", args)
}

func (s *statement) alterService() {
	name := s.name()
	if !s.at("ON QUEUE", "(") {
		panic(s.expected("ON QUEUE or a list of changes"))
	}
	if s.accept("ON QUEUE") {
		s.exec("DeclareService", append(named(name), "@Queue = "+s.queueArgument(s.objectName())))
	}
	if !s.accept("(") {
		return
	}
	s.each(func() {
		args, accepts := named(name), "0"
		if s.expect("ADD CONTRACT", "DROP CONTRACT") == "ADD CONTRACT" {
			accepts = "1"
		}
		args.setText("Contract", s.name())
		args.set("Accepts", accepts)
		s.exec("SetServiceContract", args)
	})
	s.expect(")")
}

func (s *statement) priority(verb string) {
	args := named(s.name())
	s.expect("FOR CONVERSATION")
	if verb == "CREATE" && !s.at("SET (") {
		s.exec("DeclarePriority", args)
		return
	}
	s.expect("SET (")
	for !s.accept(")") {
		option := s.expect("CONTRACT_NAME =", "LOCAL_SERVICE_NAME =", "REMOTE_SERVICE_NAME =", "PRIORITY_LEVEL =")
		parameter := map[string]string{
			"CONTRACT_NAME =": "Contract", "LOCAL_SERVICE_NAME =": "LocalService", "REMOTE_SERVICE_NAME =": "RemoteService", "PRIORITY_LEVEL =": "Level",
		}[option]
		switch {
		case parameter == "Level" && s.accept("DEFAULT"):
			args.set(parameter, "5")
		case parameter == "Level":
			args.set(parameter, s.value("level", "int"))
		case s.accept("ANY"):
			args.setText(parameter, "")
		default:
			s.nameOrValue(&args, parameter)
		}
		s.accept(",")
	}
	s.exec("DeclarePriority", args)
}
