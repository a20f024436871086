package activation

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/rs/zerolog"

	"github.com/tablebroker/tablebroker/internal/session"
)

const (
	// readerIdleTimeout is how long a reader keeps its slot with nothing to do.
	readerIdleTimeout = 2 * time.Second
	// timeSlice is how long a reader works before it gives way to a queue that has none.
	timeSlice = time.Second
)

// worker is one way to handle a queue's messages.
type worker interface {
	// work handles the reader's batch. If it succeeds, it has claimed the next.
	work(r *reader) (handled int, failed *failure)
	// claimsBatches is false if the handler receives its messages itself.
	claimsBatches() bool
}

// claimingWorker is embedded in each worker whose reader claims the messages.
type claimingWorker struct{}

func (claimingWorker) claimsBatches() bool { return true }

// reader holds one of a queue's slots and works through its batches.
type reader struct {
	monitor *monitor
	queue   *queue
	queueSettings
	worker   worker
	log      zerolog.Logger
	link     *session.Link
	readerID int64
	// fencingToken is the value that the reader's row must have for its next piece of work.
	fencingToken int64
	// claimedCount counts the messages of the claimed batch. It is negative when the reader should stop.
	claimedCount int64
	// hasAbandonedSession is set once a connection has been lost during a batch. The reader then records the failure and stops.
	hasAbandonedSession bool
}

func newReader(m *monitor, q *queue) *reader {
	settings := *q.settings.Load()
	return &reader{
		monitor: m, queue: q, queueSettings: settings, worker: m.workerFor(settings),
		log: m.log.With().Str("queue", settings.name).Logger(), link: m.sessions.Link(), readerID: newID(),
	}
}

// run returns when ctx ends or the queue has been idle, but never in the middle of a batch.
func (r *reader) run(ctx context.Context) {
	defer r.link.Release()
	r.monitor.liveReaders.Store(r.readerID, nil)
	defer r.monitor.liveReaders.Delete(r.readerID)
	starting := true
	started := func() {
		if starting {
			starting = false
			r.queue.starting.Add(-1)
		}
	}
	defer started()
	if !r.takeSlot(ctx) {
		r.queue.noteProgress(false)
		return
	}
	defer r.freeSlot(ctx)

	for since := time.Now(); r.claim(); {
		started()
		if r.claimedCount == 0 {
			r.queue.noteProgress(false)
		}
		for busy := false; r.claimedCount > 0; busy = true {
			if ctx.Err() != nil || !r.refresh() || (r.monitor.atReaderLimit.Load() && time.Since(since) > timeSlice) {
				return
			}
			r.handleBatch(ctx, !busy)
		}
		if r.claimedCount < 0 || !r.awaitWork(ctx) || !r.refresh() {
			return
		}
	}
	r.queue.noteProgress(false)
}

// refresh takes up the queue's new settings, and reports whether its handler is still of the same kind and mode.
func (r *reader) refresh() bool {
	latest := *r.queue.settings.Load()
	same := latest.kind == r.kind && latest.destination == r.destination && latest.transactionMode == r.transactionMode
	r.queueSettings = latest
	return same
}

func (r *reader) handleBatch(ctx context.Context, first bool) {
	r.queue.working.Add(1)
	defer r.queue.working.Add(-1)
	// There may be work for one more reader. A procedure that receives for itself has claimed nothing yet.
	if first && r.freeSlots > 0 && r.worker.claimsBatches() {
		signal(r.monitor.pollRequests)
	}
	began := time.Now()
	handled, failed := r.worker.work(r)
	report := Report{Queue: r.name, Handled: handled, Duration: time.Since(began)}
	progressed := handled > 0
	if failed != nil {
		if failed.cause == causeTimeout && failed.outcome == nil && r.monitor.heartbeats.hasGapSince(began) {
			// The time may have gone on a frozen process or a stalled network, not on the handler.
			failed = interrupted(errors.New("the activator was out of touch when the handler timed out"))
		}
		progressed = r.record(ctx, failed, &report) || progressed
	}
	r.queue.noteProgress(progressed || (failed == nil && r.worker.claimsBatches()))
	if r.hasAbandonedSession {
		r.claimedCount = -1
	}
	// A failure claims nothing, though more may be waiting.
	if r.claimedCount == 0 && progressed && failed != nil && r.worker.claimsBatches() && !r.claim() {
		r.claimedCount = -1
	}
	if r.monitor.config.OnBatch != nil {
		r.monitor.config.OnBatch(report)
	}
}

func (r *reader) awaitWork(ctx context.Context) bool {
	if !r.worker.claimsBatches() {
		// Only the monitor can tell whether the procedure has left messages behind.
		signal(r.monitor.pollRequests)
	}
	for waited := time.Duration(0); waited < readerIdleTimeout && !r.monitor.atReaderLimit.Load(); waited += idlePollInterval {
		select {
		case <-r.queue.wake:
			return ctx.Err() == nil
		case <-ctx.Done():
			return false
		case <-time.After(idlePollInterval):
		}
	}
	return false
}

func (r *reader) takeSlot(ctx context.Context) bool {
	if _, err := r.link.Session(ctx); err != nil {
		return false
	}
	var started sql.NullBool
	err := r.execWithRetry(ctx, r.call("_StartReader").With("ActivatorId", r.monitor.id).With("IsStarted", sql.Out{Dest: &started}))
	r.logUnlessTransient(err, "cannot start a reader")
	return err == nil && started.Bool
}

func (r *reader) freeSlot(ctx context.Context) {
	// While this activator lives, no other will free the slot.
	for retry := newBackoff(); ; {
		err := r.execWithRetry(ctx, r.call("_StopReader"))
		r.logUnlessTransient(err, "cannot free a reader's slot")
		if err == nil || !retry.wait(ctx) {
			return
		}
	}
}

// claim reports whether the reader may go on.
func (r *reader) claim() bool {
	if !r.worker.claimsBatches() {
		r.claimedCount = 1
		return true
	}
	err := r.exec(r.monitor.abort, requestTimeout, r.call("_Claim").With("FencingToken", r.fencingToken).With("ClaimedCount", sql.Out{Dest: &r.claimedCount}))
	r.logUnlessTransient(err, "cannot claim messages")
	return err == nil
}

func (r *reader) aborted() bool { return r.monitor.abort.Err() != nil }
