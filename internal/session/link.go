package session

import (
	"context"
	"errors"
	"time"

	"github.com/tablebroker/tablebroker/internal/dbinfo"
	"github.com/tablebroker/tablebroker/internal/sqlerror"
)

// Link gives one goroutine a session, and a new one after the old has broken.
type Link struct {
	pool    *Pool
	shared  bool
	current *Session
}

// Link returns a link whose sessions come from the pool and go back to it.
func (p *Pool) Link() *Link { return &Link{pool: p, shared: true} }

// OwnLink returns a link that leaves the pool's warm sessions to others.
func (p *Pool) OwnLink() *Link { return &Link{pool: p} }

// Session returns the link's session, connecting if it has none.
func (l *Link) Session(ctx context.Context) (*Session, error) {
	// A reader's next request may need the state that its last one left in the session.
	if l.current != nil && (l.current.isClosed() || (!l.shared && !l.pool.isUsable(ctx, l.current))) {
		l.Drop()
	}
	if l.current != nil {
		return l.current, nil
	}
	var err error
	if l.shared {
		l.current, err = l.pool.Get(ctx)
	} else {
		l.current, err = l.pool.Open(ctx)
	}
	return l.current, err
}

// Do runs work with a time limit, which is none if zero. After an error the
// session has no transaction open, or has been dropped.
func (l *Link) Do(ctx context.Context, limit time.Duration, work func(context.Context, *Session) error) error {
	s, err := l.Session(ctx)
	if err != nil {
		return err
	}
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	stop := s.CloseSocketWhenDone(ctx)
	if err = s.allow(ctx, limit); err == nil {
		err = work(ctx, s)
	}
	stop()
	if err != nil {
		l.recoverFrom(ctx, err)
	}
	return err
}

// HasCheapReset reports whether the link has a session that [Session.Reset] resets at little cost.
// On Babelfish a reset drops every cached plan, and may need a new connection.
func (l *Link) HasCheapReset() bool { return l.current != nil && l.current.engine != dbinfo.Babelfish }

// GetSessionID returns the @@SPID of the link's session, or zero if it has none.
func (l *Link) GetSessionID() int {
	if l.current == nil {
		return 0
	}
	return l.current.id
}

// Connected reports whether the link's session survived the last error.
func (l *Link) Connected() bool { return l.current != nil }

func (l *Link) recoverFrom(ctx context.Context, cause error) {
	// A former primary replica still answers, but only a new connection reaches the new one.
	if sqlerror.IsReadOnly(cause) {
		l.Drop()
		l.pool.closeIdleSessions()
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelGrace)
	defer cancel()
	defer l.current.CloseSocketWhenDone(ctx)()
	if _, err := l.current.ExecContext(ctx, "IF @@TRANCOUNT > 0 ROLLBACK;"); err != nil {
		l.Drop()
		// What broke one connection may have broken the idle ones.
		if sqlerror.IsConnectionLost(cause) || errors.Is(cause, context.DeadlineExceeded) {
			l.pool.markForHealthCheck()
		}
	}
}

// Drop closes the link's session.
func (l *Link) Drop() {
	if l.current != nil {
		l.current.Close()
		l.current = nil
	}
}

// Release gives up the link's session. The link can still be used.
func (l *Link) Release() {
	if l.current != nil && l.shared {
		l.pool.Put(l.current)
		l.current = nil
	}
	l.Drop()
}
