package contracts

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"io/fs"

	"github.com/tablebroker/tablebroker/internal/install"
	"github.com/tablebroker/tablebroker/internal/migration"
	"github.com/tablebroker/tablebroker/internal/sqlconn"
	"github.com/tablebroker/tablebroker/internal/sqlerror"
)

const (
	// DefaultVersionTable records which of your migrations have run. It is not
	// golang-migrate's default, where another directory's version may already be.
	DefaultVersionTable = "dbo.broker_migrations"
	// NoVersion is the version before the first migration.
	NoVersion = migration.None
)

// ErrDirty means that a migration failed after it had committed something.
// Repair the database by hand, then call [Migrations.Force].
var ErrDirty = migration.ErrDirty

// Install creates or upgrades the broker schema, as the command activator install does.
// It is safe to call at every start, from several processes at once.
func Install(ctx context.Context, pool *sql.DB) error {
	if _, err := install.Install(ctx, pool); err != nil {
		return fmt.Errorf("install the broker: %w", err)
	}
	return nil
}

// Migrations is a directory of golang-migrate files, such as 0001_orders.up.sql
// and 0001_orders.down.sql. A file may have GO batches, and commits together
// with its version or not at all. Processes that migrate at once take turns.
type Migrations struct {
	Files fs.FS
	Dir   string // The directory in Files. Empty means its root.
	Table string // The version table, created when needed. Empty means DefaultVersionTable.
}

// Up applies every pending migration. It returns the files that it applied, also with an error.
func (m Migrations) Up(ctx context.Context, pool *sql.DB) (applied []string, err error) {
	err = m.exclusively(ctx, pool, func(runner migration.Runner) (err error) {
		applied, err = runner.Up(ctx)
		return err
	})
	return applied, err
}

// Down undoes the last count migrations, or all if there are fewer. It returns
// the files that it applied, also with an error.
func (m Migrations) Down(ctx context.Context, pool *sql.DB, count int) (applied []string, err error) {
	if count < 1 {
		return nil, fmt.Errorf("the number of migrations to undo must be at least 1, not %d", count)
	}
	err = m.exclusively(ctx, pool, func(runner migration.Runner) (err error) {
		applied, err = runner.Down(ctx, count)
		return err
	})
	return applied, err
}

// Force records that the database is at a version, or at [NoVersion], and runs no file.
func (m Migrations) Force(ctx context.Context, pool *sql.DB, version int) error {
	return m.exclusively(ctx, pool, func(runner migration.Runner) error { return runner.Force(ctx, version) })
}

// Version returns the database's version, or [NoVersion], and whether the
// migration to it failed part-way. It changes nothing and needs no Files.
func (m Migrations) Version(ctx context.Context, pool *sql.DB) (version int, dirty bool, err error) {
	table, err := m.table()
	if err != nil {
		return NoVersion, false, err
	}
	state, err := table.Read(ctx, pool)
	return state.Version, state.Dirty, err
}

func (m Migrations) table() (migration.Table, error) {
	return migration.ParseTable(cmp.Or(m.Table, DefaultVersionTable))
}

func (m Migrations) exclusively(ctx context.Context, pool *sql.DB, work func(migration.Runner) error) error {
	table, err := m.table()
	if err != nil {
		return err
	}
	set, err := migration.Load(m.Files, cmp.Or(m.Dir, "."))
	if err != nil {
		return err
	}
	return sqlconn.WithSession(ctx, pool, func(conn *sql.Conn) error {
		prepare := migration.Settings + migration.LockSQL("Tablebroker migrate", migration.SessionLock) + table.EnsureSQL()
		if _, err := conn.ExecContext(ctx, prepare); err != nil {
			return fmt.Errorf("prepare %s: %w", table, sqlerror.Explain(err))
		}
		return work(migration.Runner{Set: set, Table: table, Conn: conn})
	})
}
