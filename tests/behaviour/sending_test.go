package behaviour_test

import (
	"testing"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

func TestSending(t *testing.T) {
	t.Parallel()
	g := newSharedDatabase(t)
	beginning(g)
	sends(g)
	refusals(g)
	missingServices(g)
}

func beginning(g *sharedDatabase) {
	g.runSubtest("the first message creates the target's endpoint", func(s *fixture) {
		client := s.begin()
		s.shows("SO STARTED_OUTBOUND", `SELECT CONCAT(State, N' ', StateDescription) FROM broker.ConversationEndpoints WHERE ServiceName = N'$Client'`)
		s.shows("SO", states)
		s.send(client, "first")
		s.shows("CO, CO", states)
		server := s.far(client)
		s.NotEqual(client, server)
		s.NotEqual(s.group(client), s.group(server))
		s.NotEqual(s.group(client), s.group(s.begin()))
		s.shows("$Server $Client Talk", `SELECT CONCAT(ServiceName, N' ', FarService, N' ', ContractName) FROM broker.ConversationEndpoints WHERE ConversationHandle = @p1`, server)
	})
	g.runSubtest("the contract and the type default to DEFAULT", func(s *fixture) {
		s.send(s.beginWith(`N'$Client', N'$Server'`), "plain")
		got := s.receives("plain", `N'$Server'`)[0]
		s.Equal([]string{"DEFAULT", "DEFAULT"}, []string{*got.Contract, got.Type})
		s.send(got.Handle, "reply")
		s.receives("reply", `N'$Client'`)
	})
	g.runSubtest("bad arguments begin nothing", func(s *fixture) {
		for arguments, number := range map[string]int{
			`N'Missing', N'$Server'`:                  51003,
			`N'$Client', N'$Server', N'Missing'`:      51004,
			`N'$Client', NULL`:                        51001,
			toServer + `, @LifetimeSeconds = 0`:       51001,
			toServer + `, @RelatedConversation = @p1`: 51006,
			toServer + `, @RelatedConversation = @p1, @RelatedConversationGroup = @p1`: 51001,
		} {
			s.fails(number, `DECLARE @h uniqueidentifier; EXEC broker.BeginDialog `+arguments+`, @ConversationHandle = @h OUTPUT;`, unknown)
		}
		s.shows("", states)
	})
}

func sends(g *sharedDatabase) {
	g.runSubtest("each direction is numbered from 0, and EndDialog takes the next number", func(s *fixture) {
		client := s.begin("a", "b")
		s.send(s.far(client), "x")
		s.Equal(int64(0), *s.receives("x", `N'$Client'`)[0].Sequence)
		s.end(client)
		for number, got := range s.receives("a, b, EndDialog", `N'$Server'`) {
			s.Equal(int64(number), *got.Sequence)
		}
	})
	g.runSubtest("bodies arrive as sent", func(s *fixture) {
		client := s.begin("é Ж 😀 ", "")
		s.run(`EXEC broker.Send @p1; EXEC broker.Send @p1, @BinaryBody = 0x00FF00;`, client)
		got := s.receives("é Ж 😀 , , DEFAULT, DEFAULT", `N'$Server'`)
		s.Nil(got[2].Bytes)
		s.Equal([]byte{0, 255, 0}, got[3].Bytes)
		s.fails(51001, `EXEC broker.Send @p1, @Body = N'a', @BinaryBody = 0x01;`, client)
	})
	g.runSubtest("the handle and the contract are checked at once", func(s *fixture) {
		client, server := s.connect()
		s.run(`EXEC broker.DeclareMessageType N'$Outside';`)
		s.fails(51001, `EXEC broker.Send NULL;`)
		s.fails(51006, `EXEC broker.Send @p1;`, unknown)
		s.fails(51005, `EXEC broker.Send @p1, N'Missing';`, client)
		s.fails(51009, `EXEC broker.Send @p1, N'$Outside';`, client)
		s.fails(51009, `EXEC broker.Send @p1, @p2;`, client, endDialogType)
		s.Contains(s.fails(51009, `EXEC broker.Send @p1, N'Answer';`, client), "INITIATOR")
		s.Contains(s.fails(51009, `EXEC broker.Send @p1, N'Ask';`, server), "TARGET")
		s.run(`EXEC broker.Send @p1, N'Ask', N'1'; EXEC broker.Send @p1, N'Ask', N'2'; EXEC broker.Send @p2, N'Answer', N'3';`, client, server)
		s.shows("1, 2, 3", waiting)
	})
	g.runSubtest("a rollback undoes dialogs, sends, receives and ends", func(s *fixture) {
		client := s.begin("kept")
		open := s.transaction()
		second := open.begin("own")
		s.receives("kept", `N'$Server'`)
		s.receives("", `N'$Server'`)
		open.receives("own", `N'$Server', @ConversationHandle = @p1`, open.far(second))
		open.send(client, "undone")
		open.end(client)
		open.run(`ROLLBACK;`)
		s.shows("CO, CO", states)
		s.send(client, "next")
		s.Equal(int64(1), *s.receives("next", `N'$Server'`)[0].Sequence)
	})
}

func refusals(g *sharedDatabase) {
	g.runSubtest("a target without the contract refuses the dialog", func(s *fixture) {
		client := s.beginWith(`N'$Server', N'$Client'`)
		s.send(client, "kept")
		s.Contains(*s.receives("Error -8408", `N'$Server'`)[0].Text, s.named("&apos;$Client&apos; does not support contract &apos;DEFAULT&apos;"))
		s.receives("", `N'$Client'`)
		s.shows("ER", states)
		s.shows("kept -8408", errored)
		s.fails(51008, `EXEC broker.Send @p1;`, client)
		s.fails(51009, `EXEC broker.Enqueue N'$Client', N'one-way';`)
	})
	g.runSubtest("a refused fire-and-forget message is delivered after the fix", func(s *fixture) {
		s.run(`BEGIN TRANSACTION; DECLARE @h uniqueidentifier; EXEC broker.BeginDialog N'$Server', N'$Client', N'Talk', @h OUTPUT;
			EXEC broker.Send @h, N'Ask', N'kept'; EXEC broker.EndConversation @h; COMMIT;`)
		s.shows("", states)
		s.Contains(s.list(`SELECT ErrorMessage FROM broker.ErroredMessages WHERE QueueName = N'$Client'`), "broker.DeclareService")
		s.fails(51023, `EXEC broker.RetryErrored @Queue = N'$Client';`)
		s.run(`EXEC broker.DeclareService N'$Client', @Contracts = N'Talk'; EXEC broker.RetryErrored @Queue = N'$Client';`)
		s.end(s.receives("kept, EndDialog", `N'$Client'`)[0].Handle)
		s.shows("", states)
	})
	for _, invalid := range []struct{ kind, body, firstCode, laterCode string }{
		{"Xml", "<open>", "-9615", "-9615"},
		{"Json", "{open", "-9615", "-9615"},
		{"Empty", "full", "-8430", "-8499"},
	} {
		g.runSubtest("an invalid first message errors its sender: "+invalid.kind, func(s *fixture) {
			s.run(`EXEC broker.Send @p1, @p2, @p3;`, s.begin(), invalid.kind, invalid.body)
			s.Contains(*s.receives("Error "+invalid.firstCode, `N'$Client'`)[0].Text, invalid.kind)
			s.shows("ER", states)
			s.shows(invalid.body+" "+invalid.firstCode, errored)
			s.fails(51010, `EXEC broker.Enqueue N'$Server', @p2, @MessageType = @p1;`, invalid.kind, invalid.body)
			s.shows("", waiting)
		})
		g.runSubtest("an invalid later message errors both sides: "+invalid.kind, func(s *fixture) {
			s.run(`EXEC broker.Send @p1, @p2, @p3;`, s.begin("good"), invalid.kind, invalid.body)
			s.receives("Error -8462", `N'$Client'`)
			s.receives("Error "+invalid.laterCode+", good", `N'$Server'`)
			s.shows("ER, ER", states)
			s.shows(invalid.body+" "+invalid.firstCode, errored)
		})
	}
	g.runSubtest("Unicode text that declares itself UTF-8 is not well-formed", func(s *fixture) {
		testdb.Require(s.t, testdb.DocumentedSemantics)
		s.run(`EXEC broker.Send @p1, N'Xml', N'<?xml version="1.0" encoding="utf-8"?><a/>';`, s.begin())
		s.receives("Error -9615", `N'$Client'`)
	})
	g.runSubtest("valid and absent bodies pass, and are not checked again", func(s *fixture) {
		s.run(`EXEC broker.DeclareMessageType N'$T'; EXEC broker.DeclareContract N'$C', N'$T, Xml, Json, Empty';
			EXEC broker.DeclareService N'$Server', @Contracts = N'$C';`)
		s.run(`EXEC broker.Send @p1, N'Xml', N'<a>é</a>'; EXEC broker.Send @p1, N'Xml', N'<a/><b/>'; EXEC broker.Send @p1, N'Xml';
			EXEC broker.Send @p1, N'Xml', @BinaryBody = 0x3C612F3E; EXEC broker.Send @p1, N'Json', N'[1]'; EXEC broker.Send @p1, N'Empty', N'';
			EXEC broker.Send @p1, N'$T', N'old'; EXEC broker.DeclareMessageType N'$T', N'EMPTY';`, s.beginWith(`N'$Client', N'$Server', N'$C'`))
		got := s.receives("<a>é</a>, <a/><b/>, Xml, Xml, [1], , old", `N'$Server'`)
		s.Equal("X N E ", got[0].Validation+got[4].Validation+got[5].Validation)
	})
}

func missingServices(g *sharedDatabase) {
	const (
		toLater      = `N'$Client', N'$Soon', N'Talk'`
		declareLater = `EXEC broker.DeclareService N'$Soon', N'$Server', N'Talk';`
	)
	g.runSubtest("messages wait for their service", func(s *fixture) {
		client := s.beginWith(toLater)
		s.send(client, "one", "two")
		s.shows("CO", states)
		s.shows("one, two", transmitting)
		s.Contains(s.list(`SELECT TransmissionStatus FROM broker.TransmissionQueue WHERE ToService = N'$Soon'`), "service does not exist")
		s.fails(51003, `EXEC broker.Enqueue N'$Soon', N'one-way';`)
		s.run(declareLater)
		s.send(client, "three")
		s.receives("one, two, three", `N'$Server'`)
		s.shows("", transmitting)
	})
	g.runSubtest("they outlive a plain end", func(s *fixture) {
		client := s.beginWith(toLater)
		s.send(client, "one", "two")
		s.end(client)
		s.shows("DO", states)
		s.fails(51006, `EXEC broker.Send @p1;`, client)
		s.fails(51006, `EXEC broker.EndConversation @p1;`, client)
		s.run(declareLater)
		s.receives("one, two, EndDialog", `N'$Server'`)
		s.shows("DI", states)
	})
	g.runSubtest("an end with an error or cleanup files them", func(s *fixture) {
		failed, cleaned := s.beginWith(toLater), s.beginWith(toLater)
		s.send(failed, "one")
		s.send(cleaned, "two")
		s.end(cleaned)
		s.run(`EXEC broker.EndConversation @p1, 1, N'Given up.'; EXEC broker.EndConversation @p2, @WithCleanup = 1;`, failed, cleaned)
		s.shows("", states)
		s.run(declareLater)
		s.shows("", waiting)
		s.shows("one 51107, two 51107", errored)
		s.run(`EXEC broker.RetryErrored @ErrorNumber = 51107;`)
		s.receives("one, EndDialog", `N'$Server'`)
		s.receives("two, EndDialog", `N'$Server'`)
	})
	g.runSubtest("they are checked when the service comes", func(s *fixture) {
		client := s.beginWith(toLater)
		s.run(`EXEC broker.Send @p1, N'Ask', N'good'; EXEC broker.Send @p1, N'Xml', N'<open>'; EXEC broker.Send @p1, N'Ask', N'behind';`+declareLater, client)
		s.receives("Error -9615, good", `N'$Server'`)
		s.shows("<open> -9615, behind -8462", errored)
	})
	g.runSubtest("they are not delivered after the lifetime", func(s *fixture) {
		s.send(s.beginWith(toLater+`, @LifetimeSeconds = 1800`), "late")
		s.passAnHour()
		s.run(declareLater)
		s.shows("late -8489", errored)
		s.receives("Error -8489", `N'$Client'`)
		s.receives("", `N'$Client'`)
	})
}
