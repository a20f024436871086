package activation

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	maxBatch = 1000
	// Batches hold more locks than single messages do, so after a deadlock they are off for a while.
	unbatchedAfterDeadlock = time.Minute
	minQueueBackoff        = 2 * time.Millisecond
	maxQueueBackoff        = 500 * time.Millisecond
)

// queueSettings is what the last poll said of a queue.
type queueSettings struct {
	id          int64
	name        string
	kind        string // Empty if the queue has no procedure or destination.
	destination string
	// transactionMode is BROKER or OWN for a stored procedure, and otherwise empty.
	transactionMode string
	timeout         time.Duration
	hasContext      bool
	freeSlots       int64
}

// queue is what the monitor and one queue's readers share.
type queue struct {
	settings atomic.Pointer[queueSettings]
	wake     chan struct{}
	// A reader is starting until its first batch, and working while it has one.
	starting, working atomic.Int64
	lastStart         time.Time // The monitor's own.

	mutex        sync.Mutex
	backoff      backoff
	backoffUntil time.Time
	deadlockAt   time.Time
}

func newQueue() *queue {
	return &queue{wake: make(chan struct{}), backoff: backoff{minDelay: minQueueBackoff, maxDelay: maxQueueBackoff}}
}

// wakeReader reports whether an idle reader was there to wake.
func (q *queue) wakeReader() bool {
	select {
	case q.wake <- struct{}{}:
		return true
	default:
		return false
	}
}

// noteProgress ends the queue's backoff or, after a batch that achieved nothing, lengthens it, so that readers never spin.
func (q *queue) noteProgress(progressed bool) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if progressed {
		q.backoff.reset()
		q.backoffUntil = time.Time{}
	} else {
		q.backoffUntil = time.Now().Add(q.backoff.nextDelay())
	}
}

func (q *queue) isBackingOff() bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return time.Now().Before(q.backoffUntil)
}

func (q *queue) noteDeadlock() {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.deadlockAt = time.Now()
}

// getMaxBatchSize returns the largest batch that a reader may claim.
func (q *queue) getMaxBatchSize() int {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if time.Since(q.deadlockAt) < unbatchedAfterDeadlock {
		return 1
	}
	return maxBatch
}
