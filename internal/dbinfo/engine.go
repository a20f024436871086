// Package dbinfo reads the server's engine and the installed schema version.
package dbinfo

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
)

// Engine is a kind of server. Its value is its name for people.
type Engine string

// The supported engines. SQLServer includes Azure SQL.
const (
	SQLServer Engine = "SQL Server"
	Babelfish Engine = "Babelfish"
	Sandbox   Engine = "Tablebroker sandbox"
)

// RowQuerier is a pool, a connection or a transaction.
type RowQuerier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// DetectEngine asks the server what it is.
func DetectEngine(ctx context.Context, server RowQuerier) (Engine, error) {
	var version string
	if err := server.QueryRowContext(ctx, "SELECT @@VERSION;").Scan(&version); err != nil {
		return "", fmt.Errorf("read the server's version: %w", err)
	}
	for _, engine := range []Engine{Babelfish, Sandbox} {
		if strings.Contains(version, string(engine)) {
			return engine, nil
		}
	}
	return SQLServer, nil
}
