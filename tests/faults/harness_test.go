//go:build unix

package faults_test

import (
	"context"
	"database/sql"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/jmoiron/sqlx/reflectx"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/migration"
	"github.com/tablebroker/tablebroker/internal/session"
	"github.com/tablebroker/tablebroker/internal/sqlerror"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

// harness is a database with the workload's queues, its activators, and the network between them.
type harness struct {
	t                 *testing.T
	random            *rand.Rand
	database          *database
	activators        []*activator
	disconnectTrigger *disconnectTrigger
	sender            *sender
	observer          *session.Link
	holder            *session.Link // For sends that stay open.
	// outages are the times at which no activator could reach the database.
	outages []interval
}

func newHarness(t *testing.T) *harness {
	r := &harness{t: t, random: rand.New(rand.NewPCG(*seed, 0)), database: newDatabase(t), disconnectTrigger: &disconnectTrigger{}}
	pool, err := session.NewPool(r.database.route(&disconnectTrigger{}).dsn)
	require.NoError(t, err)
	r.observer, r.holder, r.sender = pool.OwnLink(), pool.OwnLink(), &sender{link: pool.OwnLink()}
	t.Cleanup(func() {
		r.observer.Release()
		r.holder.Release()
		r.sender.close()
	})
	r.runScript(getWorkloadScript(t))
	require.Empty(t, rows[string](r, `SELECT q.Name FROM broker._HandlerAnalyses AS a JOIN broker._Queues AS q ON q.QueueId = a.QueueId WHERE a.ChangesSession = 1`),
		"these queues would run one message to a batch")
	r.sender.clock = r.measureClock()
	return r
}

// databaseClock is the server's clock minus this process's. It errs early, by at most one round trip.
type databaseClock time.Duration

func (c databaseClock) getTime() time.Time { return time.Now().Round(0).Add(time.Duration(c)) }

func (r *harness) measureClock() databaseClock {
	offsets := make([]time.Duration, 10)
	for i := range offsets {
		offsets[i] = time.Until(rows[time.Time](r, `SELECT CAST(SYSUTCDATETIME() AS datetime2)`)[0])
	}
	return databaseClock(slices.Max(offsets))
}

// runRound injects one fault into a flow of messages, with a key held throughout, and then requires every queue to work again.
// It reports whether messages were waiting when the fault began.
func (r *harness) runRound(f fault, messageCount int) (underLoad bool) {
	held := r.send(sendBatch{queue: retrying, count: 5, firstKey: heldKey, keys: 1, fault: failUntilReleased})
	first := r.sender.getNextSerial()
	sent := make(chan error, 1)
	go func() { sent <- r.sender.sendMix(r.t.Context(), max(messageCount, 1)) }()
	r.waitUntil("work to start before: "+f.name, func() bool { return r.countHandledFrom(first) > 0 })
	underLoad = r.sender.getNextSerial()-first > r.countHandledFrom(first)
	f.inject(r)
	require.NoError(r.t, <-sent)
	r.requireProgress("after: " + f.name)
	r.releaseKey(held)
	return underLoad
}

// releaseKey retries a sendBatch's failUntilReleased message, once that is errored.
func (r *harness) releaseKey(held sendBatch) {
	r.waitForFaultOutcome(held)
	require.NoError(r.t, runWithRetry(r.t.Context(), r.observer, func(ctx context.Context, s *session.Session) error {
		_, err := s.ExecContext(ctx, "dbo.ReleaseKey", sql.Named("Serial", held.getFaultSerial()))
		return err
	}))
	r.sender.update(held, func(p *sendBatch) { p.releasedAt = r.sender.clock.getTime() })
}

// recordOutage runs a fault during which no activator can work.
func (r *harness) recordOutage(inject func()) {
	began := r.sender.clock.getTime()
	inject()
	// The outage lasts until the server has answered a new connection, which each activator needs too.
	r.observer.Drop()
	r.count(`SELECT COUNT(*) FROM broker.QueueStatus`)
	r.outages = append(r.outages, interval{began, r.sender.clock.getTime()})
}

// requireProgress sends a new message to each flowing queue, and waits until each has an outcome.
func (r *harness) requireProgress(when string) {
	var probes []sendBatch
	for _, q := range flowing {
		probes = append(probes, r.send(sendBatch{queue: q, count: 1, firstKey: q.keys, keys: min(q.keys, 1)}))
	}
	for _, p := range probes {
		r.waitUntil(p.queue.name+" to work "+when, func() bool { return r.hasOutcome(p.first) })
	}
}

// hasOutcome reports whether a message is handled or errored.
func (r *harness) hasOutcome(serial int) bool {
	return r.count(`SELECT COUNT(*) FROM dbo.Ledger WITH (READPAST, READCOMMITTEDLOCK) WHERE Serial = @p1`, serial) > 0 ||
		slices.ContainsFunc(r.getErroredMessages(), func(e erroredMessage) bool { return e.serial == serial })
}

func (r *harness) send(p sendBatch) sendBatch {
	p, err := r.sender.send(r.t.Context(), p)
	require.NoError(r.t, err)
	return p
}

func (r *harness) countHandledFrom(serial int) int {
	return r.count(`SELECT COUNT(*) FROM dbo.Ledger WITH (READPAST, READCOMMITTEDLOCK) WHERE Serial >= @p1`, serial)
}

func (r *harness) drain() {
	r.waitUntil("the queues to empty", func() bool {
		return r.count(`SELECT (SELECT COUNT(*) FROM broker._Messages WITH (NOLOCK) WHERE StorageState = 0) + (SELECT COUNT(*) FROM broker._Leases WITH (NOLOCK))`) == 0
	})
}

// waitUntil shows what the queues were doing if it gives up.
func (r *harness) waitUntil(what string, holds func() bool) {
	r.t.Helper()
	held := false
	defer func() {
		if !held {
			r.t.Log(rows[string](r, `SELECT CONCAT(QueueName, ' ', State, ' ', Reason, ': ', Depth, ' waiting, ', Readers, ' readers; ') FROM broker.QueueHealth`))
		}
	}()
	testdb.WaitUntil(r.t, what, holds)
	held = true
}

func (r *harness) runScript(text string) {
	script, err := migration.ParseFile("script", text)
	require.NoError(r.t, err)
	require.NoError(r.t, r.observer.Do(r.t.Context(), testdb.WaitTimeout, func(ctx context.Context, s *session.Session) error {
		return script.Run(ctx, s.Conn)
	}))
}

func (r *harness) count(query string, args ...any) int { return rows[int](r, query, args...)[0] }

var byFieldName = reflectx.NewMapper("db")

// rows returns a query's only column, or its columns as a struct's fields.
func rows[Row any](r *harness, query string, args ...any) []Row {
	r.t.Helper()
	var result []Row
	require.NoError(r.t, runWithRetry(r.t.Context(), r.observer, func(ctx context.Context, s *session.Session) error {
		result = nil
		conn := sqlx.Conn{Conn: s.Conn, Mapper: byFieldName}
		return conn.SelectContext(ctx, &result, query, args...)
	}), query)
	return result
}

// runWithRetry repeats work that a fault has interrupted.
func runWithRetry(ctx context.Context, link *session.Link, work func(context.Context, *session.Session) error) error {
	ctx, cancel := context.WithTimeout(ctx, testdb.WaitTimeout)
	defer cancel()
	for {
		err := link.Do(ctx, 0, work)
		if err == nil || ctx.Err() != nil || (link.Connected() && !sqlerror.IsTransient(err)) {
			return sqlerror.Explain(err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}
