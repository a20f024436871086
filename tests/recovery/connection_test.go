package recovery_test

import (
	"context"
	"database/sql"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tablebroker/tablebroker/activation"
	"github.com/tablebroker/tablebroker/internal/dbinfo"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

const (
	blockIfSlow = `IF @Body = N'slow' ` + passBarrier
	throwIfSlow = blockIfSlow + `IF @Body = N'slow' THROW 50007, N'The call failed.', 1;`
)

func TestConnectionFaultsWithLeastPrivilege(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	runQueueTests(t, d, restrictActivator(t, d), queueTests{
		"a batch whose reply is lost commits once":          newSilentConnectionTest("BROKER", blockIfSlow, nil),
		"a call whose reply is lost has an unknown outcome": newSilentConnectionTest("OWN", blockIfSlow, []string{"slow 51109 1"}),
		"a failed call's session lock is passed":            newSilentConnectionTest("OWN", throwIfSlow, []string{"slow 51109 1"}),
		"a long batch is not cut":                           newLongCallTest("BROKER"),
		"a long call is not cut":                            newLongCallTest("OWN"),
		"a frozen activator's failed call is taken over":    testFrozenActivatorWithFailedCall,
		"a freeze at the commit holds no lock":              testFreezeAtCommit,
		"a freeze in a Go handler stops no other reader":    testFreezeInHandlerWithTwoReaders,
		"a read-only former primary is left":                testReadOnlyPrimary,
	})
}

func TestConnectionFaultsWithPermissionToKill(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	runQueueTests(t, d, d.DSN, queueTests{
		"a failed call's open transaction is rolled back": testSilentCallWithOpenTransaction,
		"a long call is not cut":                          newLongCallTest("OWN"),
		"a lone activator replaces its connections":       testLoneActivatorWithSilentConnections,
		"a Go handler's silent connection is replaced":    testSilentGoHandler,
		"a frozen Go handler loses the only slot":         testFreezeInHandlerWithOneReader,
	})
}

// silenceDuringCall makes the activator's connections silent while the procedure handles "slow", and then sends "next".
func (q testQueue) silenceDuringCall() {
	barrier := q.closeBarrier()
	q.send("slow")
	proxy := q.startProxiedActivator(nil)
	barrier.waitForHandler()
	proxy.silenceConnections()
	barrier.open()
	q.send("next")
}

func testLoneActivatorWithSilentConnections(t *testing.T, q testQueue) {
	q.declareProcedure("BROKER", blockIfSlow)
	q.silenceDuringCall()
	q.waitUntilHandled("next")
	assert.Equal(t, []string{"next", "slow"}, q.getHandled())
}

func newSilentConnectionTest(transactionMode, statements string, expectedErrored []string) func(*testing.T, testQueue) {
	return func(t *testing.T, q testQueue) {
		q.declareProcedure(transactionMode, statements)
		q.silenceDuringCall()
		// A login that cannot see other sessions finds the monitor's silent connection only by its timeout. A second activator saves that wait.
		q.startActivator(nil)
		q.waitUntilHandled("next")
		assert.Equal(t, []string{"next", "slow"}, q.getHandled())
		assert.Equal(t, expectedErrored, q.getErrored())
	}
}

func testSilentCallWithOpenTransaction(t *testing.T, q testQueue) {
	q.declareProcedure("OWN", `BEGIN TRANSACTION; `+passBarrier+` IF @Body = N'slow' THROW 50007, N'The call failed.', 1; COMMIT;`)
	q.silenceDuringCall()
	q.waitUntilHandled("next")
	q.waitUntilEmpty()
	assert.Equal(t, []string{"slow 51109 1"}, q.getErrored())
	assert.Equal(t, 2, testdb.Value[int](q, q.expand(`SELECT PassCount FROM $.Barrier`)), "the test and the second call")
}

func newLongCallTest(transactionMode string) func(*testing.T, testQueue) {
	return func(t *testing.T, q testQueue) {
		// A sequence is not rolled back, so it counts the calls that were cut too.
		q.runScript(`CREATE SEQUENCE $.CallNumbers AS int START WITH 1 CACHE 1; GRANT UPDATE ON $.CallNumbers TO public;`)
		const nextCallNumber = `DECLARE @CallNumber int; SET @CallNumber = NEXT VALUE FOR $.CallNumbers;`
		q.declareProcedure(transactionMode, nextCallNumber+blockIfSlow)
		barrier := q.closeBarrier()
		q.send("slow")
		q.startActivator(nil)
		barrier.waitForHandler()
		time.Sleep(3 * lease)
		barrier.open()
		q.waitUntilEmpty()
		assert.Equal(t, []string{"slow"}, q.getHandled())
		assert.Equal(t, 2, testdb.Value[int](q, q.expand(nextCallNumber+`SELECT @CallNumber;`)))
		assert.Empty(t, q.getErrored())
	}
}

func testFrozenActivatorWithFailedCall(t *testing.T, q testQueue) {
	q.declareProcedure("OWN", throwIfSlow)
	barrier := q.closeBarrier()
	q.send("slow", "next")
	proxy := q.startProxiedActivator(nil)
	barrier.waitForHandler()
	proxy.freeze()
	barrier.open()
	q.startActivator(nil)
	q.waitUntilHandled("next")
	assert.Equal(t, []string{"slow 51109 1"}, q.getErrored())
}

func testFreezeAtCommit(t *testing.T, q testQueue) {
	proxy := q.startProxiedActivator(q.recordBody)
	proxy.freezeAfter.Store(new("@ElapsedMs")) // A parameter of the request that ends a batch.
	q.send("first")
	testdb.WaitUntil(t, "the proxy is frozen", proxy.isFrozen)
	q.send("next")
	q.startActivator(q.recordBody)
	q.waitUntilHandled("next")
	proxy.thaw()
	q.waitUntilEmpty()
	assert.Equal(t, []string{"first", "next"}, q.getHandled())
}

// injectInHandler starts a proxied activator whose handler calls inject in its first call, after its write.
func (q testQueue) injectInHandler(inject func(*proxy)) *proxy {
	var p *proxy
	var once sync.Once
	started, injected := make(chan struct{}), make(chan struct{})
	p = q.startProxiedActivator(func(ctx context.Context, tx *sql.Tx, message activation.Message) error {
		err := q.recordBody(ctx, tx, message)
		once.Do(func() {
			<-started
			inject(p)
			close(injected)
		})
		return err
	})
	close(started)
	q.send("first")
	<-injected
	q.send("next")
	return p
}

func testFreezeInHandlerWithTwoReaders(t *testing.T, q testQueue) {
	q.runScript(`EXEC broker.DeclareQueue N'$', @MaxQueueReaders = 2;`)
	proxy := q.injectInHandler((*proxy).freeze)
	q.startActivator(q.recordBody)
	q.waitUntilHandled("next")
	testdb.WaitFor(q, 1, `SELECT COUNT(*) FROM broker._AbandonedReaderFindings WHERE Subject = @p1`, q.name)
	q.send("third")
	q.waitUntilHandled("third")
	proxy.thaw()
	q.waitUntilEmpty()
	assert.Equal(t, []string{"first", "next", "third"}, q.getHandled())
}

func testFreezeInHandlerWithOneReader(t *testing.T, q testQueue) {
	proxy := q.injectInHandler((*proxy).freeze)
	q.startActivator(q.recordBody)
	q.waitUntilHandled("next")
	proxy.thaw()
	q.waitUntilEmpty()
	assert.Equal(t, []string{"first", "next"}, q.getHandled())
	assert.Empty(t, q.getErrored())
}

func testSilentGoHandler(t *testing.T, q testQueue) {
	q.injectInHandler((*proxy).silenceConnections)
	q.waitUntilHandled("next")
	assert.Equal(t, []string{"first", "next"}, q.getHandled())
	assert.Empty(t, q.getErrored())
}

func testReadOnlyPrimary(t *testing.T, q testQueue) {
	q.declareProcedure("BROKER", "")
	proxy := q.startProxiedActivator(nil)
	q.send("before")
	q.waitUntilEmpty()
	errorNumber, message := uint32(3906), `Failed to update database "Shop" because the database is read-only.`
	if testdb.Engine(t) == dbinfo.Babelfish {
		errorNumber, message = 33557097, "cannot execute UPDATE in a read-only transaction"
	}
	oldConnections := proxy.refuseWrites(errorNumber, message)
	q.send("after")
	q.waitUntilHandled("after")
	assert.Empty(t, q.getErrored())
	testdb.WaitUntil(t, "the connections to the former primary are closed", func() bool {
		return !slices.ContainsFunc(oldConnections, func(c *proxiedConnection) bool { return !c.isClosed.Load() })
	})
}
