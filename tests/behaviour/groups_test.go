package behaviour_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

func TestGroups(t *testing.T) {
	t.Parallel()
	g := newSharedDatabase(t)
	membership(g)
	locks(g)
	priorities(g)
}

func (s *fixture) lockGroup() id {
	s.t.Helper()
	return value[id](s, `DECLARE @g uniqueidentifier = NEWID(); EXEC broker.GetConversationGroup N'$Server', @g OUTPUT; SELECT @g;`)
}

// beginBeside begins a dialog in another's group, and returns both its handles.
func (s *fixture) beginBeside(related id, route string) (client, server id) {
	s.t.Helper()
	client = s.beginWith(route+`, @RelatedConversation = @p1`, related)
	s.send(client, "hello")
	return client, s.far(client)
}

func membership(g *sharedDatabase) {
	g.runSubtest("related dialogs share a group on their own side, and come one after the other", func(s *fixture) {
		first, firstServer := s.connect()
		second, secondServer := s.beginBeside(first, toServer)
		s.Equal(s.group(first), s.group(second))
		s.NotEqual(s.group(firstServer), s.group(secondServer))
		s.send(firstServer, "a1")
		s.send(secondServer, "b1", "b2")
		s.send(firstServer, "a2")
		s.receives("a1, a2, b1", `N'$Client', @Top = 3`)
		s.receives("b2", `N'$Client'`)
	})
	g.runSubtest("a named group is created, belongs to one service, and lasts as long as its dialogs", func(s *fixture) {
		const size = `SELECT Conversations FROM broker.ConversationGroups WHERE ConversationGroupId = @p1`
		group := value[id](s, `SELECT NEWID()`)
		first, second := s.beginWith(toServer+`, @RelatedConversationGroup = @p1`, group), s.beginWith(toServer+`, @RelatedConversationGroup = @p1`, group)
		s.shows("2", size, group)
		s.fails(51007, `DECLARE @h uniqueidentifier; EXEC broker.BeginDialog N'$Server', N'$Client', N'Talk', @h OUTPUT, @RelatedConversation = @p1;`, first)
		s.end(first)
		s.shows("1", size, group)
		s.end(second)
		s.shows("", size, group)
	})
	g.runSubtest("a moved dialog takes its messages along", func(s *fixture) {
		client := s.begin("a")
		first, second := s.far(client), s.far(s.begin("b"))
		s.fails(51007, `EXEC broker.MoveConversation @p1, @p2;`, second, unknown)
		s.fails(51007, `EXEC broker.MoveConversation @p1, @p2;`, second, s.group(client))
		s.run(`EXEC broker.MoveConversation @p1, @p2;`, second, s.group(first))
		s.Equal(s.group(first), s.receives("a, b", `N'$Server'`)[1].Group)
	})
}

