// Package sqlconn takes connections out of a pool for work that changes session state.
package sqlconn

import (
	"context"
	"database/sql"
	"database/sql/driver"
)

// Discard ends conn's session instead of returning it to the pool, where an
// open transaction, a lock or an isolation level would outlive its owner.
func Discard(conn *sql.Conn) {
	_ = conn.Raw(func(any) error { return driver.ErrBadConn })
}

// WithSession gives work a connection of its own, and then discards it, which
// undoes whatever transaction, lock or setting work has left.
func WithSession(ctx context.Context, pool *sql.DB, work func(*sql.Conn) error) error {
	conn, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer Discard(conn)
	return work(conn)
}
