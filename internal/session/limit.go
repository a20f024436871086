package session

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/tablebroker/tablebroker/internal/dbinfo"
)

const (
	unknownLimit time.Duration = -1
	// limitMargin lets the client's deadline pass first, so that it knows why the request ended.
	limitMargin = 100 * time.Millisecond
)

// IgnoresCancel reports whether only [Session.LimitRequests] can end a request that waits. It connects if it must.
func (l *Link) IgnoresCancel(ctx context.Context) bool {
	s, err := l.Session(ctx)
	return err == nil && s.engine == dbinfo.Babelfish
}

// LimitRequests has the server itself end each later request after limit, or never if that is zero.
// Only Babelfish needs it: a request that waits there notices neither a cancellation nor a closed socket.
func (s *Session) LimitRequests(ctx context.Context, limit time.Duration) error {
	return s.setServerTimeout(ctx, "statement_timeout", &s.serverLimit, limit)
}

// LimitIdleTransactions has the server end the session once a transaction has waited that long for its next request,
// or never if timeout is zero. Only Babelfish has such a setting.
func (s *Session) LimitIdleTransactions(ctx context.Context, timeout time.Duration) error {
	return s.setServerTimeout(ctx, "idle_in_transaction_session_timeout", &s.idleTransactionTimeout, timeout)
}

// setServerTimeout changes one of PostgreSQL's settings, unless current says that it has that value.
func (s *Session) setServerTimeout(ctx context.Context, setting string, current *time.Duration, timeout time.Duration) error {
	if s.engine != dbinfo.Babelfish || timeout == *current {
		return nil
	}
	var milliseconds int64
	if timeout > 0 {
		milliseconds = min((timeout + limitMargin).Milliseconds(), math.MaxInt32)
	}
	*current = unknownLimit
	_, err := s.ExecContext(ctx, fmt.Sprintf("DECLARE @Limit varchar(20) = pg_catalog.set_config('%s', '%d', 'false');", setting, milliseconds))
	if err == nil {
		*current = timeout
	}
	return err
}

// allow leaves a longer limit in place, which saves a reader two round trips for each batch.
func (s *Session) allow(ctx context.Context, limit time.Duration) error {
	if limit == 0 || limit <= s.serverLimit {
		return nil
	}
	return s.LimitRequests(ctx, limit)
}