func locks(g *sharedDatabase) {
	g.runSubtest("a reader's group is skipped by others, and still takes arrivals", func(s *fixture) {
		client := s.begin("a1", "a2")
		s.begin("b1")
		reader := s.transaction()
		reader.receives("a1", `N'$Server', @Top = 1`)
		s.send(client, "a3")
		s.receives("b1", `N'$Server'`)
		s.receives("", `N'$Server'`)
		reader.receives("a2", `N'$Server', @Top = 1`)
		reader.run(`COMMIT;`)
		s.receives("a3", `N'$Server'`)
	})
	g.runSubtest("GetConversationGroup locks a group and removes nothing", func(s *fixture) {
		s.Empty(s.lockGroup())
		first, second := s.group(s.far(s.begin("a"))), s.group(s.far(s.begin("b")))
		reader := s.transaction()
		s.Equal(first, reader.lockGroup())
		s.Equal(second, s.lockGroup())
		s.receives("b", `N'$Server'`)
		s.Empty(s.lockGroup())
		reader.receives("a", `N'$Server', @ConversationGroupId = @p1`, first)
	})
	g.runSubtest("a timer, a related dialog and a move hold the group until the commit", func(s *fixture) {
		holder := s.transaction()
		for _, statement := range []string{
			`EXEC broker.BeginConversationTimer @p1, 3600;`,
			`DECLARE @h uniqueidentifier; EXEC broker.BeginDialog N'$Server', N'$Client', N'Talk', @h OUTPUT, @RelatedConversation = @p1;`,
			`DECLARE @h uniqueidentifier; EXEC broker.BeginDialog N'$Server', N'$Client', N'Talk', @h OUTPUT; EXEC broker.MoveConversation @h, @p2;`,
			`DECLARE @h uniqueidentifier; EXEC broker.BeginDialog N'$Server', N'$Client', N'Talk', @h OUTPUT, @RelatedConversation = @p1; COMMIT;
				BEGIN TRANSACTION; EXEC broker.EndConversation @h;`,
		} {
			server := s.far(s.begin("held"))
			holder.run(statement, server, s.group(server))
			s.receives("", `N'$Server'`)
			holder.run(`COMMIT; BEGIN TRANSACTION;`)
			s.receives("held", `N'$Server'`)
		}
	})
	g.runSubtest("competing readers that roll back take each message once, in order", func(s *fixture) {
		const dialogs, each = 3, 15
		s.run(`CREATE TABLE dbo.$Taken (Step int IDENTITY PRIMARY KEY, Handle uniqueidentifier NOT NULL, Number bigint NOT NULL, Previous bigint NULL);`)
		var running []func() error
		for range dialogs {
			running = append(running, s.meanwhile(`DECLARE @Sent int = 0;
				WHILE @Sent < @p2 BEGIN EXEC broker.Send @p1, @Body = N'work'; SET @Sent = @Sent + 1; END;`, s.begin(), each))
		}
		for range 3 {
			running = append(running, s.meanwhile(`DECLARE @Round int = 0, @Rows int, @Handle uniqueidentifier, @Number bigint, @Previous bigint;
				WHILE (SELECT COUNT(*) FROM dbo.$Taken WITH (READPAST, READCOMMITTEDLOCK)) < @p1
				BEGIN
					SET @Round = @Round + 1;
					BEGIN TRANSACTION;
					EXEC broker.ReceiveOne N'$Server', @TimeoutMs = 20, @RowsReceived = @Rows OUTPUT, @ConversationHandle = @Handle OUTPUT, @SequenceNumber = @Number OUTPUT;
					SET @Previous = (SELECT MAX(Number) FROM dbo.$Taken WITH (READPAST, READCOMMITTEDLOCK) WHERE Handle = @Handle);
					IF @Rows = 1 INSERT INTO dbo.$Taken (Handle, Number, Previous) VALUES (@Handle, @Number, @Previous);
					IF @Round % 4 = 0 ROLLBACK; ELSE COMMIT;
				END;`, dialogs*each))
		}
		for _, wait := range running {
			s.NoError(wait())
		}
		s.Equal(dialogs*each, value[int](s, `SELECT COUNT(*) FROM dbo.$Taken WHERE Number = COALESCE(Previous, -1) + 1`))
		s.shows("", waiting)
	})
	g.runSubtest("a filtered receive waits for the group", func(s *fixture) {
		server := s.far(s.begin("one", "two"))
		reader := s.transaction()
		reader.receives("one", `N'$Server', @Top = 1`)
		other := s.transaction()
		spid := value[int](other, `SELECT @@SPID`)
		wait := other.meanwhile(`EXEC broker.Receive N'$Server', @ConversationHandle = @p1, @Top = 1;`, server)
		s.d.WaitUntilBlocked(spid)
		reader.run(`ROLLBACK;`)
		s.NoError(wait())
		other.run(`COMMIT;`)
		s.receives("two", `N'$Server'`)
	})
	g.runSubtest("sends on one handle take turns, and do not hold the group", func(s *fixture) {
		client, server := s.connect()
		s.send(server, "reply")
		first := s.transaction()
		first.send(client, "first")
		s.receives("reply", `N'$Client'`)
		wait := s.meanwhile(`EXEC broker.Send @p1, @Body = N'third';`, client)
		s.d.WaitUntilBlockedBy(value[int](first, `SELECT @@SPID`))
		first.send(client, "second")
		first.run(`COMMIT;`)
		s.NoError(wait())
		s.receives("first, second, third", `N'$Server'`)
	})
}

