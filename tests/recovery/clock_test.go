package recovery_test

import (
	"testing"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"

	"github.com/tablebroker/tablebroker/activation"
	"github.com/tablebroker/tablebroker/internal/schedule"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

// Each test moves stored times 30 days ahead, to the values that they have if the server's clock was fast and is then set back.
func TestClockIsSetBack(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	runQueueTests(t, d, d.DSN, queueTests{
		"a dead activator loses its slot":          testDeadActivatorAfterClockStep,
		"a schedule ticks again":                   testScheduleAfterClockStep,
		"a held queue is tried again":              testHeldQueueAfterClockStep,
		"delays, retries and timers are shortened": testDelaysAfterClockStep,
	})
}

const queueID = `(SELECT QueueId FROM broker.Queues WHERE Name = N'$')`

func testDeadActivatorAfterClockStep(t *testing.T, q testQueue) {
	q.declareProcedure("BROKER", "")
	q.send("next")
	q.runScript(`DECLARE @QueueId int = ` + queueID + `, @FutureAt datetime2 = DATEADD(day, 30, SYSUTCDATETIME());
		BEGIN TRANSACTION;
		INSERT INTO broker._Activators (ActivatorId, Name, ServesAllQueues, IsDraining, StartedAt, HeartbeatAt, LeaseExpiresAt)
		VALUES (1, N'dead', 0, 0, @FutureAt, @FutureAt, DATEADD(second, 2, @FutureAt));
		INSERT INTO broker._Readers (QueueId, ReaderId, ActivatorId, FencingToken) VALUES (@QueueId, 1, 1, 0);
		IF (SELECT IsAlive FROM broker.Activators WHERE ActivatorId = 1) = 1 THROW 50000, N'The dead activator is shown as alive.', 1;
		COMMIT;`)
	q.startActivator(nil)
	q.waitUntilHandled("next")
	assert.Empty(t, q.getErrored())
}

func testScheduleAfterClockStep(t *testing.T, q testQueue) {
	q.runScript(`CREATE PROCEDURE $.Tick AS INSERT INTO $.Handled VALUES (N'tick');
		GO
		EXEC broker.DeclareSchedule @Name = N'$', @Procedure = N'$.Tick', @Cron = N'* * * * * *';`)
	q.ActivateWith(activation.Config{Queues: []string{"schedule:" + q.name}, Lease: lease},
		func(a *activation.Activator) { a.AddPeriodicTask(schedule.NewTask(zerolog.Nop())) })
	testdb.WaitFor(q, 1, q.expand(`SELECT SIGN(COUNT(*)) FROM $.Handled`))

	q.runScript(`UPDATE broker._Schedules SET EvaluatedThrough = DATEADD(day, 30, EvaluatedThrough), NextTickAt = DATEADD(day, 30, NextTickAt),
		Revision = Revision + 1 WHERE Name = N'$';`)
	expectedCount := len(q.getHandled()) + 3
	testdb.WaitUntil(t, "the schedule ticks again", func() bool { return len(q.getHandled()) >= expectedCount })
}

func testHeldQueueAfterClockStep(_ *testing.T, q testQueue) {
	q.declareProcedure("BROKER", "")
	q.startActivator(nil)
	q.send("before")
	q.waitUntilEmpty()
	q.runScript(`DECLARE @QueueId int = ` + queueID + `;
		BEGIN TRANSACTION;
		EXEC broker._HoldQueue @QueueId, 'DESTINATION_OUTAGE', N'The destination is down.';
		UPDATE broker._QueueStates SET FaultRetryAt = DATEADD(day, 30, FaultRetryAt), FaultRecordedAt = DATEADD(day, 30, FaultRecordedAt) WHERE QueueId = @QueueId;
		COMMIT;`)
	q.send("after")
	q.waitUntilHandled("after")
}

func testDelaysAfterClockStep(t *testing.T, q testQueue) {
	q.declareProcedure("BROKER", `IF @Body = N'retried' AND (SELECT PassCount FROM $.Barrier) = 0 THROW 50007, N'The call failed.', 1;`)
	q.runScript(`EXEC broker.DeclareQueue N'$', @RetryCycles = 1, @RetryDelaySeconds = 3600;
		EXEC broker.Enqueue N'$', N'before the step', @DelaySeconds = 7200;
		EXEC broker.Enqueue N'$', N'one hour', @DelaySeconds = 3600;
		EXEC broker.Enqueue N'$', N'delayed', @DelaySeconds = 3600, @OrderingKey = N'k';
		EXEC broker.Enqueue N'$', N'retried';
		EXEC broker.DeclareQueue N'$ timers'; EXEC broker.DeclareService N'$ timers', N'$ timers', N'DEFAULT';
		DECLARE @Handle uniqueidentifier;
		EXEC broker.BeginDialog N'$ timers', N'$ timers', N'DEFAULT', @Handle OUTPUT;
		EXEC broker.BeginConversationTimer @Handle, 3600;`)
	stop := q.ActivateWith(activation.Config{Queues: []string{q.name}})
	testdb.WaitFor(q, 1, `SELECT COUNT(*) FROM broker.Messages WHERE QueueName = @p1 AND Attempts = 1`, q.name)
	stop()

	// All but "one hour" also become waits of one second.
	q.runScript(passBarrier + `BEGIN TRANSACTION;
		UPDATE broker._Messages SET DueAt = DATEADD(day, 30, DueAt) WHERE QueueId = ` + queueID + ` AND Body <> N'before the step';
		UPDATE broker._Messages SET SentAt = DATEADD(day, 30, SentAt) WHERE Body = N'one hour';
		UPDATE broker._Messages SET SentAt = DATEADD(second, -1, DueAt) WHERE Body = N'delayed';
		UPDATE broker._Messages SET DelayedAt = DATEADD(second, 3599, DATEADD(day, 30, DelayedAt)) WHERE Body = N'retried';
		UPDATE broker._Timers SET DueAt = DATEADD(day, 30, DueAt), StartedAt = DATEADD(second, 3599, DATEADD(day, 30, StartedAt));
		COMMIT;`)
	q.startActivator(nil)
	q.waitUntilHandled("delayed")
	q.waitUntilHandled("retried")
	testdb.WaitFor(q, 1, `SELECT COUNT(*) FROM broker.Messages WHERE QueueName = @p1`, q.name+" timers")
	assert.Equal(t, []string{"before the step 2", "one hour 1"}, testdb.Column[string](q,
		`SELECT CONCAT(Body, N' ', (DATEDIFF(minute, SYSUTCDATETIME(), DueAt) + 30) / 60) FROM broker.Messages WHERE QueueName = @p1 ORDER BY Body`, q.name))
}
