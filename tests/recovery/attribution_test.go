package recovery_test

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	mssql "github.com/microsoft/go-mssqldb"
	"github.com/stretchr/testify/assert"

	"github.com/tablebroker/tablebroker/activation"
	"github.com/tablebroker/tablebroker/internal/dbinfo"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

func TestFailureAttribution(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	tests := queueTests{
		"a handler's own text about a deadlock is its error": testOwnDeadlockText,
		"a deadlock that THROW raises again is not counted":  newDeadlockTest(`THROW;`),
		"nor one that RAISERROR raises with its severity":    newDeadlockTest(`RAISERROR (N'%s', @Severity, 1, @Message);`),
		"nor a deadlock on a conversation group":             testGroupLockDeadlock,
		"nor a shortage on the server":                       testResourceShortage,
	}
	if testdb.Has(t, testdb.DocumentedSemantics) {
		tests["nor one that keeps only the server's text"] = newDeadlockTest(`RAISERROR (N'Handle failed: %s', 16, 1, @Message);`)
	}
	runQueueTests(t, d, d.DSN, tests)
}

func testOwnDeadlockText(t *testing.T, q testQueue) {
	q.declareProcedure("BROKER", `THROW 50007, @Body, 1;`)
	texts := []string{"deadlock detected", "Transaction (Process ID 0) was deadlocked on lock resources", "cannot execute UPDATE in a read-only transaction"}
	q.send(texts...)
	q.startActivator(nil)
	q.waitUntilEmpty()
	assert.Equal(t, []string{texts[0] + " 50007 1", texts[1] + " 50007 1", texts[2] + " 50007 1"}, q.getErrored())
}

// provokeDeadlock has the queue's procedure lose a deadlock over two locks, and checks that its message is handled afterwards.
// The procedure takes firstLock, and then waits at the barrier and for secondLock, so that it is the one to close the cycle.
func (q testQueue) provokeDeadlock(firstLock, secondLock string) {
	barrier, rival := q.closeBarrier(), q.Session()
	if testdb.Has(q.t, testdb.DocumentedSemantics) {
		rival.Run(`SET DEADLOCK_PRIORITY HIGH;`)
	}
	rival.Run(q.expand(`BEGIN TRANSACTION; ` + secondLock))
	rivalID := testdb.Value[int](rival, `SELECT @@SPID`)
	q.send("victim")
	q.startActivator(nil)
	barrier.waitForHandler()
	rivalResult := make(chan error)
	go func() { rivalResult <- rival.Try(q.expand(firstLock + ` COMMIT;`)) }()
	q.WaitUntilBlocked(rivalID)
	waitForDeadlockCheck(q.t)
	barrier.open()
	assert.NoError(q.t, <-rivalResult)
	q.waitUntilEmpty()
	assert.Empty(q.t, q.getErrored())
	assert.Equal(q.t, []string{"victim"}, q.getHandled())
}

// waitForDeadlockCheck lets PostgreSQL's only check of a waiting session pass, so that the session which waits next is the victim.
func waitForDeadlockCheck(t *testing.T) {
	if testdb.Engine(t) == dbinfo.Babelfish {
		time.Sleep(1500 * time.Millisecond)
	}
}

const (
	createRows    = `CREATE TABLE $.FirstRow (Number int); CREATE TABLE $.SecondRow (Number int); INSERT INTO $.FirstRow VALUES (0); INSERT INTO $.SecondRow VALUES (0);`
	lockFirstRow  = `UPDATE $.FirstRow SET Number = Number + 1;`
	lockSecondRow = `UPDATE $.SecondRow SET Number = Number + 1;`
)

func newDeadlockTest(raiseAgain string) func(*testing.T, testQueue) {
	return func(_ *testing.T, q testQueue) {
		q.runScript(createRows)
		q.declareProcedure("BROKER", `BEGIN TRY `+lockFirstRow+passBarrier+lockSecondRow+` END TRY
			BEGIN CATCH
				DECLARE @Message nvarchar(2000) = ERROR_MESSAGE(), @Severity int = ERROR_SEVERITY();
				IF @@TRANCOUNT > 0 ROLLBACK;
				`+raiseAgain+`
			END CATCH;`)
		q.provokeDeadlock(lockFirstRow, lockSecondRow)
	}
}

func testGroupLockDeadlock(_ *testing.T, q testQueue) {
	const lockGroup = `DECLARE @Handle uniqueidentifier = (SELECT Handle FROM $.Dialog); EXEC broker.BeginConversationTimer @Handle, 3600;`
	q.runScript(createRows + `CREATE TABLE $.Dialog (Handle uniqueidentifier);
		DECLARE @Handle uniqueidentifier;
		EXEC broker.BeginDialog N'$', N'$', N'DEFAULT', @Handle OUTPUT;
		INSERT INTO $.Dialog VALUES (@Handle);`)
	q.declareProcedure("BROKER", lockFirstRow+passBarrier+lockGroup)
	q.provokeDeadlock(lockFirstRow, lockGroup)
}

// No test can exhaust the server, so a Go handler returns the driver's error for that.
func testResourceShortage(t *testing.T, q testQueue) {
	errorNumbers := []int32{701, 1105, 3958, 8645, 9002}
	var hasFailed [5]atomic.Bool
	for i := range errorNumbers {
		q.send(strconv.Itoa(i))
	}
	q.runScript(`EXEC broker.DeclareQueue N'$', @MaxBatchSize = 1;`)
	q.startActivator(func(ctx context.Context, tx *sql.Tx, message activation.Message) error {
		if i, _ := strconv.Atoi(message.Body); !hasFailed[i].Swap(true) {
			return fmt.Errorf("record the order: %w", mssql.Error{Number: errorNumbers[i], Class: 17})
		}
		assert.Equal(t, 1, message.Attempt)
		return q.recordBody(ctx, tx, message)
	})
	q.waitUntilEmpty()
	assert.Empty(t, q.getErrored())
	assert.Len(t, q.getHandled(), len(errorNumbers))
}
