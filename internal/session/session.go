// Package session holds the activator's connections. It keeps them out of
// database/sql's pool, whose reset between uses empties the server's caches,
// and it can cut one off when neither the server nor a handler will let go.
package session

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	mssql "github.com/microsoft/go-mssqldb"

	"github.com/tablebroker/tablebroker/internal/dbinfo"
)

const (
	// settings are those that the broker's T-SQL expects, whatever the server's defaults.
	settings = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET XACT_ABORT OFF; SET IMPLICIT_TRANSACTIONS OFF; SET LOCK_TIMEOUT -1;"
	// clearBabelfishContext covers what Babelfish's reset keeps. SESSION_CONTEXT can be neither listed nor cleared there,
	// but a NULL key is an error exactly when some key has been set on the connection, and the session is then closed.
	clearBabelfishContext = "DECLARE @Key nvarchar(128); IF SESSION_CONTEXT(@Key) IS NULL SET CONTEXT_INFO 0x00;"
	// countBabelfishLeftovers counts what a procedure can leave in its session. It fails if SESSION_CONTEXT has been set, as above.
	// The query itself is one cursor, and each session holds an advisory lock on its database, with an objsubid of 3.
	countBabelfishLeftovers = `DECLARE @Key nvarchar(128);
SELECT CASE WHEN SESSION_CONTEXT(@Key) IS NULL AND (CONTEXT_INFO() IS NULL OR CAST(CONTEXT_INFO() AS binary(128)) = CAST(0x00 AS binary(128))) THEN 0 ELSE 1 END
    + (SELECT CASE WHEN COUNT(*) > 1 THEN 1 ELSE 0 END FROM pg_catalog.pg_cursors)
    + (SELECT COUNT(*) FROM pg_catalog.pg_locks WHERE pid = @@SPID AND CAST(locktype AS varchar(64)) = 'advisory' AND objsubid <> 3);`
	// cancelGrace is how long a cancelled request may take to end. The driver waits 5 seconds for the server.
	cancelGrace = 6 * time.Second
)

var requests atomic.Int64

// Requests counts the statements that all of this process's sessions have sent.
func Requests() int64 { return requests.Load() }

// Session is one connection.
type Session struct {
	*sql.Conn
	pool      *sql.DB
	connector mssql.Connector
	effects   atomic.Uint32 // Of type effect.
	// lifetime ends when the socket is closed.
	lifetime    context.Context
	endLifetime context.CancelFunc

	engine                              dbinfo.Engine
	id                                  int // @@SPID.
	serverLimit, idleTransactionTimeout time.Duration
	// openedAt and verifiedAt are compared with the times at which the pool began to distrust its sessions.
	openedAt, verifiedAt time.Time
	traffic              traffic
	runner               atomic.Pointer[Runner]

	mutex   sync.Mutex
	sockets []net.Conn
}

func open(ctx context.Context, connector *mssql.Connector) (*Session, error) {
	s := &Session{connector: *connector, openedAt: time.Now(), verifiedAt: time.Now()}
	s.lifetime, s.endLifetime = context.WithCancel(context.Background())
	s.connector.Dialer = dialer{s}
	s.pool = sql.OpenDB(watchedConnector{s})
	defer s.CloseSocketWhenDone(ctx)()
	var err error
	if s.Conn, err = s.pool.Conn(ctx); err == nil {
		err = s.applySettings(ctx)
	}
	if err == nil {
		s.engine, err = dbinfo.DetectEngine(ctx, s)
	}
	if err == nil {
		err = s.QueryRowContext(ctx, "SELECT @@SPID;").Scan(&s.id)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Session) applySettings(ctx context.Context) error {
	_, err := s.ExecContext(ctx, settings)
	s.effects.Store(0)
	s.serverLimit, s.idleTransactionTimeout = unknownLimit, unknownLimit
	return err
}

// Changed reports whether a statement since the last reset may have changed
// the session's options, context, cursors or temporary tables.
func (s *Session) Changed() bool { return s.effects.Load() != 0 }

// Reset has the server put the session back as it was at login. If it fails, the session must be closed.
func (s *Session) Reset(ctx context.Context) error {
	if s.engine == dbinfo.Babelfish {
		if _, err := s.ExecContext(ctx, clearBabelfishContext); err != nil {
			return err
		}
	}
	err := s.Raw(func(conn any) error {
		resetter, ok := conn.(driver.SessionResetter)
		if !ok {
			return errors.ErrUnsupported
		}
		return resetter.ResetSession(ctx)
	})
	if err != nil {
		return err
	}
	return s.applySettings(ctx)
}

// ResetIfChanged is [Session.Reset], except that on Babelfish, where a reset drops every cached plan,
// it leaves a session alone whose statements have only called procedures that left nothing in it.
func (s *Session) ResetIfChanged(ctx context.Context) error {
	if s.engine == dbinfo.Babelfish && effect(s.effects.Load()) == callEffect {
		var leftoverCount int
		if err := s.QueryRowContext(ctx, countBabelfishLeftovers).Scan(&leftoverCount); err != nil {
			return err
		}
		if leftoverCount == 0 {
			s.effects.Store(0)
			return nil
		}
	}
	return s.Reset(ctx)
}

// CloseSocketWhenDone closes the socket if a request outlasts ctx, as it does when
// the network swallows the cancellation. Call the result when the request has ended.
func (s *Session) CloseSocketWhenDone(ctx context.Context) (stop func()) {
	ended := make(chan struct{})
	unwatch := context.AfterFunc(ctx, func() {
		select {
		case <-ended:
		case <-time.After(cancelGrace):
			s.CloseSocket()
		}
	})
	return func() {
		unwatch()
		close(ended)
	}
}

// CloseSocket closes the socket, which fails whatever is waiting on it.
func (s *Session) CloseSocket() {
	s.endLifetime()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, socket := range s.sockets {
		_ = socket.Close()
	}
}

func (s *Session) isClosed() bool { return s.lifetime.Err() != nil }

// Close ends the session. The server rolls back any open transaction.
func (s *Session) Close() {
	s.CloseSocket()
	if s.Conn != nil {
		_ = s.Conn.Close()
	}
	_ = s.pool.Close()
}

type watchedConnector struct{ session *Session }

func (c watchedConnector) Driver() driver.Driver { return c.session.connector.Driver() }

func (c watchedConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.session.connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	server, ok := conn.(*mssql.Conn)
	if !ok {
		return nil, errors.Join(errors.ErrUnsupported, conn.Close())
	}
	return watchedConn{server, c.session}, nil
}

// watchedConn sees each statement, since the driver prepares them all.
type watchedConn struct {
	*mssql.Conn
	session *Session
}

func (c watchedConn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	requests.Add(1)
	c.session.effects.Or(uint32(findEffect(query)))
	return c.Conn.PrepareContext(ctx, query)
}
