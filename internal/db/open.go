// Package db parses connection strings and opens connections with safe settings.
package db

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/jmoiron/sqlx"
	mssql "github.com/microsoft/go-mssqldb"
	"github.com/microsoft/go-mssqldb/azuread"
)

// idleConnections replaces database/sql's default of 2, under which a busy
// pool keeps paying for new logins.
const idleConnections = 32

// NewConnector returns a connector for a SQL login or, when the DSN has
// fedauth, for Microsoft Entra. It does not connect. Off the loopback address
// the connection is encrypted and verified unless the DSN says otherwise.
func NewConnector(dsn string) (*mssql.Connector, error) {
	settings, err := parseDSN(dsn)
	if err != nil {
		return nil, err
	}
	connector, err := azuread.NewConnector(settings.withSafeDefaults().dsn())
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadDSN, err)
	}
	return connector, nil
}

// NewPool returns a pool for dsn without connecting, for callers that must
// outlast a server which is down when they start.
func NewPool(dsn string) (*sqlx.DB, error) {
	connector, err := NewConnector(dsn)
	if err != nil {
		return nil, err
	}
	pool := sql.OpenDB(connector)
	pool.SetMaxIdleConns(idleConnections)
	// sqlx picks the @p1 placeholder style by this name.
	return sqlx.NewDb(pool, "sqlserver"), nil
}

// Open returns a pool for dsn once a first connection has succeeded.
func Open(ctx context.Context, dsn string) (*sqlx.DB, error) {
	pool, err := NewPool(dsn)
	if err != nil {
		return nil, err
	}
	if err := pool.PingContext(ctx); err != nil {
		_ = pool.Close()
		return nil, fmt.Errorf("connect to %s: %w", Describe(dsn), err)
	}
	return pool, nil
}
