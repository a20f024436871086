package behaviour_test

import (
	"testing"

	"github.com/tablebroker/tablebroker/internal/dbinfo"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

// beginSnapshot returns the fixture on another connection, in a SNAPSHOT transaction that has read nothing yet.
func (s *fixture) beginSnapshot() *fixture {
	other := *s
	other.on = s.d.Session()
	other.run(`SET TRANSACTION ISOLATION LEVEL SNAPSHOT;`)
	other.run(`BEGIN TRANSACTION;`)
	return &other
}

func TestSnapshotCallers(t *testing.T) {
	t.Parallel()
	g := newSharedDatabase(t)
	hasFixedSnapshot := testdb.Engine(t) == dbinfo.Babelfish
	if !hasFixedSnapshot {
		g.d.Run(`ALTER DATABASE CURRENT SET ALLOW_SNAPSHOT_ISOLATION ON;`)
	}
	g.d.Run(`CREATE TABLE dbo.Orders (Name nvarchar(20) NOT NULL);`)
	const (
		insertOrder = `INSERT INTO dbo.Orders SELECT N'$' WHERE NOT EXISTS (SELECT 1 FROM dbo.Orders WHERE Name = N'$');`
		orderCount  = `SELECT COUNT(*) FROM dbo.Orders WHERE Name = N'$'`
		sendKey     = `EXEC broker.Enqueue N'$Server', @p1, @DeduplicationKey = N'event';`
	)

	g.runSubtest("a key that was sent after the snapshot began is a repeat", func(s *fixture) {
		caller := s.beginSnapshot()
		caller.run(insertOrder)
		s.run(sendKey, "first")
		caller.run(sendKey, "second")
		caller.run(`COMMIT;`)
		s.shows("1", orderCount)
		s.shows("first", waiting)
	})
	g.runSubtest("an expired key that was sent again after the snapshot began is not stored twice", func(s *fixture) {
		s.run(sendKey, "expired")
		s.run(`UPDATE broker._DeduplicationKeys SET ExpiresAt = '20200101';`)
		caller := s.beginSnapshot()
		caller.run(insertOrder)
		s.run(sendKey, "first")
		if hasFixedSnapshot {
			s.Contains(caller.fails(51021, sendKey, "second"), "READ COMMITTED")
		} else {
			caller.run(sendKey, "second")
			caller.run(`COMMIT;`)
		}
		s.shows("expired, first", waiting)
	})
	for name, c := range map[string]struct{ statement, expected string }{
		"Send":            {`EXEC broker.Send @p1, @Body = N'second';`, "first, second"},
		"EndConversation": {`EXEC broker.EndConversation @p1;`, "first, " + endDialogType},
	} {
		g.runSubtest(name+" follows a send that committed after the snapshot began", func(s *fixture) {
			client, _ := s.connect()
			caller := s.beginSnapshot()
			caller.run(insertOrder)
			s.send(client, "first")
			if hasFixedSnapshot {
				s.Contains(caller.fails(51021, c.statement, client), "READ COMMITTED")
				caller.run(`IF @@TRANCOUNT > 0 ROLLBACK;`)
				caller = s.beginSnapshot()
				caller.run(insertOrder)
			}
			caller.run(c.statement, client)
			caller.run(`COMMIT;`)
			s.shows("1", orderCount)
			s.shows(c.expected, waiting)
		})
	}
	g.runSubtest("the far side ends after the snapshot began", func(s *fixture) {
		client, server := s.connect()
		caller := s.beginSnapshot()
		caller.run(insertOrder)
		s.end(server)
		expected := 51008
		if hasFixedSnapshot {
			expected = 51021
		}
		caller.fails(expected, `EXEC broker.Send @p1, @Body = N'late';`, client)
	})
	g.runSubtest("a send that was rolled back is no conflict", func(s *fixture) {
		client, _ := s.connect()
		caller, other := s.beginSnapshot(), s.transaction()
		caller.run(insertOrder)
		other.send(client, "rolled back")
		other.run(`ROLLBACK;`)
		caller.send(client, "first", "second")
		caller.run(`COMMIT;`)
		s.shows("first, second", waiting)
	})
	g.runSubtest("a receive may be the transaction's first statement", func(s *fixture) {
		for _, statement := range []string{
			`DECLARE @Group uniqueidentifier; EXEC broker.GetConversationGroup N'$Server', @Group OUTPUT;`,
			`EXEC broker.ReceiveOne N'$Server';`, `EXEC broker.Receive N'$Server';`,
		} {
			s.begin("message")
			caller := s.beginSnapshot()
			caller.run(statement)
			caller.run(insertOrder + `COMMIT;`)
		}
		s.shows("message", waiting)
	})
}
