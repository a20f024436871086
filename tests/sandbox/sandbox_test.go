// Package sandbox tests the sandbox through its clients.
package sandbox

import (
	"context"
	"database/sql"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/sandbox"
	"github.com/tablebroker/tablebroker/internal/sqlerror"
)

func start(t testing.TB, config sandbox.Config) *sandbox.Server {
	t.Helper()
	server, err := sandbox.Start(config)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })
	return server
}

func open(t testing.TB, dsn string) *sql.DB {
	t.Helper()
	pool, err := sql.Open("sqlserver", dsn)
	require.NoError(t, err)
	t.Cleanup(func() { _ = pool.Close() })
	return pool
}

// fresh connects to a new sandbox and runs each batch.
func fresh(t testing.TB, batches ...string) *sql.DB {
	t.Helper()
	pool := open(t, start(t, sandbox.Config{}).DSN(""))
	for _, batch := range batches {
		exec(t, pool, batch)
	}
	return pool
}

// querier is a pool, a connection or a transaction.
type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

func exec(t testing.TB, on querier, query string, args ...any) sql.Result {
	t.Helper()
	result, err := on.ExecContext(t.Context(), query, args...)
	require.NoError(t, err, query)
	return result
}

func scalar[T any](t testing.TB, on querier, query string, args ...any) (result T) {
	t.Helper()
	require.NoError(t, on.QueryRowContext(t.Context(), query, args...).Scan(&result), query)
	return result
}

func requireNumber(t testing.TB, number int, err error) {
	t.Helper()
	cause, ok := sqlerror.Cause(err)
	require.True(t, ok, "expected error %d from the server, got %v", number, err)
	require.Equal(t, number, cause.Number, cause.Message)
}
