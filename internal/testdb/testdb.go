// Package testdb gives each test a database of its own: on a new sandbox, or on
// the server that BROKER_TEST_DSN names.
package testdb

import (
	"context"
	"crypto/rand"
	"database/sql"
	"strings"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/db"
	"github.com/tablebroker/tablebroker/internal/install"
	"github.com/tablebroker/tablebroker/internal/sqlconn"
)

// WaitTimeout is how long a test waits for anything. It is generous, for loaded machines.
const WaitTimeout = 2 * time.Minute

// DB is a test's database, and a pool of connections to it.
type DB struct {
	*sqlx.DB
	runner

	Name string
	DSN  string
}

// New returns a fresh database with the broker installed.
func New(t testing.TB) *DB {
	t.Helper()
	return create(t, func(conn *sql.Conn) error {
		release, err := install.Current()
		if err == nil {
			_, err = release.Install(t.Context(), conn)
		}
		return err
	})
}

// Empty returns a fresh database with nothing in it.
func Empty(t testing.TB) *DB {
	t.Helper()
	return create(t, func(*sql.Conn) error { return nil })
}

// For returns the same database, reporting to another test such as a subtest.
func (d *DB) For(t testing.TB) *DB {
	other := *d
	other.t = t
	return &other
}

// Session is one connection, on which a transaction can span calls.
type Session struct {
	*sqlx.Conn
	runner
}

// Session opens a connection. When the test ends it is closed, which rolls back what is open.
func (d *DB) Session() *Session {
	d.t.Helper()
	conn, err := d.Connx(d.t.Context())
	require.NoError(d.t, err)
	d.t.Cleanup(func() { sqlconn.Discard(conn.Conn) })
	return &Session{Conn: conn, runner: runner{d.t, func(context.Context) (*sqlx.Conn, func(), error) {
		return conn, func() {}, nil
	}}}
}

func create(t testing.TB, prepare func(*sql.Conn) error) *DB {
	t.Helper()
	host := serverFor(t)
	name := "tablebroker_test_" + strings.ToLower(rand.Text()[:10])
	require.NoError(t, host.createDatabase(t.Context(), name, prepare))
	if externalDSN() != "" {
		t.Cleanup(func() { require.NoError(t, host.dropDatabase(name)) })
	}
	return open(t, name, host.dsn, map[string]string{"database": name})
}

// Connect returns a database that the test has set up itself.
func Connect(t testing.TB, dsn, name string) *DB {
	t.Helper()
	return open(t, name, dsn, map[string]string{"database": name})
}

// As connects to the same database with another login.
func (d *DB) As(login, password string) *DB {
	d.t.Helper()
	return open(d.t, d.Name, d.DSN, map[string]string{"user id": login, "password": password})
}

func open(t testing.TB, name, baseDSN string, options map[string]string) *DB {
	t.Helper()
	dsn, err := db.WithOptions(baseDSN, options)
	require.NoError(t, err)
	pool, err := db.NewPool(dsn)
	require.NoError(t, err)
	t.Cleanup(func() { _ = pool.Close() })
	return &DB{DB: pool, Name: name, DSN: dsn, runner: runner{t, func(ctx context.Context) (*sqlx.Conn, func(), error) {
		conn, err := pool.Connx(ctx)
		return conn, func() { _ = conn.Close() }, err
	}}}
}
