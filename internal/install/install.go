package install

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/tablebroker/tablebroker/internal/dbinfo"
	"github.com/tablebroker/tablebroker/internal/migration"
	"github.com/tablebroker/tablebroker/internal/sqlconn"
	"github.com/tablebroker/tablebroker/internal/sqlerror"
)

// Result is what an install did.
type Result struct {
	From, To int // Schema versions. From is 0 for a first install.
	Modules  int // How many procedures, views and functions were created, replaced or dropped.
}

func (r Result) String() string {
	switch {
	case r.From == 0:
		return fmt.Sprintf("installed schema version %d", r.To)
	case r.From != r.To:
		return fmt.Sprintf("upgraded from schema version %d to %d", r.From, r.To)
	case r.Modules > 0:
		return fmt.Sprintf("refreshed %d of the procedures, views and functions of schema version %d", r.Modules, r.To)
	}
	return fmt.Sprintf("schema version %d is up to date", r.To)
}

// Install brings the pool's database to the current release.
func Install(ctx context.Context, pool *sql.DB) (Result, error) {
	var result Result
	err := withCurrent(ctx, pool, func(release *Release, conn *sql.Conn) (err error) {
		result, err = release.Install(ctx, conn)
		return err
	})
	return result, err
}

func withCurrent(ctx context.Context, pool *sql.DB, work func(*Release, *sql.Conn) error) error {
	release, err := Current()
	if err != nil {
		return err
	}
	return sqlconn.WithSession(ctx, pool, func(conn *sql.Conn) error { return work(release, conn) })
}

// Install brings conn's database to this release, in one transaction. After an
// error the caller must end conn's session, which rolls it back.
func (r *Release) Install(ctx context.Context, conn *sql.Conn) (Result, error) {
	if err := run(ctx, conn, beginSQL, refuseOldLevelSQL, refuseForeignSchemaSQL, createSchemaSQL, r.refuseNewerSQL()); err != nil {
		return Result{}, err
	}
	state, err := versionTable.Read(ctx, conn)
	if err != nil {
		return Result{}, err
	}
	result := Result{From: max(state.Version, 0), To: r.tables.Latest()}
	var installed map[string]string
	if result.From > 0 {
		if installed, err = installedModules(ctx, conn); err != nil {
			return Result{}, err
		}
	}
	outdated := r.outdated(installed, result.From != result.To)
	result.Modules = len(outdated) + r.countRetired(installed)
	if result.From != result.To || result.Modules > 0 {
		if err := r.upgrade(ctx, conn, outdated, result.From > 0); err != nil {
			return Result{}, err
		}
	}
	return result, run(ctx, conn, "COMMIT TRANSACTION;")
}

func (r *Release) upgrade(ctx context.Context, conn *sql.Conn, outdated []module, hasModules bool) error {
	var verb string
	if err := conn.QueryRowContext(ctx, "SELECT "+verbSQL+";").Scan(&verb); err != nil {
		return err
	}
	engine, err := dbinfo.DetectEngine(ctx, conn)
	if err != nil {
		return err
	}
	finish := hookSQL("_AfterInstall")
	if hasModules {
		if err := run(ctx, conn, r.clearWaySQL(outdated)); err != nil {
			return err
		}
		finish = restoreGrantsSQL + finish
	}
	if _, err := (migration.Runner{Set: r.tables, Table: versionTable, Conn: conn}).Up(ctx); err != nil {
		return err
	}
	for _, m := range outdated {
		if err := m.forEngine(engine).definition(verb).Run(ctx, conn); err != nil {
			return err
		}
	}
	return run(ctx, conn, finish)
}

// installedModules maps each module's name, in lower case, to its definition.
func installedModules(ctx context.Context, conn *sql.Conn) (map[string]string, error) {
	rows, err := conn.QueryContext(ctx, "SELECT o.name, m.definition "+fromModules+";")
	if err != nil {
		return nil, fmt.Errorf("read the installed modules: %w", err)
	}
	defer func() { _ = rows.Close() }()
	definitions := map[string]string{}
	for rows.Next() {
		var name string
		var definition sql.NullString
		if err := rows.Scan(&name, &definition); err != nil {
			return nil, err
		}
		definitions[strings.ToLower(name)] = definition.String
	}
	return definitions, rows.Err()
}

// outdated lists the modules that are missing or differ, and the views and
// functions that were bound to something which changes.
func (r *Release) outdated(installed map[string]string, tablesChange bool) []module {
	var outdated []module
	changes := map[string]bool{}
	for _, m := range r.modules {
		rebind := !m.isProcedure() && (tablesChange || slices.ContainsFunc(m.mentions, func(name string) bool { return changes[name] }))
		if rebind || !m.matches(installed[m.key()]) {
			changes[m.key()] = true
			outdated = append(outdated, m)
		}
	}
	return outdated
}

func (r *Release) countRetired(installed map[string]string) int {
	retired := 0
	for key, definition := range installed {
		if strings.Contains(definition, mark) && !slices.ContainsFunc(r.modules, func(m module) bool { return m.key() == key }) {
			retired++
		}
	}
	return retired
}

func run(ctx context.Context, conn *sql.Conn, steps ...string) error {
	for _, step := range steps {
		if _, err := conn.ExecContext(ctx, step); err != nil {
			return sqlerror.Explain(err)
		}
	}
	return nil
}
