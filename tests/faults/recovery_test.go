//go:build unix

package faults_test

import (
	"context"
	"database/sql"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tablebroker/tablebroker/activation"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

// A request can reach the server after its reader has given up on it and ended.
func TestSlotOfAReaderThatHasEndedIsFreed(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	d.Run(`CREATE PROCEDURE dbo.Work AS RETURN;
		GO
		EXEC broker.MakeAsync N'dbo.Work';`)
	d.Activate()
	testdb.WaitFor(d, 1, `SELECT COUNT(*) FROM broker.Activators`)
	d.Run(`DECLARE @Queue int = (SELECT QueueId FROM broker._Queues), @Activator bigint = (SELECT ActivatorId FROM broker.Activators), @Started bit;
		EXEC broker._StartReader @Queue, 7, @Activator, @Started OUTPUT;
		IF @Started = 0 THROW 50000, N'The slot was not free.', 1;
		EXEC dbo.WorkAsync;`)
	d.WaitUntilDrained()
}

func TestStalledNetworkIsNotCountedAsAHandlerTimeout(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	d.Run(`EXEC broker.DeclareQueue N'Q', @HandlerTimeoutSeconds = 5;
		EXEC broker.DeclareService N'S', N'Q', N'DEFAULT';
		EXEC broker.Enqueue N'S', N'good';`)
	server := &database{t: t}
	server.moveTo(d.DSN)
	way := server.route(&disconnectTrigger{})
	remote := d.For(t)
	remote.DSN = way.dsn

	entered, stalled := make(chan context.Context, 1), make(chan struct{})
	first := sync.Once{}
	remote.Activate(func(a *activation.Activator) {
		a.Handle("Q", func(ctx context.Context, _ *sql.Tx, _ activation.Message) error {
			first.Do(func() {
				entered <- ctx
				<-stalled
			})
			return nil
		})
	})
	testdb.WaitUntil(t, "the handler to start", func() bool { return len(entered) > 0 })
	removeToxic := way.addToxic("latency", forever)
	close(stalled)
	<-(<-entered).Done()
	testdb.WaitFor(d, 0, `SELECT COUNT(*) FROM broker.Activators WHERE HeartbeatAt > DATEADD(second, -4, SYSUTCDATETIME())`)
	removeToxic()

	d.WaitUntilDrained()
	assert.Empty(t, testdb.Column[string](d, `SELECT ErrorMessage FROM broker.ErroredMessages`))
}
