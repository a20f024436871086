package activation

import (
	"context"
	"database/sql"
	"strconv"
	"time"

	"github.com/tablebroker/tablebroker/internal/procedure"
	"github.com/tablebroker/tablebroker/internal/session"
)

// procedureWorker is the BROKER transaction mode: the database calls the
// stored procedure for each message, in one round trip for the batch.
type procedureWorker struct{ claimingWorker }

func (procedureWorker) work(r *reader) (int, *failure) {
	ctx, cancel := r.handlerContext()
	defer cancel()
	result := batchOutputs{claimedCount: r.claimedCount}
	call := r.generatedCall("_Run_").With("FencingToken", r.fencingToken).With("MaxBatchSize", r.queue.getMaxBatchSize())
	if failed := r.runOnServer(ctx, r.timeout, func() bool { return ctx.Err() != nil }, result.bind(call)); failed != nil {
		return 0, failed
	}
	return r.advanceBatch(result), nil
}

// batchOutputs is what the database reports of a batch that it has committed.
type batchOutputs struct {
	claimedCount int64
	handledCount sql.NullInt64
	resetSession sql.NullBool
}

func (o *batchOutputs) bind(call *procedure.Call) *procedure.Call {
	return call.With("ClaimedCount", sql.Out{Dest: &o.claimedCount}).With("HandledCount", sql.Out{Dest: &o.handledCount}).
		With("ResetSession", sql.Out{Dest: &o.resetSession})
}

// advanceBatch moves the reader on to the batch that was claimed, and returns the count of handled messages.
func (r *reader) advanceBatch(result batchOutputs) int {
	if result.resetSession.Bool {
		r.resetSession()
	}
	r.fencingToken++
	r.claimedCount = result.claimedCount
	return int(result.handledCount.Int64)
}

// generatedCall starts a call of one of the procedures that are generated for the reader's queue.
func (r *reader) generatedCall(prefix string) *procedure.Call {
	return procedure.Named(prefix+strconv.FormatInt(r.id, 10)).With("ReaderId", r.readerID)
}

// runOnServer calls a procedure that runs the user's, and classifies its error.
func (r *reader) runOnServer(ctx context.Context, limit time.Duration, isExpired func() bool, call *procedure.Call) *failure {
	err := r.link.Do(ctx, 0, func(ctx context.Context, s *session.Session) error {
		if err := s.LimitRequests(ctx, limit); err != nil {
			return err
		}
		// A transaction that the procedure leaves open is rolled back at once, unless the connection or the activator is lost.
		if err := s.LimitIdleTransactions(ctx, 2*r.monitor.config.Lease); err != nil {
			return err
		}
		defer s.SetRunner(session.Runner{QueueID: r.id, ReaderID: r.readerID})()
		return call.Exec(ctx, s)
	})
	switch {
	case err == nil:
		return nil
	case !isExpired() && r.hasLostConnection(err):
		return interrupted(err)
	default:
		return r.classify(err, isExpired(), 0)
	}
}

// handlerContext ends at the queue's handler timeout, or when the activator is aborted.
func (r *reader) handlerContext() (context.Context, context.CancelFunc) {
	if r.timeout == 0 {
		return context.WithCancel(r.monitor.abort)
	}
	return context.WithTimeout(r.monitor.abort, r.timeout)
}
