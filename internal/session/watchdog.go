package session

import (
	"context"
	"database/sql"
	"sync"
	"time"

	"github.com/tablebroker/tablebroker/internal/procedure"
)

const (
	// requiredCheckCount is how many checks in a row must find a request finished. After one, its reply may be in transit.
	requiredCheckCount = 3
	checkTimeout       = 5 * time.Second
)

// Runner identifies the reader whose generated procedure a session is running.
// A login that cannot see other sessions checks that reader's locks instead.
type Runner struct{ QueueID, ReaderID int64 }

// SetRunner says whose procedure the next request runs. Call the result when the request has ended.
func (s *Session) SetRunner(runner Runner) (unset func()) {
	s.runner.Store(&runner)
	return func() { s.runner.Store(nil) }
}

// watchdog closes connections that have gone silent. TCP keep-alives miss those behind a proxy, and a timeout
// cannot tell one from a long request, so it asks the server, on another connection, whether the request is running.
type watchdog struct {
	pool     *Pool
	interval time.Duration
	onClose  func()

	mutex   sync.Mutex
	session *Session
}

// CloseSilentSessions has the pool close a session that gets no reply for about timeout
// although the server has finished its request, and then call onClose. Call it before the pool is used.
func (p *Pool) CloseSilentSessions(timeout time.Duration, onClose func()) {
	p.watchdog = &watchdog{pool: p, interval: timeout / (requiredCheckCount + 2), onClose: onClose}
}

// watch returns when s has been closed.
func (w *watchdog) watch(s *Session) {
	var previousOperation int64
	for finishedCount := 0; finishedCount < requiredCheckCount; {
		select {
		case <-s.lifetime.Done():
			return
		case <-time.After(w.interval):
		}
		operation := s.traffic.getBlockedOperation()
		if operation != 0 && operation == previousOperation && w.isRequestFinished(s) && s.traffic.getBlockedOperation() == operation {
			finishedCount++
		} else {
			finishedCount = 0
		}
		previousOperation = operation
	}
	w.pool.markForHealthCheck()
	w.onClose()
	s.CloseSocket()
}

// isRequestFinished is false if the server cannot be asked.
func (w *watchdog) isRequestFinished(s *Session) bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if s.isClosed() {
		return false
	}
	// An older session may be on a former primary replica, which knows nothing of s.
	if w.session != nil && w.session.openedAt.Before(s.openedAt) {
		w.discardSession()
	}
	if w.session == nil {
		var err error
		if w.session, err = w.pool.connect(s.lifetime); err != nil {
			return false
		}
	}
	var queueID, readerID sql.NullInt64
	if runner := s.runner.Load(); runner != nil {
		queueID, readerID = sql.NullInt64{Int64: runner.QueueID, Valid: true}, sql.NullInt64{Int64: runner.ReaderID, Valid: true}
	}
	var isFinished sql.NullBool
	timer := time.AfterFunc(checkTimeout, w.session.CloseSocket)
	err := procedure.Named("_CheckRequest").With("SessionId", s.id).With("QueueId", queueID).With("ReaderId", readerID).
		With("IsFinished", sql.Out{Dest: &isFinished}).Exec(context.Background(), w.session)
	if !timer.Stop() || err != nil {
		w.discardSession()
		return false
	}
	return isFinished.Bool
}

func (w *watchdog) closeSession() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.discardSession()
}

// discardSession needs w.mutex.
func (w *watchdog) discardSession() {
	if w.session != nil {
		w.session.Close()
		w.session = nil
	}
}
