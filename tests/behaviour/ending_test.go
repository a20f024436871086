package behaviour_test

import (
	"strings"
	"testing"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

func TestEnding(t *testing.T) {
	t.Parallel()
	g := newSharedDatabase(t)
	ends(g)
	lifetimesAndTimers(g)
}

func ends(g *sharedDatabase) {
	g.runSubtest("a plain end follows what was sent, and the peer must end too", func(s *fixture) {
		client := s.begin("one")
		server := s.far(client)
		s.end(client)
		s.shows("DI", states)
		s.Contains(s.fails(51008, `EXEC broker.Send @p1;`, server), "DISCONNECTED_INBOUND")
		s.fails(51006, `EXEC broker.Send @p1;`, client)
		s.fails(51006, `EXEC broker.EndConversation @p1;`, client)
		got := s.receives("one, EndDialog", `N'$Server'`)[1]
		s.Equal([]any{endDialogType, 2, "E ", []byte(nil)}, []any{got.Type, got.TypeID, got.Validation, got.Bytes})
		s.shows("DI", states)
		s.run(`EXEC broker.EndConversation @p1, 5, N'Nobody hears this.';`, server)
		s.shows("", states)
		s.shows("", waiting)
		s.shows("", errored)
	})
	g.runSubtest("an Error overtakes unread messages, in the native XML", func(s *fixture) {
		client := s.begin("unread")
		server := s.far(client)
		s.run(`EXEC broker.EndConversation @p1, 42, N'It''s <bad> & wrong';`, client)
		s.Contains(s.fails(51008, `EXEC broker.Send @p1;`, server), "ERROR")
		got := s.receives("Error 42, unread", `N'$Server'`)[0]
		s.Equal(`<?xml version="1.0"?><Error xmlns="`+errorType+`"><Code>42</Code><Description>It&apos;s &lt;bad&gt; &amp; wrong</Description></Error>`, *got.Text)
		s.Equal([]any{1, int64(-1), "X "}, []any{got.TypeID, *got.Sequence, got.Validation})
		if testdb.Has(s.t, testdb.DocumentedSemantics) {
			s.Equal([]byte{0xFF, 0xFE, '<', 0, '?', 0}, got.Bytes[:6])
		}
		s.shows("ER", states)
		s.end(server)
		s.shows("", waiting)
	})
	g.runSubtest("an Error is well-formed whatever its description", func(s *fixture) {
		s.run(`EXEC broker.EndConversation @p1, 7, @p2;`, s.begin("one"), "bell\a escape\x1b tab\t")
		s.Contains(*s.receives("Error 7, one", `N'$Server'`)[0].Text, "bell? escape? tab\t")
	})
	g.runSubtest("an error needs a positive code and a description", func(s *fixture) {
		client := s.begin("one")
		for _, arguments := range []string{`0, N'x'`, `-1, N'x'`, `1`, `NULL, N'x'`, `1, N'x', 1`, `1, @p2`} {
			s.fails(51001, `EXEC broker.EndConversation @p1, `+arguments, client, strings.Repeat("x", 3001))
		}
		s.fails(51001, `EXEC broker.EndConversation NULL;`)
		s.run(`EXEC broker.EndConversation @p1, 1, @p2;`, client, strings.Repeat("&", 3000))
		s.Equal(3000, strings.Count(*s.receives("Error 1, one", `N'$Server'`)[0].Text, "&amp;"))
	})
	g.runSubtest("unread messages are filed, and can still be delivered", func(s *fixture) {
		client := s.begin("one", "two")
		s.end(s.far(client))
		s.shows("one 51107, two 51107", errored)
		s.receives("", `N'$Server'`)
		s.receives("EndDialog", `N'$Client'`)
		s.run(`EXEC broker.RetryErrored @Queue = N'$Server';`)
		s.receives("one, two, EndDialog", `N'$Server'`)
	})
	g.runSubtest("cleanup tells the peer nothing until it sends", func(s *fixture) {
		client, server := s.connect()
		s.run(`EXEC broker.EndConversation @p1, @WithCleanup = 1;`, server)
		s.shows("CO", states)
		s.shows("", waiting)
		s.send(client, "into the void")
		s.receives("Error -8462", `N'$Client'`)
		s.shows("into the void -8462", errored)
	})
	g.runSubtest("the target hears nothing of a dialog with no message", func(s *fixture) {
		s.end(s.begin())
		s.run(`EXEC broker.EndConversation @p1, 1, N'Never mind.';`, s.begin())
		s.shows("", states)
		s.shows("", waiting)
	})
	g.runSubtest("an Error that is not yet committed delays no reader", func(s *fixture) {
		client := s.begin("one", "two")
		ender := s.transaction()
		ender.run(`EXEC broker.EndConversation @p1, 9, N'Not yet.';`, client)
		s.receives("one", `N'$Server', @Top = 1`)
		ender.run(`COMMIT;`)
		s.receives("Error 9, two", `N'$Server'`)
	})
	g.runSubtest("both sides can end at once", func(s *fixture) {
		client, server := s.connect()
		first := s.transaction()
		first.end(client)
		wait := s.meanwhile(`EXEC broker.EndConversation @p1;`, server)
		s.d.WaitUntilBlockedBy(value[int](first, `SELECT @@SPID`))
		first.run(`COMMIT;`)
		s.NoError(wait())
		s.shows("", states)
		s.shows("", waiting)
	})
}

func lifetimesAndTimers(g *sharedDatabase) {
	g.runSubtest("a lifetime errors each open side", func(s *fixture) {
		client := s.beginWith(toServer + `, @LifetimeSeconds = 1800`)
		s.send(client, "unread")
		server := s.far(client)
		s.fails(51001, `EXEC broker.BeginConversationTimer @p1, 1801;`, server)
		s.passAnHour()
		s.fails(51008, `EXEC broker.Send @p1;`, client)
		s.fails(51008, `EXEC broker.Send @p1;`, server)
		s.receives("Error -8489", `N'$Client'`)
		s.receives("Error -8489, unread", `N'$Server'`)
		s.shows("ER, ER", states)
		s.end(client)
		s.end(server)
		s.shows("", waiting)
	})
	g.runSubtest("the longest lifetime is accepted", func(s *fixture) {
		s.send(s.beginWith(toServer+`, @LifetimeSeconds = 2147483647`), "one")
		s.shows("CO, CO", states)
	})
	g.runSubtest("a timer fires on its own side, by the clock, with nothing sent", func(s *fixture) {
		s.run(`EXEC broker.BeginConversationTimer @p1, 1;`, s.begin())
		got := s.receives("DialogTimer", `N'$Client', @TimeoutMs = -1`)[0]
		s.Equal([]any{timerType, 5, int64(-2), "E "}, []any{got.Type, got.TypeID, *got.Sequence, got.Validation})
		s.shows("SO", states)
		s.shows("", waiting)
	})
	g.runSubtest("a timer is replaced by the next, and fires once", func(s *fixture) {
		const pending = `SELECT COUNT(TimerDueAt) FROM broker.ConversationEndpoints WHERE ServiceName = N'$Client'`
		s.run(`EXEC broker.BeginConversationTimer @p1, 1800; EXEC broker.BeginConversationTimer @p1, 5400;`, s.begin())
		s.passAnHour()
		s.receives("", `N'$Client'`)
		s.shows("1", pending)
		s.passAnHour()
		s.receives("DialogTimer", `N'$Client'`)
		s.shows("0", pending)
	})
	g.runSubtest("a timer comes before an Error, which comes before the rest", func(s *fixture) {
		client := s.beginWith(toServer + `, @LifetimeSeconds = 1800`)
		s.send(client, "unread")
		s.run(`EXEC broker.BeginConversationTimer @p1, 900;`, s.far(client))
		s.passAnHour()
		s.receives("DialogTimer, Error -8489, unread", `N'$Server', @ConversationHandle = @p1`, s.far(client))
	})
	g.runSubtest("an end cancels the timer", func(s *fixture) {
		client := s.begin()
		s.fails(51001, `EXEC broker.BeginConversationTimer @p1, 0;`, client)
		s.run(`EXEC broker.BeginConversationTimer @p1, 1800; EXEC broker.EndConversation @p1;`, client)
		s.shows("0", `SELECT COUNT(*) FROM broker._Timers WHERE Handle = @p1`, client)
		s.fails(51006, `EXEC broker.BeginConversationTimer @p1, 1;`, client)
	})
}
