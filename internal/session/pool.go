package session

import (
	"context"
	"slices"
	"sync"
	"time"

	mssql "github.com/microsoft/go-mssqldb"

	"github.com/tablebroker/tablebroker/internal/db"
)

const (
	// maxIdleTime is how long an idle session is kept, unless it is the last.
	maxIdleTime  = 5 * time.Minute
	loginTimeout = time.Minute
	// healthCheckTimeout is how long a session that is marked for a health check has to answer.
	healthCheckTimeout = 2 * time.Second
)

// Pool keeps sessions between uses, most recently used first, so that the warmest is used again.
type Pool struct {
	connector *mssql.Connector
	watchdog  *watchdog // Nil unless [Pool.CloseSilentSessions] was called.

	mutex        sync.Mutex
	idleSessions []idleSession
	// A session that was opened before expiredAt is not used again, and one that was verified before markedAt must pass a health check.
	expiredAt, markedAt time.Time
}

type idleSession struct {
	session *Session
	since   time.Time
}

// NewPool returns a pool for dsn without connecting.
func NewPool(dsn string) (*Pool, error) {
	connector, err := db.NewConnector(dsn)
	return &Pool{connector: connector}, err
}

// Open returns a new session, which the caller closes or puts in the pool.
func (p *Pool) Open(ctx context.Context) (*Session, error) {
	s, err := p.connect(ctx)
	if err == nil && p.watchdog != nil {
		go p.watchdog.watch(s)
	}
	return s, err
}

func (p *Pool) connect(ctx context.Context) (*Session, error) {
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	return open(ctx, p.connector)
}

// Get returns an idle session, or a new one.
func (p *Pool) Get(ctx context.Context) (*Session, error) {
	if idle, found := p.popIdleSession(); found {
		if p.isUsable(ctx, idle.session) {
			return idle.session, nil
		}
		idle.session.Close()
		p.closeIdleSessions()
	}
	return p.Open(ctx)
}

func (p *Pool) popIdleSession() (idle idleSession, found bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	last := len(p.idleSessions) - 1
	if last < 0 {
		return idleSession{}, false
	}
	idle, p.idleSessions = p.idleSessions[last], p.idleSessions[:last]
	return idle, true
}

// markForHealthCheck has each idle session tested before its next use, which costs far less than warming a new one.
func (p *Pool) markForHealthCheck() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.markedAt = time.Now()
}

// ExpireSessions has each session replaced before its next use, except one that a shared link holds.
func (p *Pool) ExpireSessions() {
	p.mutex.Lock()
	p.expiredAt = time.Now()
	p.mutex.Unlock()
	p.Clear()
}

func (p *Pool) isUsable(ctx context.Context, s *Session) bool {
	p.mutex.Lock()
	isExpired, needsHealthCheck := s.openedAt.Before(p.expiredAt), s.verifiedAt.Before(p.markedAt)
	p.mutex.Unlock()
	if isExpired || !needsHealthCheck {
		return !isExpired
	}
	s.verifiedAt = time.Now()
	return isHealthy(ctx, s)
}

func isHealthy(ctx context.Context, s *Session) bool {
	limit := time.AfterFunc(healthCheckTimeout, s.CloseSocket)
	err := s.PingContext(ctx)
	return limit.Stop() && err == nil
}

// Put keeps a session that has no open transaction.
func (p *Pool) Put(s *Session) {
	if s.isClosed() {
		s.Close()
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.idleSessions = append(p.idleSessions, idleSession{session: s, since: time.Now()})
}

// Trim closes idle sessions that have been idle for long, but for one.
func (p *Pool) Trim() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for len(p.idleSessions) > 1 && time.Since(p.idleSessions[0].since) > maxIdleTime {
		p.idleSessions[0].session.Close()
		p.idleSessions = slices.Delete(p.idleSessions, 0, 1)
	}
}

// Clear closes all idle sessions. The pool can still be used.
func (p *Pool) Clear() {
	p.closeIdleSessions()
	if p.watchdog != nil {
		p.watchdog.closeSession()
	}
}

func (p *Pool) closeIdleSessions() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, idle := range p.idleSessions {
		idle.session.Close()
	}
	p.idleSessions = nil
}
