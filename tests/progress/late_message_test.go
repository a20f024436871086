package progress_test

import (
	"slices"
	"testing"

	"github.com/tablebroker/tablebroker/internal/sqlerror"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

// commitDuring runs change, and commits the open transaction once change has finished or waits for it. It returns change's error.
func (f *fixture) commitDuring(open *testdb.Session, change string) error {
	session := f.d.Session()
	sessionID := testdb.Value[int](session, "SELECT @@SPID")
	finished := make(chan error, 1)
	go func() { finished <- session.Try(f.expand(change)) }()
	testdb.WaitUntil(f.t, "the change to finish or wait", func() bool { return len(finished) > 0 || f.d.IsBlocked(sessionID) })
	open.Run("COMMIT;")
	return <-finished
}

// dropDuring is commitDuring for a drop, and reports whether it was refused.
func (f *fixture) dropDuring(open *testdb.Session, drop string) (isRefused bool) {
	err := f.commitDuring(open, drop)
	if sqlerror.HasNumber(err, 51015) {
		return true
	}
	f.NoError(err)
	return false
}

func TestDropsAndMovesBesideOpenSends(t *testing.T) {
	s := newSuite(t)
	s.startActivator()

	s.runSubtest("a moved service keeps its key's order", func(f *fixture) {
		send := f.openTransaction(`EXEC broker.Enqueue N'$Unread', N'$ first', @OrderingKey = N'k'; EXEC broker.Enqueue N'$Unread', N'$ unordered';`)
		f.NoError(f.commitDuring(send, `EXEC broker.DeclareService N'$Unread', N'$Handled';`))
		f.run(`EXEC broker.Enqueue N'$Unread', N'$ second', @OrderingKey = N'k';`)
		f.waitUntilHandled("second")
		f.waitUntilHandled("unordered")
		handled := slices.DeleteFunc(f.listHandled(), func(body string) bool { return body == "unordered" })
		f.Equal([]string{"first", "second"}, handled)
	})

	s.runSubtest("a moved service gets a new dialog's message", func(f *fixture) {
		dialog := f.beginDialog("$Handled", "$Unread", "")
		send := f.openTransaction(`EXEC broker.Send ` + dialog + `, @Body = N'$ first';`)
		f.NoError(f.commitDuring(send, `EXEC broker.DeclareService N'$Unread', N'$Handled';`))
		f.run(`EXEC broker.Send ` + dialog + `, @Body = N'$ second';`)
		f.waitUntilHandled("second")
		f.Equal([]string{"first", "second"}, f.listHandled())
	})

	s.runSubtest("a call outlives DropAsync", func(f *fixture) {
		const makeAsync = `EXEC broker.MakeAsync N'dbo.$Log';`
		f.run("CREATE PROCEDURE dbo.$Log @Text nvarchar(100) AS INSERT dbo.Handled (Body) VALUES (@Text);\nGO\n" + makeAsync)
		call := f.openTransaction(`EXEC dbo.$LogAsync N'$ call';`)
		if !f.dropDuring(call, `EXEC broker.DropAsync N'dbo.$Log';`) {
			f.waitForCount(1, `SELECT COUNT(*) FROM broker.Calls WHERE ProcedureName = N'dbo.$Log' AND State = 'ERRORED' AND ErrorNumber = 51107`)
			f.d.Fails(51023, f.expand(`EXEC broker.RetryErrored @Queue = N'dbo.$Log';`))
			f.run(makeAsync + `EXEC broker.RetryErrored @Queue = N'dbo.$Log';`)
		}
		f.waitUntilHandled("call")
	})

	s.runSubtest("a message outlives its service and its queue", func(f *fixture) {
		send := f.openTransaction(`EXEC broker.Enqueue N'$Unread', N'$ late', @OrderingKey = N'k';`)
		f.NoError(f.commitDuring(send, `EXEC broker.DropService N'$Unread', @Force = 1; EXEC broker.DropNativeQueue N'$Unread';`))
		f.waitUntilErrored("late", 51107, 1)
		f.run(`EXEC broker.DeclareService N'$Unread', N'$Handled', N'DEFAULT'; EXEC broker.RetryErrored @Queue = N'$Unread';`)
		f.waitUntilHandled("late")
	})

	s.runSubtest("a dialog outlives its initiator's service", func(f *fixture) {
		send := f.openTransaction(`
			DECLARE @Handle uniqueidentifier;
			EXEC broker.BeginDialog N'$Unread', N'$Later', @ConversationHandle = @Handle OUTPUT;
			EXEC broker.Send @Handle, @Body = N'$ expires', @TimeToLiveSeconds = 1;
			EXEC broker.Send @Handle, @Body = N'$ stays';`)
		f.dropDuring(send, `EXEC broker.DropService N'$Unread';`)
		f.waitForCount(1, `SELECT COUNT(*) FROM broker.ErroredMessages WHERE Body = N'$ expires'`)
		f.run(`EXEC broker.DeclareService N'$Later', N'$Handled', N'DEFAULT';
			DECLARE @Id bigint = (SELECT MessageId FROM broker.ErroredMessages WHERE Body = N'$ stays');
			IF @Id IS NOT NULL EXEC broker.RetryErrored @Id;`)
		f.waitUntilHandled("stays")
	})

	s.runSubtest("a ported DROP QUEUE keeps errored messages", func(f *fixture) {
		f.run(`EXEC broker.Enqueue N'$Handled', N'$ bad', @OrderingKey = N'k';`)
		f.waitUntilErrored("bad", 50000, 1)
		f.run(`EXEC broker.DropService N'$Handled', @Force = 1; EXEC broker.DropNativeQueue N'$Handled';`)
		f.Equal(1, f.queryCount(`SELECT COUNT(*) FROM broker.ErroredMessages WHERE QueueName = N'$Handled' AND ServiceName = N'$Handled' AND ErrorNumber = 50000`))
		f.run(`INSERT dbo.Repaired VALUES (N'$ bad');
			EXEC broker.DeclareQueue N'$Handled', @Procedure = N'dbo.Handle';
			EXEC broker.DeclareService N'$Handled', N'$Handled', N'DEFAULT';
			EXEC broker.RetryErrored @Queue = N'$Handled';`)
		f.waitUntilHandled("bad")
	})

	s.runSubtest("a dialog works after the retry of a message that expired before its service existed", func(f *fixture) {
		dialog := f.beginDialog("$Unread", "$Later", "")
		f.run(`EXEC broker.Send ` + dialog + `, @Body = N'$ first', @TimeToLiveSeconds = 1;`)
		f.waitUntilErrored("first", 51101, 1)
		f.run(`EXEC broker.DeclareService N'$Later', N'$Handled', N'DEFAULT';
			DECLARE @Id bigint = (SELECT MessageId FROM broker.ErroredMessages WHERE Body = N'$ first');
			EXEC broker.RetryErrored @Id;
			EXEC broker.Send ` + dialog + `, @Body = N'$ reply';`)
		f.waitUntilHandled("reply")
		f.Equal([]string{"first", "reply"}, f.listHandled())
		f.Equal("answer", f.receiveBody(f.d, "$Unread"))
	})

	s.runSubtest("a former target is forgotten", func(f *fixture) {
		queueID := f.queryCount(`SELECT QueueId FROM broker.Queues WHERE Name = N'$Unread'`)
		f.run(`EXEC broker.DropService N'$Unread'; EXEC broker.DropQueue N'$Unread';
			UPDATE broker._FormerTargets SET ActiveAt = '20000101' WHERE QueueId = @p1;`, queueID)
		testdb.WaitUntil(f.t, "the rows of the dropped queue to be deleted", func() bool {
			f.run(`UPDATE broker._FormerTargets SET CheckedAt = NULL WHERE QueueId = @p1;`, queueID)
			return f.queryCount(`SELECT COUNT(*) FROM broker._QueueLocks WITH (NOLOCK) WHERE QueueId = @p1`, queueID) == 0
		})
	})
}
