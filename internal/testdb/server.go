package testdb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/db"
	"github.com/tablebroker/tablebroker/internal/dbinfo"
	"github.com/tablebroker/tablebroker/internal/sandbox"
	"github.com/tablebroker/tablebroker/internal/sqlconn"
)

func externalDSN() string { return os.Getenv("BROKER_TEST_DSN") }

// server is where test databases are created.
type server struct {
	dsn    string
	engine dbinfo.Engine
	admin  *sqlx.DB
}

var external = sync.OnceValues(func() (server, error) { return connect(externalDSN()) })

func connect(dsn string) (server, error) {
	ctx, cancel := context.WithTimeout(context.Background(), WaitTimeout)
	defer cancel()
	admin, err := db.Open(ctx, dsn)
	if err != nil {
		return server{}, err
	}
	engine, err := dbinfo.DetectEngine(ctx, admin)
	if engine == dbinfo.Babelfish {
		// Its parser takes seconds over a connection's first install, and a tenth of that over the next.
		admin.SetMaxOpenConns(1)
	}
	return server{dsn: dsn, engine: engine, admin: admin}, err
}

func serverFor(t testing.TB) server {
	t.Helper()
	if externalDSN() == "" {
		return startSandbox(t)
	}
	host, err := external()
	require.NoError(t, err, "BROKER_TEST_DSN")
	return host
}

func (s server) createDatabase(ctx context.Context, name string, prepare func(*sql.Conn) error) (err error) {
	conn, err := s.admin.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	poll(func() bool {
		_, err = conn.ExecContext(ctx, "CREATE DATABASE "+name+";")
		// Babelfish lets the creation of two databases collide.
		return err == nil || !strings.Contains(err.Error(), "tuple concurrently updated")
	})
	if err != nil {
		return fmt.Errorf("create %s: %w", name, err)
	}
	var steps []string
	if setting := snapshotSetting(); setting != "" {
		steps = append(steps, fmt.Sprintf("ALTER DATABASE %s SET READ_COMMITTED_SNAPSHOT %s;", name, setting))
	}
	for _, step := range append(steps, "USE "+name+";") {
		if _, err := conn.ExecContext(ctx, step); err != nil {
			return fmt.Errorf("%s: %w", step, err)
		}
	}
	if err := prepare(conn); err != nil {
		sqlconn.Discard(conn)
		return errors.Join(err, s.dropDatabase(name))
	}
	_, err = conn.ExecContext(ctx, "USE master;")
	return err
}

// snapshotSetting is ON, OFF, or empty for the engine's default.
func snapshotSetting() string { return strings.ToUpper(os.Getenv("BROKER_TEST_RCSI")) }

// dropDatabase keeps trying, because the server ends the test's sessions a little after they are closed.
func (s server) dropDatabase(name string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*WaitTimeout)
	defer cancel()
	drop := "DROP DATABASE " + name + ";"
	if s.engine == dbinfo.SQLServer {
		drop = "ALTER DATABASE " + name + " SET SINGLE_USER WITH ROLLBACK IMMEDIATE; " + drop
	}
	var err error
	if !poll(func() bool { _, err = s.admin.ExecContext(ctx, drop); return err == nil }) {
		return fmt.Errorf("drop %s, to which the test may have left a connection open: %w", name, err)
	}
	return nil
}

func startSandbox(t testing.TB) server {
	t.Helper()
	box, err := sandbox.Start(sandbox.Config{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, box.Close()) })
	host, err := connect(box.DSN("master"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = host.admin.Close() })
	return host
}
