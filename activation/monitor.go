package activation

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tablebroker/tablebroker/internal/procedure"
	"github.com/tablebroker/tablebroker/internal/session"
	"github.com/tablebroker/tablebroker/internal/sqlerror"
)

const (
	// The monitor looks often just after it has found work, and ever less often while it finds none.
	busyPollInterval = 3 * time.Millisecond
	idlePollInterval = 115 * time.Millisecond
	pollSlowdown     = 20
	// idleModeDelay is how long an activator in idle mode stays connected with nothing to do.
	idleModeDelay = 3 * time.Second
)

// monitor finds the queues that have work, and wakes or starts their readers.
type monitor struct {
	*Activator
	link    *session.Link
	keeper  *housekeeper
	queues  map[int64]*queue
	readers sync.WaitGroup
	// atReaderLimit is set while a queue has work and no reader, because the activator has all it may.
	atReaderLimit atomic.Bool
	pollRequests  chan struct{}
	// receiverCount counts the running procedures that receive for themselves.
	receiverCount    atomic.Int64
	yieldRequestedAt time.Time
}

func newMonitor(a *Activator, keeper *housekeeper) *monitor {
	return &monitor{Activator: a, link: a.sessions.OwnLink(), keeper: keeper, queues: map[int64]*queue{}, pollRequests: make(chan struct{}, 1)}
}

// run returns when ctx has ended and all readers have finished, or in idle mode when there is nothing to do.
func (m *monitor) run(ctx context.Context) {
	defer m.readers.Wait()
	defer m.link.Release()
	foundWork, retry := time.Now().Add(-pollSlowdown*idlePollInterval), newBackoff()
	lastBusy := time.Now()
	for ctx.Err() == nil {
		waiting, err := m.listReadyQueues(ctx)
		if err != nil {
			if ctx.Err() == nil && m.ready.Load() && !sqlerror.IsTransient(err) {
				m.log.Error().Err(sqlerror.Explain(err)).Msg("cannot look for work")
			}
			retry.wait(ctx)
			continue
		}
		retry = newBackoff()
		if m.dispatch(ctx, waiting) {
			foundWork = time.Now()
		}
		m.requestYield(ctx)
		if m.running.Load() > 0 || m.keeper.rounds.Load() == 0 {
			lastBusy = time.Now()
		} else if m.config.IdleCheck > 0 && time.Since(lastBusy) > min(idleModeDelay, m.config.IdleCheck) {
			return
		}
		select {
		case <-time.After(min(max(time.Since(foundWork)/pollSlowdown, busyPollInterval), idlePollInterval)):
		case <-m.pollRequests:
		case <-ctx.Done():
		}
	}
	m.draining.Store(true)
}

func (m *monitor) listReadyQueues(ctx context.Context) ([]queueSettings, error) {
	var waiting []queueSettings
	err := m.link.Do(ctx, requestTimeout, func(ctx context.Context, s *session.Session) error {
		return procedure.Named("_ListReadyQueues").Query(ctx, s, func(rows *sql.Rows) error {
			var q queueSettings
			var timeoutSeconds int64
			err := rows.Scan(&q.id, &q.name, &q.kind, &q.destination, &q.transactionMode, &timeoutSeconds, &q.hasContext, &q.freeSlots)
			q.timeout = time.Duration(timeoutSeconds) * time.Second
			waiting = append(waiting, q)
			return err
		})
	})
	return waiting, err
}

// dispatch gives each waiting queue one more working reader, and reports whether any got one.
func (m *monitor) dispatch(ctx context.Context, waiting []queueSettings) bool {
	var served []*queue
	for _, settings := range waiting {
		if m.workerFor(settings) == nil {
			continue
		}
		q := m.queues[settings.id]
		if q == nil {
			q = newQueue()
			m.queues[settings.id] = q
		}
		q.settings.Store(&settings)
		served = append(served, q)
	}
	// When readers are scarce, the queue that has waited longest gets the next.
	slices.SortFunc(served, func(a, b *queue) int { return a.lastStart.Compare(b.lastStart) })

	dispatched, atReaderLimit := false, false
	for _, q := range served {
		free := q.settings.Load().freeSlots
		switch {
		case q.isBackingOff() || free < 0:
		case q.wakeReader():
			dispatched = true
		case free == 0 || q.starting.Load() >= min(free, 1+q.working.Load()):
		case m.running.Load() >= int64(m.config.MaxReaders):
			atReaderLimit = atReaderLimit || q.working.Load() == 0
		default:
			m.startReader(ctx, q)
			dispatched = true
		}
	}
	m.atReaderLimit.Store(atReaderLimit)
	return dispatched
}

func (m *monitor) startReader(ctx context.Context, q *queue) {
	q.lastStart = time.Now()
	q.starting.Add(1)
	m.running.Add(1)
	m.readers.Go(func() {
		defer m.running.Add(-1)
		newReader(m, q).run(ctx)
	})
}

// workerFor returns nil for a queue that this activator does not serve.
func (a *Activator) workerFor(q queueSettings) worker {
	if q.kind == "" {
		return a.handlers[strings.ToLower(q.name)].worker
	}
	if len(a.config.Queues) > 0 && !slices.ContainsFunc(a.config.Queues, func(name string) bool { return strings.EqualFold(name, q.name) }) {
		return nil
	}
	switch {
	case q.kind == "RELAY":
		return a.relays[strings.ToLower(q.destination)]
	case q.kind == "RECEIVER":
		return receiverWorker{}
	case q.transactionMode == "OWN":
		return ownTransactionWorker{}
	default:
		return procedureWorker{}
	}
}
