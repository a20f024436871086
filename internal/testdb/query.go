package testdb

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/jmoiron/sqlx/reflectx"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/sqlerror"
	"github.com/tablebroker/tablebroker/internal/tsql"
)

const pollInterval = 20 * time.Millisecond

// Target is a [*DB] or a [*Session].
type Target interface{ base() runner }

// runner sends T-SQL and reports failures to a test.
type runner struct {
	t      testing.TB
	borrow func(context.Context) (conn *sqlx.Conn, giveBack func(), err error)
}

func (r runner) base() runner { return r }

func (r runner) withConn(work func(context.Context, *sqlx.Conn) error) error {
	// The test's own context has ended by the time that its cleanups run.
	ctx, cancel := context.WithTimeout(context.Background(), WaitTimeout)
	defer cancel()
	conn, giveBack, err := r.borrow(ctx)
	if err != nil {
		return err
	}
	defer giveBack()
	return work(ctx, conn)
}

// Try runs a script's GO batches on one connection, each with args, and returns the first error.
func (r runner) Try(script string, args ...any) error {
	batches, err := tsql.Split(script)
	if err != nil {
		return err
	}
	return r.withConn(func(ctx context.Context, conn *sqlx.Conn) error {
		for _, batch := range batches {
			for range batch.Repeat {
				if _, err := conn.ExecContext(ctx, batch.Text, args...); err != nil {
					return fmt.Errorf("the batch at line %d: %w", batch.Line, sqlerror.Explain(err))
				}
			}
		}
		return nil
	})
}

// Run is Try for a script that must succeed.
func (r runner) Run(script string, args ...any) {
	r.t.Helper()
	require.NoError(r.t, r.Try(script, args...))
}

// Fails requires that the script's first error has the number, and returns its message.
func (r runner) Fails(number int, script string, args ...any) string {
	r.t.Helper()
	err := r.Try(script, args...)
	cause, ok := sqlerror.Cause(err)
	require.True(r.t, ok, "expected error %d from the server, got %v", number, err)
	require.Equal(r.t, number, cause.Number, cause.Message)
	return cause.Message
}

var exactNames = reflectx.NewMapper("db")

// Rows returns a query's first result set. Fields match columns by exact name or db tag.
func Rows[T any](target Target, query string, args ...any) []T {
	r := target.base()
	r.t.Helper()
	var result []T
	err := r.withConn(func(ctx context.Context, conn *sqlx.Conn) error {
		named := *conn
		named.Mapper = exactNames
		return named.SelectContext(ctx, &result, query, args...)
	})
	require.NoError(r.t, sqlerror.Explain(err), query)
	return result
}

// Column returns the values of a query's only column.
func Column[T any](target Target, query string, args ...any) []T {
	target.base().t.Helper()
	return Rows[T](target, query, args...)
}

// Value returns a query's only row.
func Value[T any](target Target, query string, args ...any) T {
	t := target.base().t
	t.Helper()
	rows := Rows[T](target, query, args...)
	require.Len(t, rows, 1, query)
	return rows[0]
}

// WaitFor waits until a query returns one row, equal to expected.
func WaitFor[T comparable](target Target, expected T, query string, args ...any) {
	t := target.base().t
	t.Helper()
	var got []T
	if !poll(func() bool { got = Rows[T](target, query, args...); return len(got) == 1 && got[0] == expected }) {
		t.Fatalf("waited %s for %v, but still got %v from: %s", WaitTimeout, expected, got, query)
	}
}

// WaitUntil waits until condition returns true. It calls condition on the test's goroutine.
func WaitUntil(t testing.TB, description string, condition func() bool) {
	t.Helper()
	if !poll(condition) {
		t.Fatalf("waited %s for: %s", WaitTimeout, description)
	}
}

func poll(condition func() bool) bool {
	for deadline := time.Now().Add(WaitTimeout); !condition(); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
