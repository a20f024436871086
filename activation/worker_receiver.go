package activation

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"time"

	"github.com/tablebroker/tablebroker/internal/procedure"
	"github.com/tablebroker/tablebroker/internal/session"
	"github.com/tablebroker/tablebroker/internal/sqlerror"
)

const (
	// A running procedure is checked ever less often, between these intervals.
	minActivationCheckInterval = 50 * time.Millisecond
	maxActivationCheckInterval = time.Second
)

// errAbortRequested is the cause of a cancellation that broker._AbortRequest asked for.
var errAbortRequested = errors.New("the procedure's receive asked to be cancelled")

// receiverWorker runs a procedure that receives for itself, with no transaction opened for it.
type receiverWorker struct{}

func (receiverWorker) claimsBatches() bool { return false }

func (receiverWorker) work(r *reader) (int, *failure) {
	r.claimedCount = 0
	failed := r.runReceiver()

	// What the procedure received is known only to its session.
	if !r.link.Connected() {
		r.recordLostActivation(failed)
		return 0, nil
	}
	ctx, timeout := r.monitor.abort, requestTimeout
	if r.aborted() {
		ctx, timeout = context.WithoutCancel(ctx), shutdownTimeout
		if failed != nil {
			failed = &failure{cause: causeInterrupted, Message: "The outcome is unknown: the activator was stopped."}
		}
	}
	if failed == nil {
		failed = &failure{cause: causeError}
	}
	var handledCount sql.NullInt64
	var wasAborted sql.NullBool
	failed.outcome = &failureOutcome{}
	call := failed.arguments(r.call("_EndActivation")).With("HandledCount", sql.Out{Dest: &handledCount}).With("WasAborted", sql.Out{Dest: &wasAborted})
	if err := r.endActivation(ctx, timeout, failed.outcome.outputs(call)); err != nil {
		r.log.Warn().Err(sqlerror.Explain(err)).Int("error_number", failed.Number).Msg("cannot record the outcome of a procedure that receives for itself")
		r.link.Drop()
		r.claimedCount = -1
		return 0, nil
	}
	r.resetSessionAfter(failed)
	if wasAborted.Bool {
		r.log.Info().Msg("a procedure that had to return was ended in a receive")
		failed = &failure{cause: causeError, outcome: failed.outcome}
	}
	return int(handledCount.Int64), failed
}

// recordLostActivation stops the reader, and counts an interruption against the message that may have caused it.
func (r *reader) recordLostActivation(failed *failure) {
	r.claimedCount, r.hasAbandonedSession = -1, true
	if failed == nil || r.aborted() {
		return
	}
	r.log.Warn().Msg("the connection was lost while a procedure that receives for itself was running")
	// Babelfish goes on running a request whose connection has closed, until a receive stops it.
	r.logUnlessTransient(r.exec(r.monitor.abort, requestTimeout, r.monitor.newYieldRequest()), "cannot stop a procedure")
	call := r.call("_RecordLostActivation").With("ErrorMessage", clip(failed.Message, 2000))
	r.logUnlessTransient(r.exec(r.monitor.abort, shutdownTimeout, call), "cannot record the loss of a connection")
}

// endActivation repeats the call after a deadlock, for as long as the session that ran the procedure is there.
func (r *reader) endActivation(ctx context.Context, timeout time.Duration, call *procedure.Call) error {
	for retry := newBackoff(); ; {
		err := r.exec(ctx, timeout, call)
		if err == nil || !r.link.Connected() || (!sqlerror.IsTransient(err) && !errors.Is(err, context.DeadlineExceeded)) || !retry.wait(r.monitor.abort) {
			return err
		}
	}
}

// runReceiver calls the procedure once, under the queue's timeout.
func (r *reader) runReceiver() *failure {
	r.monitor.receiverCount.Add(1)
	defer r.monitor.receiverCount.Add(-1)
	ctx, cancel := context.WithCancelCause(r.monitor.abort)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer cancel(nil)

	var limit time.Duration
	if r.link.IgnoresCancel(ctx) {
		// The procedure gets no new message after one timeout, which leaves its last a whole one.
		limit = 2 * r.timeout
	} else {
		watcher.Go(func() { cancel(r.watchActivation(ctx)) })
	}
	began := time.Now()
	isExpired := func() bool {
		return errors.Is(context.Cause(ctx), context.DeadlineExceeded) || (limit > 0 && time.Since(began) >= limit)
	}
	return r.runOnServer(ctx, limit, isExpired, r.generatedCall("_Run_"))
}

// watchActivation returns the reason to cancel the running procedure: its receive has asked for that,
// or it has received nothing for the queue's timeout. It also returns when ctx ends.
func (r *reader) watchActivation(ctx context.Context) error {
	link := r.monitor.sessions.Link()
	for began := time.Now(); sleep(ctx, min(max(time.Since(began)/4, minActivationCheckInterval), maxActivationCheckInterval)); {
		var idleMilliseconds sql.NullInt64
		var awaitsCancel sql.NullBool
		call := r.call("_GetActivationState").With("IdleMilliseconds", sql.Out{Dest: &idleMilliseconds}).With("AwaitsCancel", sql.Out{Dest: &awaitsCancel})
		idle := time.Since(began)
		err := link.Do(ctx, requestTimeout, func(ctx context.Context, s *session.Session) error { return call.Exec(ctx, s) })
		link.Release()
		if idleMilliseconds.Valid {
			idle = min(idle, time.Duration(idleMilliseconds.Int64)*time.Millisecond)
		}
		switch {
		case err != nil: // A failed check says nothing of the procedure.
		case awaitsCancel.Bool:
			return errAbortRequested
		case r.timeout > 0 && idle >= r.timeout:
			return context.DeadlineExceeded
		}
	}
	return nil
}

func (m *monitor) newYieldRequest() *procedure.Call {
	return procedure.Named("_RequestYield").With("ActivatorId", m.id)
}

// requestYield has running procedures that receive for themselves return while another queue waits for a reader.
func (m *monitor) requestYield(ctx context.Context) {
	if !m.atReaderLimit.Load() || m.receiverCount.Load() == 0 || time.Since(m.yieldRequestedAt) < timeSlice {
		return
	}
	err := m.link.Do(ctx, requestTimeout, func(ctx context.Context, s *session.Session) error { return m.newYieldRequest().Exec(ctx, s) })
	if err != nil && ctx.Err() == nil && !sqlerror.IsTransient(err) {
		m.log.Error().Err(sqlerror.Explain(err)).Msg("cannot ask procedures to give way")
	}
	m.yieldRequestedAt = time.Now()
}
