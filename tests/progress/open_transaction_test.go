package progress_test

import (
	"testing"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

func TestOpenTransactionsDelayOnlyTheirDialog(t *testing.T) {
	s := newSuite(t)
	s.startActivator()

	s.runSubtest("an end of a dialog with unread messages", func(f *fixture) {
		f.run(`EXEC broker.PauseQueue N'$Handled'; EXEC broker.Send ` + f.beginDialog("$Unread", "$Handled", "") + `, @Body = N'$ unread';`)
		end := f.openTransaction(`DECLARE @Target uniqueidentifier = (SELECT ConversationHandle FROM broker.Messages WHERE Body = N'$ unread');
			EXEC broker.EndConversation @Target;`)
		f.run(`EXEC broker.ResumeQueue N'$Handled';`)
		f.requireProgress("$Handled")
		end.Run("ROLLBACK;")
		f.waitUntilHandled("unread")
	})

	s.runSubtest("an end of the far side, before the handler's reply", func(f *fixture) {
		dialog := f.beginDialog("$Unread", "$Handled", "")
		f.run(`EXEC broker.PauseQueue N'$Handled'; EXEC broker.Send ` + dialog + `, @Body = N'$ reply';`)
		end := f.openTransaction(`EXEC broker.EndConversation ` + dialog + `;`)
		f.run(`EXEC broker.ResumeQueue N'$Handled';`)
		f.requireProgress("$Handled")
		f.waitUntilBlockerIsListed(end, "$Handled", "DIALOG")
		end.Run("ROLLBACK;")
		f.waitUntilHandled("reply")
	})

	s.runSubtest("a send while the lifetime runs out", func(f *fixture) {
		dialog := f.beginDialog("$Unread", "$Handled", ", @LifetimeSeconds = 3600")
		f.run(`EXEC broker.Send ` + dialog + `, @Body = N'$ first';`)
		f.waitUntilHandled("first")
		send := f.openTransaction(`EXEC broker.Send ` + dialog + `, @Body = N'$ open';`)
		f.run(`UPDATE broker._Timers SET DueAt = '20000101' WHERE Handle = (SELECT FarHandle FROM broker._Endpoints WITH (NOLOCK) WHERE Handle = ` + dialog + `);`)
		f.waitForCount(1, `SELECT COUNT(*) FROM broker.ErroredMessages WHERE QueueName = N'$Handled' AND ErrorNumber = -8489`)
		f.requireProgress("$Handled")
		send.Run("COMMIT;")
		f.waitUntilErrored("open", 51107, 1)
	})

	for _, mode := range []string{"BROKER", "OWN"} {
		s.runSubtest("a send while a handler in the "+mode+" mode ends the dialog", func(f *fixture) {
			dialog := f.beginDialog("$Unread", "$Handled", "")
			f.run(`EXEC broker.DeclareQueue N'$Handled', @TransactionMode = N'` + mode + `'; EXEC broker.PauseQueue N'$Handled';
				EXEC broker.Send ` + dialog + `, @Body = N'$ end'; EXEC broker.Send ` + dialog + `, @Body = N'$ unread';`)
			send := f.openTransaction(`EXEC broker.Send ` + dialog + `, @Body = N'$ open';`)
			f.run(`EXEC broker.ResumeQueue N'$Handled';`)
			f.waitUntilHandled("end")
			f.requireProgress("$Handled")
			f.waitUntilBlockerIsListed(send, "$Unread", "DIALOG")
			f.d.Fails(51006, f.expand(`DECLARE @Target uniqueidentifier = (SELECT ConversationHandle FROM broker.ErroredMessages WHERE Body = N'$ unread');
				EXEC broker.Send @Target, @Body = N'after the end';`))

			send.Run("COMMIT;")
			f.d.Fails(51008, `EXEC broker.Send `+dialog+`, @Body = N'after the end';`)
			f.waitUntilErrored("open", 51107, 1)
			f.waitForCount(1, `SELECT COUNT(*) FROM broker.Messages WHERE QueueName = N'$Unread' AND MessageType LIKE N'%/EndDialog'`)
			f.ElementsMatch([]string{"end", "unordered", "keyed"}, f.listHandled())
		})
	}

	s.runSubtest("an end while the message runs in the OWN mode", func(f *fixture) {
		dialog := f.beginDialog("$Unread", "$Handled", "")
		f.run(`
			CREATE TABLE dbo.$Gate (Id int); INSERT dbo.$Gate VALUES (1);
			GO
			CREATE PROCEDURE dbo.$Wait @Body nvarchar(max) AS BEGIN UPDATE dbo.$Gate SET Id = 1; INSERT dbo.Handled (Body) VALUES (@Body); END;
			GO
			EXEC broker.DeclareQueue N'$Handled', @Procedure = N'dbo.$Wait', @TransactionMode = N'OWN';`)
		gate := f.openTransaction(`UPDATE dbo.$Gate SET Id = 1;`)
		f.run(`EXEC broker.Send ` + dialog + `, @Body = N'$ running'; EXEC broker.Send ` + dialog + `, @Body = N'$ unread';`)
		f.waitUntilBlockerIsListed(gate, "$Handled", "HANDLER")
		f.run(`DECLARE @Target uniqueidentifier = (SELECT ConversationHandle FROM broker.Messages WHERE Body = N'$ running');
			UPDATE broker._Messages SET ExpiresAt = '20000101' WHERE ExpiresAt IS NULL AND Body = N'$ running';
			EXEC broker.EndConversation @Target;
			EXEC broker.Enqueue N'$Unread', N'$ expires', @TimeToLiveSeconds = 1;`)
		f.waitUntilErrored("expires", 51101, 1)
		gate.Run("COMMIT;")
		f.waitUntilErrored("unread", 51107, 1)
		f.Equal([]string{"running"}, f.listHandled())
		f.Zero(f.queryCount(`SELECT COUNT(*) FROM broker.ErroredMessages WHERE Body = N'$ running'`))
	})
}

func TestOpenTransactionsDelayOnlyTheirKeyOrQueue(t *testing.T) {
	s := newSuite(t)
	s.startActivator()

	s.runSubtest("a retry", func(f *fixture) {
		f.run(`EXEC broker.Enqueue N'$Handled', N'$ bad', @OrderingKey = N'k'; EXEC broker.Enqueue N'$Handled', N'$ other bad';`)
		f.waitUntilErrored("bad", 50000, 1)
		f.waitUntilErrored("other bad", 50000, 1)
		f.run(`INSERT dbo.Repaired VALUES (N'$ bad');`)
		retry := f.openTransaction(`DECLARE @Id bigint = (SELECT MessageId FROM broker.ErroredMessages WHERE Body = N'$ bad'); EXEC broker.RetryErrored @Id;`)
		f.run(`EXEC broker.Enqueue N'$Handled', N'$ same key', @OrderingKey = N'k';
			DECLARE @Id bigint = (SELECT MessageId FROM broker.ErroredMessages WHERE Body = N'$ other bad'); EXEC broker.DiscardErrored @Id;`)
		f.requireProgress("$Handled")
		if testdb.Has(f.t, testdb.TableHints) {
			f.waitUntilBlockerIsListed(retry, "$Handled", "RETRY_OR_DISCARD")
		}
		retry.Run("COMMIT;")
		f.waitUntilHandled("same key")
		f.Equal([]string{"bad", "same key"}, f.listHandled()[2:])
	})

	for name, script := range map[string]string{
		"a pause and a resume": `EXEC broker.PauseQueue N'$Handled'; EXEC broker.ResumeQueue N'$Handled'; EXEC broker.PauseQueue N'$Unread';`,
		"a declaration":        `EXEC broker.DeclareQueue N'$Handled', @MaxQueueReaders = 2; EXEC broker.DeclareQueue N'$Unread', @HistoryDays = 1;`,
		"a move":               `EXEC broker.DeclareService N'$Handled', N'$Unread';`,
		"a drop":               `EXEC broker.DropService N'$Handled', @Force = 1; EXEC broker.DropQueue N'$Handled', @Force = 1;`,
	} {
		s.runSubtest(name, func(f *fixture) {
			f.run(`
				EXEC broker.DeclareQueue N'$Other', @Procedure = N'dbo.Handle';
				EXEC broker.DeclareService N'$Other', N'$Other', N'DEFAULT';
				EXEC broker.DeclareQueue N'$Idle';
				EXEC broker.DeclareService N'$Idle', N'$Idle', N'DEFAULT';
				EXEC broker.BeginConversationTimer ` + f.beginDialog("$Unread", "$Handled", "") + `, 2;
				EXEC broker.Enqueue N'$Handled', N'$ waits', @DelaySeconds = 1;
				EXEC broker.Enqueue N'$Unread', N'$ expires first', @TimeToLiveSeconds = 1;`)
			open := f.openTransaction(script)
			f.run(`EXEC broker.Enqueue N'$Idle', N'$ expires', @TimeToLiveSeconds = 1;
				EXEC broker.BeginConversationTimer ` + f.beginDialog("$Idle", "$Other", "") + `, 2;`)
			f.waitUntilErrored("expires", 51101, 1)
			f.waitForCount(1, `SELECT COUNT(*) FROM broker.Messages WHERE QueueName = N'$Idle' AND MessageType LIKE N'%/DialogTimer'`)
			f.requireProgress("$Other")
			open.Run("ROLLBACK;")
			f.waitUntilHandled("waits")
			f.waitUntilErrored("expires first", 51101, 1)
		})
	}

	s.runSubtest("a declaration is named by the view and by Diagnose", func(f *fixture) {
		f.run(`EXEC broker.Enqueue N'$Unread', N'$ waits'; UPDATE broker._Messages SET SentAt = '20000101' WHERE Body = N'$ waits';`)
		open := f.openTransaction(`EXEC broker.DeclareQueue N'$Unread', @HistoryDays = 1;`)
		f.waitUntilBlockerIsListed(open, "$Unread", "DECLARATION")
		f.waitForCount(1, `SELECT SIGN(COUNT(*)) FROM broker._BlockerFindings WHERE Finding = 'BLOCKED' AND Subject = N'$Unread'`)
		open.Run("COMMIT;")
		f.Zero(f.queryCount(`SELECT COUNT(*) FROM broker.Blockers WHERE QueueName = N'$Unread'`))
	})

	s.runSubtest("a receive of a key with expired messages", func(f *fixture) {
		f.run(`EXEC broker.DeclareQueue N'$Idle'; EXEC broker.DeclareService N'$Idle', N'$Idle', N'DEFAULT';
			EXEC broker.Enqueue N'$Unread', N'$ first', @OrderingKey = N'k';`)
		receive := f.openTransaction(`EXEC broker.ReceiveOne N'$Unread';`)
		f.enqueueMany("$Unread", "$ behind", "N'k'", 1001, 1)
		f.run(`EXEC broker.Enqueue N'$Idle', N'$ expires', @TimeToLiveSeconds = 1;`)
		f.waitUntilErrored("expires", 51101, 1)
		f.waitUntilErrored("behind", 51101, 1001)
		receive.Run("ROLLBACK;")
		f.Equal("first", f.receiveBody(f.d, "$Unread"))
	})
}
