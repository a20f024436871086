package behaviour_test

import (
	"strings"
	"testing"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

func TestCatalog(t *testing.T) {
	t.Parallel()
	g := newSharedDatabase(t)
	names(g)
	declarations(g)
	drops(g)
}

func names(g *sharedDatabase) {
	g.runSubtest("services, contracts and types are case-sensitive", func(s *fixture) {
		s.run(`EXEC broker.DeclareMessageType N'$M'; EXEC broker.DeclareMessageType N'$m', N'EMPTY';`)
		s.shows("NONE, EMPTY", `SELECT Validation FROM broker.MessageTypes WHERE Name IN (N'$M', N'$m') ORDER BY MessageTypeId`)
		s.fails(51003, `EXEC broker.Enqueue N'$server', N'x';`)
		s.fails(51004, `EXEC broker.DeclareService N'$Server', @Contracts = N'talk';`)
		s.fails(51005, `EXEC broker.Send @p1, N'ask';`, s.begin())
		s.send(s.beginWith(`N'$Client', N'$SERVER'`), "astray")
		s.shows("astray", transmitting)
	})
	g.runSubtest("queues and priorities follow the database's collation", func(s *fixture) {
		s.run(`EXEC broker.DeclareQueue N'$SERVER'; EXEC broker.DeclarePriority N'$P', @LocalService = N'$Server'; EXEC broker.DropPriority N'$p';`)
		folds := value[bool](s, `SELECT CAST(CASE WHEN N'a' = N'A' THEN 1 ELSE 0 END AS bit)`)
		s.Equal(folds, s.list(`SELECT Name FROM broker.Queues WHERE Name = N'$SERVER'`) == s.named("$Server"))
		s.Equal(folds, s.list(`SELECT Name FROM broker.Priorities WHERE Name = N'$P'`) == "")
	})
	g.runSubtest("a name has 1 to 128 characters and no trailing space", func(s *fixture) {
		s.run(`EXEC broker.DeclareMessageType @p1;`, strings.Repeat("n", 128))
		for _, name := range []string{"", "space ", strings.Repeat("n", 129)} {
			s.fails(51001, `EXEC broker.DeclareMessageType @p1;`, name)
			s.fails(51001, `EXEC broker.DeclareService @p1, N'$Client';`, name)
		}
		s.fails(51001, `DECLARE @h uniqueidentifier; EXEC broker.BeginDialog N'$Client', N'$Server ', N'Talk', @h OUTPUT;`)
	})
	g.runSubtest("a name is only text", func(s *fixture) {
		const odd = `#//é Ж/100% {1}, 'x'--`
		s.run(`EXEC broker.DeclareMessageType @p1; EXEC broker.DeclareContract @p1, @p2; EXEC broker.DeclareQueue @p1;
			EXEC broker.DeclareService @p1, @p1, @p2; EXEC broker.Enqueue @p1, N'body', @MessageType = @p1;`, odd, "["+odd+"]")
		s.Equal(odd, s.receives("body", `@p1`, odd)[0].Type)
		s.Contains(s.fails(51015, `EXEC broker.DropMessageType @p1;`, odd), "100% {1}, 'x'--")
	})
}

func declarations(g *sharedDatabase) {
	g.runSubtest("built-in objects have native ids and cannot be changed", func(s *fixture) {
		s.shows("1 "+errorType+", 2 "+endDialogType+", 5 "+timerType+", 14 DEFAULT",
			`SELECT CONCAT(MessageTypeId, N' ', Name) FROM broker.MessageTypes WHERE MessageTypeId < 65536 ORDER BY MessageTypeId`)
		s.shows("6 DEFAULT", `SELECT CONCAT(ContractId, N' ', Name) FROM broker.Contracts WHERE ContractId < 65536`)
		s.fails(51016, `EXEC broker.DeclareMessageType N'DEFAULT', N'EMPTY';`)
		s.fails(51016, `EXEC broker.DeclareContract N'DEFAULT', N'Ask';`)
		s.fails(51016, `EXEC broker.DeclareContract N'$C', @p1;`, errorType)
		s.fails(51016, `EXEC broker.DropMessageType N'DEFAULT';`)
		s.fails(51016, `EXEC broker.DropContract N'DEFAULT';`)
	})
	g.runSubtest("bad declarations are refused and leave nothing", func(s *fixture) {
		s.fails(51001, `EXEC broker.DeclareMessageType N'$X', N'YAML';`)
		s.fails(51001, `EXEC broker.DeclareMessageType N'$X', N'JSON', N'dbo.Schemas';`)
		s.fails(51001, `EXEC broker.DeclareContract N'$X', @SentByTarget = N'Answer';`)
		s.fails(51001, `EXEC broker.DeclareContract N'$X', N'Ask, Ask';`)
		s.fails(51001, `EXEC broker.DeclareContract N'$X', N'Ask', N'Ask';`)
		s.fails(51005, `EXEC broker.DeclareContract N'$X', N'Ask, Missing';`)
		s.fails(51001, `EXEC broker.DeclareService N'$X';`)
		s.fails(51002, `EXEC broker.DeclareService N'$X', N'Missing';`)
		s.fails(51001, `EXEC broker.DeclareService N'$X', N'$Server', N'Talk, Talk';`)
		s.fails(51001, `EXEC broker.DeclareQueue N'$X', @MaxQueueReaders = 32768;`)
		s.fails(51017, `EXEC broker.DeclareQueue N'$X', N'dbo.Missing';`)
		s.shows("", anyObjectNamedX)
	})
	g.runSubtest("VALID_XML needs schema collections", func(s *fixture) {
		const declare = `EXEC broker.DeclareMessageType N'$Valid', N'VALID_XML', N'dbo.$Schemas';`
		if !testdb.Has(s.t, testdb.SchemaCollections) {
			s.fails(51019, declare)
			return
		}
		s.fails(51001, declare)
		s.run(`CREATE XML SCHEMA COLLECTION dbo.$Schemas AS
			N'<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="count" type="int"/></schema>';`)
		s.run(declare + `EXEC broker.DeclareContract N'$C', N'$Valid'; EXEC broker.DeclareService N'$Server', @Contracts = N'$C';
			EXEC broker.Enqueue N'$Server', N'<count>1</count>', @MessageType = N'$Valid';`)
		s.fails(51010, `EXEC broker.Enqueue N'$Server', N'<count>one</count>', @MessageType = N'$Valid';`)
	})
	g.runSubtest("declarations roll back with their transaction", func(s *fixture) {
		s.run(`BEGIN TRANSACTION;` + declareX + `ROLLBACK;`)
		s.shows("", anyObjectNamedX)
	})
	g.runSubtest("an omitted parameter keeps its value, and a list replaces the old one", func(s *fixture) {
		const queue = `SELECT CONCAT(Status, Retention, Activation, N' ', MaxQueueReaders) FROM broker.Queues WHERE Name = N'$Server'`
		s.shows("101 1", queue)
		s.run(`EXEC broker.DeclareQueue N'$Server', @Status = 0, @MaxQueueReaders = 7; EXEC broker.DeclareQueue N'$Server', @Retention = 1;
			EXEC broker.DeclareMessageType N'$T', N'json'; EXEC broker.DeclareMessageType N'$T';
			EXEC broker.DeclareContract N'$C', N'Ask, Xml', N'Answer'; EXEC broker.DeclareContract N'$C', N'Json';
			EXEC broker.DeclareService N'$Server', @Contracts = N'$C'; EXEC broker.DeclareService N'$Server';`)
		s.shows("011 7", queue)
		s.shows("JSON", `SELECT Validation FROM broker.MessageTypes WHERE Name = N'$T'`)
		s.shows("Answer TARGET, Json INITIATOR", `SELECT CONCAT(MessageType, N' ', SentBy) FROM broker.ContractMessageTypes WHERE ContractName = N'$C' ORDER BY MessageType`)
		s.shows("$C", `SELECT ContractName FROM broker.ServiceContracts WHERE ServiceName = N'$Server'`)
		s.run(`EXEC broker.DeclareService N'$Server', @Contracts = N'';`)
		s.shows("", `SELECT ContractName FROM broker.ServiceContracts WHERE ServiceName = N'$Server'`)
	})
	g.runSubtest("a migration run again keeps pauses, dialogs and messages", func(s *fixture) {
		const migration = declareX + `EXEC broker.DeclareQueue N'$X', @Status = 1, @Activation = 1;`
		s.run(migration)
		client := s.beginWith(`N'$Client', N'$X', N'$X'`)
		s.run(`EXEC broker.Send @p1, N'$X', N'before'; EXEC broker.PauseQueue N'$X', N'repairs';`, client)
		s.run(migration)
		s.shows("PAUSED repairs", `SELECT CONCAT(State, N' ', Reason) FROM broker.QueueHealth WHERE QueueName = N'$X'`)
		s.run(`EXEC broker.Send @p1, N'$X', N'after';`, client)
		s.receives("before, after", `N'$X'`)
	})
	g.runSubtest("a service takes its messages to a new queue, which may serve others", func(s *fixture) {
		client := s.begin("one", "two")
		s.run(`EXEC broker.Enqueue N'$Server', N'keyed', @OrderingKey = N'k'; EXEC broker.DeclareService N'$Server', N'$Client';`)
		s.send(client, "three")
		s.receives("", `N'$Server'`)
		s.Equal(s.named("$Server"), s.receives("one, two, three", `N'$Client'`)[0].Service)
		s.receives("keyed", `N'$Client'`)
		s.run(`EXEC broker.DropQueue N'$Server';`)
	})
	g.runSubtest("a service that moves waits for open sends on its dialogs", func(s *fixture) {
		client := s.begin("one")
		sender := s.transaction()
		sender.send(client, "two")
		wait := s.meanwhile(`EXEC broker.DeclareService N'$Server', N'$Client';`)
		s.d.WaitUntilBlockedBy(value[int](sender, `SELECT @@SPID`))
		sender.run(`COMMIT;`)
		s.NoError(wait())
		s.send(client, "three")
		s.receives("one, two, three", `N'$Client'`)
	})
	g.runSubtest("removing a service's contract refuses only new dialogs", func(s *fixture) {
		open := s.begin("one")
		s.run(`EXEC broker.DeclareService N'$Server', @Contracts = N'DEFAULT';`)
		s.send(open, "two")
		s.begin("new")
		s.receives("one, two", `N'$Server'`)
		s.shows("new -8408", errored)
	})
}

const (
	declareX = `EXEC broker.DeclareMessageType N'$X'; EXEC broker.DeclareContract N'$X', N'$X'; EXEC broker.DeclareQueue N'$X';
		EXEC broker.DeclareService N'$X', N'$X', N'$X'; EXEC broker.DeclarePriority N'$X', N'$X', N'$X', @Level = 7;`
	anyObjectNamedX = `SELECT 'type' FROM broker.MessageTypes WHERE Name = N'$X' UNION ALL SELECT 'contract' FROM broker.Contracts WHERE Name = N'$X'
		UNION ALL SELECT 'queue' FROM broker.Queues WHERE Name = N'$X' UNION ALL SELECT 'service' FROM broker.Services WHERE Name = N'$X'
		UNION ALL SELECT 'priority' FROM broker.Priorities WHERE Name = N'$X' ORDER BY 1`
)

func drops(g *sharedDatabase) {
	g.runSubtest("objects are dropped in order, any number of times", func(s *fixture) {
		s.run(declareX)
		s.shows("contract, priority, queue, service, type", anyObjectNamedX)
		for kind, user := range map[string]string{"MessageType": "contract", "Contract": "service", "Queue": "service", "Service": "priority"} {
			s.Contains(s.fails(51015, `EXEC broker.Drop`+kind+` N'$X', @Force = 1;`), "used by "+user)
		}
		s.run(`EXEC broker.DeclareService N'$X', @Contracts = N'';`)
		s.Contains(s.fails(51015, `EXEC broker.DropContract N'$X';`), "used by priority")
		for range 2 {
			s.run(`EXEC broker.DropPriority N'$X'; EXEC broker.DropService N'$X'; EXEC broker.DropQueue N'$X';
				EXEC broker.DropContract N'$X'; EXEC broker.DropMessageType N'$X';`)
		}
		s.shows("", anyObjectNamedX)
	})
	g.runSubtest("a forced drop of a service keeps its messages and tells its peers", func(s *fixture) {
		s.begin("unread")
		s.run(`EXEC broker.Enqueue N'$Server', N'one-way';`)
		s.fails(51015, `EXEC broker.DropService N'$Server';`)
		s.run(`EXEC broker.DropService N'$Server', @Force = 1;`)
		s.receives("Error -8470", `N'$Client'`)
		s.shows("ER", states)
		s.shows("unread 51107, one-way 51107", errored)
		s.fails(51015, `EXEC broker.DropQueue N'$Server';`)
		s.fails(51023, `EXEC broker.RetryErrored @Queue = N'$Server';`)

		s.run(`EXEC broker.DeclareService N'$Server', N'$Server', N'Talk, DEFAULT'; EXEC broker.RetryErrored @Queue = N'$Server';`)
		s.ElementsMatch([]string{"unread, EndDialog", "one-way"}, []string{summary(s.receive(`N'$Server'`)), summary(s.receive(`N'$Server'`))})
	})
	g.runSubtest("a forced drop of a queue deletes its messages", func(s *fixture) {
		s.begin("unread")
		s.run(`EXEC broker.DropService N'$Server', 1; EXEC broker.DropQueue N'$Server', 1;`)
		s.shows("", errored)
		s.fails(51002, `EXEC broker.Receive N'$Server';`)
	})
	g.runSubtest("a forced drop of a contract puts its dialogs in error", func(s *fixture) {
		s.run(`EXEC broker.DeclareContract N'$C', N'DEFAULT'; EXEC broker.DeclareService N'$Server', @Contracts = N'$C';`)
		client := s.beginWith(`N'$Client', N'$Server', N'$C'`)
		s.send(client, "sent")
		s.run(`EXEC broker.DeclareService N'$Server', @Contracts = N'';`)
		s.fails(51015, `EXEC broker.DropContract N'$C';`)
		s.run(`EXEC broker.DropContract N'$C', @Force = 1;`)
		s.receives("Error -8487", `N'$Client'`)
		s.receives("Error -8487, sent", `N'$Server'`)
		s.fails(51008, `EXEC broker.Send @p1;`, client)
	})
	g.runSubtest("a message type with messages is dropped only by force", func(s *fixture) {
		s.run(declareX + `EXEC broker.Enqueue N'$X', N'kept', @MessageType = N'$X'; EXEC broker.DeclareContract N'$X', N'Ask';`)
		s.fails(51015, `EXEC broker.DropMessageType N'$X';`)
		s.run(`EXEC broker.DropMessageType N'$X', @Force = 1;`)
		s.shows("kept", `SELECT Body FROM broker.Messages WHERE QueueName = N'$X' AND MessageType IS NULL`)
	})
}
