package progress_test

import (
	"testing"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

const suspendedCount = `SELECT COUNT(*) FROM broker._PartitionWatermarks AS t WITH (READPAST, READCOMMITTEDLOCK)
	JOIN broker.Queues AS q ON q.QueueId = t.QueueId WHERE q.Name LIKE N'$%' AND t.DueAt > SYSUTCDATETIME()`

func TestReadyMessagesAreNotStranded(t *testing.T) {
	s := newSuite(t)
	s.startActivator()

	s.runSubtest("a send beside an open discard", func(f *fixture) {
		f.run(`EXEC broker.Enqueue N'$Handled', N'$ bad', @OrderingKey = N'k';`)
		f.waitUntilErrored("bad", 50000, 1)
		discard := f.openTransaction(`EXEC broker.DiscardErrored @Queue = N'$Handled';`)
		f.run(`EXEC broker.Enqueue N'$Handled', N'$ good', @OrderingKey = N'k';`)
		f.requireProgress("$Handled")
		f.NotContains(f.listHandled(), "good")
		discard.Run("COMMIT;")
		f.waitUntilHandled("good")
	})

	s.runSubtest("a discard that rolls back keeps the key held", func(f *fixture) {
		f.run(`EXEC broker.Enqueue N'$Handled', N'$ bad', @OrderingKey = N'k';`)
		f.waitUntilErrored("bad", 50000, 1)
		discard := f.openTransaction(`EXEC broker.DiscardErrored @Queue = N'$Handled';`)
		f.run(`EXEC broker.Enqueue N'$Handled', N'$ held', @OrderingKey = N'k';`)
		discard.Run("ROLLBACK;")
		f.waitForCount(1, suspendedCount)
		f.Empty(f.listHandled())
	})

	s.runSubtest("sends that race with discards", func(f *fixture) {
		const keyCount = 30
		f.enqueueMany("$Handled", "$ bad", "CAST(i AS nvarchar(9))", keyCount, 0)
		f.waitUntilErrored("bad", 50000, keyCount)
		ids := testdb.Column[int64](f.d, f.expand(`SELECT MessageId FROM broker.ErroredMessages WHERE QueueName = N'$Handled' ORDER BY CAST(OrderingKey AS int)`))
		for key, id := range ids {
			discarded := make(chan error, 1)
			go func() { discarded <- f.d.Try(`EXEC broker.DiscardErrored @MessageId = @p1;`, id) }()
			f.run(`DECLARE @Key nvarchar(9) = @p1; EXEC broker.Enqueue N'$Handled', N'$ good', @OrderingKey = @Key;`, key)
			f.NoError(<-discarded)
		}
		f.waitForCount(keyCount, `SELECT COUNT(*) FROM dbo.Handled WITH (NOLOCK) WHERE Body = N'$ good'`)
	})

	for name, change := range map[string]string{
		"dropped": `EXEC broker.DropService N'$Other', @Force = 1;`,
		"moved":   `EXEC broker.DeclareService N'$Other', N'$Unread';`,
	} {
		s.runSubtest("a key whose delayed message's service is "+name, func(f *fixture) {
			f.run(`
				EXEC broker.DeclareService N'$Other', N'$Handled', N'DEFAULT';
				EXEC broker.Enqueue N'$Other', N'$ later', @OrderingKey = N'k', @DelaySeconds = 86400;
				EXEC broker.Enqueue N'$Handled', N'$ good', @OrderingKey = N'k';`)
			f.waitForCount(0, `SELECT COUNT(*) FROM broker._PartitionWatermarks AS t WITH (NOLOCK)
				JOIN broker.Queues AS q ON q.QueueId = t.QueueId WHERE q.Name = N'$Handled' AND t.DueAt <= SYSUTCDATETIME()`)
			f.run(change)
			f.waitUntilHandled("good")
		})
	}

	s.runSubtest("a key whose watermark is wrong or missing", func(f *fixture) {
		f.run(`
			BEGIN TRANSACTION;
			EXEC broker.Enqueue N'$Handled', N'$ suspended', @OrderingKey = N'$1';
			EXEC broker.Enqueue N'$Handled', N'$ unannounced', @OrderingKey = N'$2';
			DECLARE @QueueId int = (SELECT QueueId FROM broker.Queues WHERE Name = N'$Handled');
			UPDATE broker._PartitionWatermarks SET DueAt = '99990101' WHERE QueueId = @QueueId AND PartitionKey = N'k$1';
			DELETE broker._PartitionWatermarks WHERE QueueId = @QueueId AND PartitionKey = N'k$2';
			COMMIT;`)
		f.waitUntilHandled("suspended")
		f.waitUntilHandled("unannounced")
	})

	s.runSubtest("retries follow the first attempts", func(f *fixture) {
		f.run(`EXEC broker.DeclareQueue N'$Handled', @RetryCycles = 1000, @RetryDelaySeconds = 0, @MaxBatchSize = 1;
			BEGIN TRANSACTION;
			EXEC broker.Enqueue N'$Handled', N'$ bad';
			EXEC broker.Enqueue N'$Handled', N'$ bad', @OrderingKey = N'k';
			EXEC broker.Enqueue N'$Handled', N'$ good';
			COMMIT;`)
		f.waitUntilHandled("good")
		f.run(`EXEC broker.PauseQueue N'$Handled';`)
		f.Zero(f.queryCount(`SELECT COUNT(*) FROM broker.ErroredMessages WHERE QueueName = N'$Handled'`), "a message used all its attempts before the good one started")
	})
}

// A claim takes a message id each time that it releases partitions, so the ids count its iterations.
const takeMessageID = `DECLARE @Id bigint; EXEC broker._NextMessageId @Id OUTPUT; SELECT @Id;`

// holdKeys makes errored messages that hold the keys 0 to count-1, without the cost of a failed batch for each.
func (f *fixture) holdKeys(service string, count int) {
	f.enqueueMany(service, "$ bad", "CAST(i AS nvarchar(9))", count, 0)
	f.run(`DECLARE @Ids nvarchar(max) = (SELECT STRING_AGG(CAST(MessageId AS nvarchar(max)), N',') FROM broker.Messages WHERE Body = N'$ bad');
		EXEC broker._MoveToErrored @Ids, 50000, N'bad', NULL, NULL, 1;`)
}

func (f *fixture) waitUntilExpired(body string) {
	f.waitForCount(0, `SELECT COUNT(*) FROM broker._Messages WITH (NOLOCK) WHERE Body = N'$ `+body+`' AND ExpiresAt > SYSUTCDATETIME()`)
}

func TestUnreadyMessagesCostNoIterations(t *testing.T) {
	const count = 600
	s := newSuite(t)
	backlogs := []struct {
		name string
		fill func(f *fixture, service string)
	}{
		{"delayed messages", func(f *fixture, service string) {
			f.run(`BEGIN TRANSACTION;
				DECLARE @i int = 0;
				WHILE @i < 200 BEGIN EXEC broker.Enqueue N'` + service + `', N'$ later', @DelaySeconds = 86400; SET @i += 1; END;
				COMMIT;`)
			f.Equal(200, f.queryCount(suspendedCount), "a delayed send must not enter the dispatch order")
		}},
		{"held keys", func(f *fixture, service string) {
			f.holdKeys(service, count)
			f.enqueueMany(service, "$ held", "CAST(i AS nvarchar(9))", count, 0)
		}},
		{"expired messages", func(f *fixture, service string) {
			f.enqueueMany(service, "$ expired", "CASE WHEN i % 2 = 0 THEN CAST(i AS nvarchar(9)) END", count, 1)
			f.waitUntilExpired("expired")
		}},
	}
	for _, backlog := range backlogs {
		s.runSubtest("a receive behind "+backlog.name, func(f *fixture) {
			backlog.fill(f, "$Unread")
			f.run(`EXEC broker.Enqueue N'$Unread', N'$ ready', @OrderingKey = N'k';`)
			const changedCount = `SELECT (` + suspendedCount + `) + (SELECT COUNT(*) FROM broker.ErroredMessages WHERE QueueName = N'$Unread')`
			before := f.queryCount(changedCount)
			f.Equal("ready", f.receiveBody(f.d, "$Unread"))
			f.LessOrEqual(f.queryCount(changedCount)-before, 8, "rows that the receive locked and changed")
		})
		s.runSubtest("a claim behind "+backlog.name, func(f *fixture) {
			backlog.fill(f, "$Handled")
			f.run(`EXEC broker.Enqueue N'$Handled', N'$ ready', @OrderingKey = N'k';`)
			before := f.queryCount(takeMessageID)
			stop := f.d.Activate()
			f.waitUntilHandled("ready")
			stop()
			f.Less(f.queryCount(takeMessageID)-before, 50, "iterations of the claim")
		})
	}
}