func priorities(g *sharedDatabase) {
	const level = `SELECT Priority FROM broker.ConversationEndpoints WHERE ConversationHandle = @p1`
	g.runSubtest("a rule has a level from 1 to 10, and criteria of its own", func(s *fixture) {
		s.fails(51001, `EXEC broker.DeclarePriority N'$P', @Level = 0;`)
		s.fails(51001, `EXEC broker.DeclarePriority N'$P', @Level = 11;`)
		s.run(`EXEC broker.DeclarePriority N'$P', @LocalService = N'$Client';`)
		s.shows("5", `SELECT PriorityLevel FROM broker.Priorities WHERE Name = N'$P'`)
		s.fails(51001, `EXEC broker.DeclarePriority N'$Twin', @LocalService = N'$Client', @Level = 9;`)
	})
	g.runSubtest("the most specific rule wins, and the level stays with the endpoint", func(s *fixture) {
		levels := []int{1, 2, 3, 4, 6, 7, 8, 9, 5}
		criterion := func(rank, bit int, name string) string {
			if rank&bit != 0 {
				return ""
			}
			return s.named(name)
		}
		for rank := range 8 {
			s.run(`EXEC broker.DeclarePriority @p1, @p2, @p3, @p4, @p5;`, fmt.Sprint("Rank", rank),
				criterion(rank, 4, "Talk"), criterion(rank, 2, "$Client"), criterion(rank, 1, "$Server"), levels[rank])
		}
		first := s.begin()
		for rank, expected := range levels {
			s.shows(strconv.Itoa(expected), level, s.begin())
			s.run(`EXEC broker.DropPriority @p1;`, fmt.Sprint("Rank", rank))
		}
		s.shows("1", level, first)
	})
	g.runSubtest("the receiving side's level orders groups, and dialogs within a group", func(s *fixture) {
		const urgent = `N'$Client', N'$Server', N'DEFAULT'`
		s.run(`EXEC broker.DeclarePriority N'$In', N'DEFAULT', N'$Server', N'$Client', 9; EXEC broker.DeclarePriority N'$Out', N'DEFAULT', N'$Client', @Level = 2;`)
		s.begin("oldest")
		plain := s.far(s.begin("plain"))
		client := s.beginWith(urgent)
		s.send(client, "urgent")
		s.shows("2", level, client)
		s.run(`EXEC broker.MoveConversation @p1, @p2;`, s.far(client), s.group(plain))
		s.Equal(s.group(plain), s.lockGroup())
		s.Equal(9, s.receives("urgent", `N'$Server', @Top = 1`)[0].Priority)
		s.receives("oldest", `N'$Server'`)
		s.send(client, "urgent again")
		s.receives("urgent again, plain", `N'$Server'`)
	})
	g.runSubtest("a handler's queue is served by priority too", func(s *fixture) {
		s.handleWith(recordBody, `, @MaxBatchSize = 1`)
		s.run(`EXEC broker.DeclareService N'$Second', N'$Server', N'DEFAULT'; EXEC broker.DeclarePriority N'$P', @LocalService = N'$Second', @Level = 8;`)
		s.begin("dialog")
		s.run(`EXEC broker.Enqueue N'$Server', N'plain'; EXEC broker.Enqueue N'$Second', N'urgent';`)
		s.d.Activate()
		testdb.WaitFor(s.d, 3, s.named(`SELECT COUNT(*) FROM dbo.$Seen`))
		s.shows("urgent, dialog, plain", seen)
	})
}
