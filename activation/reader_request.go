package activation

import (
	"context"
	"errors"
	"time"

	"github.com/tablebroker/tablebroker/internal/procedure"
	"github.com/tablebroker/tablebroker/internal/session"
	"github.com/tablebroker/tablebroker/internal/sqlerror"
)

// staleFencingToken is the error of a request from a reader that has lost its slot.
const staleFencingToken = 51201

func (r *reader) call(name string) *procedure.Call {
	return procedure.Named(name).With("QueueId", r.id).With("ReaderId", r.readerID)
}

func (r *reader) exec(ctx context.Context, limit time.Duration, call *procedure.Call) error {
	return r.link.Do(ctx, limit, func(ctx context.Context, s *session.Session) error { return call.Exec(ctx, s) })
}

// execWithRetry repeats a request that is safe to repeat, through any outage. Once ctx has ended it tries only once more.
func (r *reader) execWithRetry(ctx context.Context, call *procedure.Call) error {
	for retry := newBackoff(); ; retry.wait(ctx) {
		if ctx.Err() != nil {
			last, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
			defer cancel()
			return r.exec(last, 0, call)
		}
		if r.hasAbandonedSession {
			r.logUnlessTransient(r.exec(r.monitor.abort, requestTimeout, r.call("_ReleaseAbandonedLocks")), "cannot release the locks of a lost connection")
		}
		err := r.exec(r.monitor.abort, requestTimeout, call)
		if err == nil || (r.link.Connected() && !sqlerror.IsTransient(err) && !errors.Is(err, context.DeadlineExceeded)) {
			return err
		}
	}
}

func (r *reader) logUnlessTransient(err error, what string) {
	if err != nil && r.link.Connected() && !sqlerror.IsTransient(err) && !sqlerror.HasNumber(err, staleFencingToken) && !r.aborted() {
		r.log.Error().Err(sqlerror.Explain(err)).Msg(what)
	}
}

// resetSession keeps what one handler left in the session from the next.
func (r *reader) resetSession() {
	if r.link.Do(r.monitor.abort, requestTimeout, func(ctx context.Context, s *session.Session) error { return s.Reset(ctx) }) != nil {
		r.link.Drop()
	}
}
