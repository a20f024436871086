package migration

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/tablebroker/tablebroker/internal/dbinfo"
	"github.com/tablebroker/tablebroker/internal/tsql"
)

// Table is the quoted name of a version table. Its columns are golang-migrate's,
// and it has one row, or none before the first migration.
type Table string

// State is what a version table says.
type State struct {
	Version int
	// Dirty is true if a migration to Version failed and may have left changes behind.
	Dirty bool
}

// ParseTable reads a name such as dbo.versions or [my versions], whose schema is then dbo.
func ParseTable(name string) (Table, error) {
	parts, err := tsql.Lex(name)
	if len(parts) == 1 {
		parts = append([]tsql.Token{{Kind: tsql.Word, Text: "dbo"}, {Kind: tsql.Symbol, Text: "."}}, parts...)
	}
	if err != nil || len(parts) != 3 || !parts[0].IsName() || !parts[1].Is(".") || !parts[2].IsName() {
		return "", fmt.Errorf("%q is not a table's name: write it as schema.name, with brackets around an unusual part", name)
	}
	if strings.EqualFold(parts[0].Value(), "broker") {
		return "", fmt.Errorf("the version table %s cannot be in the broker's own schema", name)
	}
	return Table(tsql.QuoteName(parts[0].Value()) + "." + tsql.QuoteName(parts[2].Value())), nil
}

// EnsureSQL returns the statement that creates the table if it is missing.
func (t Table) EnsureSQL() string {
	return fmt.Sprintf("IF OBJECT_ID(%s, N'U') IS NULL\n    CREATE TABLE %s (version bigint NOT NULL PRIMARY KEY, dirty bit NOT NULL);\n",
		tsql.QuoteString(string(t)), t)
}

// WriteSQL returns the statements that record state. They need a transaction.
func (t Table) WriteSQL(state State) string {
	empty := fmt.Sprintf("DELETE FROM %s;", t)
	if state == (State{Version: None}) {
		return empty
	}
	dirty := 0
	if state.Dirty {
		dirty = 1
	}
	return fmt.Sprintf("%s INSERT INTO %s (version, dirty) VALUES (%d, %d);", empty, t, state.Version, dirty)
}

// Read returns the table's state. A missing table counts as an empty one.
func (t Table) Read(ctx context.Context, server dbinfo.RowQuerier) (State, error) {
	state := State{Version: None}
	query := fmt.Sprintf("IF OBJECT_ID(%s, N'U') IS NOT NULL SELECT version, dirty FROM %s;", tsql.QuoteString(string(t)), t)
	err := server.QueryRowContext(ctx, query).Scan(&state.Version, &state.Dirty)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return State{}, fmt.Errorf("read %s: %w", t, err)
	}
	return state, nil
}

func (t Table) write(ctx context.Context, conn *sql.Conn, state State) error {
	if _, err := conn.ExecContext(ctx, Settings+" BEGIN TRANSACTION; "+t.WriteSQL(state)+" COMMIT TRANSACTION;"); err != nil {
		return fmt.Errorf("write %s: %w", t, err)
	}
	return nil
}
