// Package scratch gives the demo and the benchmark a schema of their own in a
// user's database, and afterwards leaves the database as it was.
package scratch

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/tablebroker/tablebroker/internal/db"
	"github.com/tablebroker/tablebroker/internal/dbinfo"
	"github.com/tablebroker/tablebroker/internal/install"
	"github.com/tablebroker/tablebroker/internal/sqlerror"
	brokersql "github.com/tablebroker/tablebroker/sql"
)

const cleanupLimit = 10 * time.Minute

// Space is a schema. Broker objects whose names begin with its name and a dot belong to it too.
type Space struct {
	*sqlx.DB
	DSN    string
	Schema string
	Engine dbinfo.Engine
	// InstallTime is how long installing the broker took, or zero if it was there.
	InstallTime time.Duration
}

// With runs work in a new space, installing the broker for that time if the database has none.
func With(ctx context.Context, dsn, purpose string, work func(*Space) error) (err error) {
	pool, err := db.Open(ctx, dsn)
	if err != nil {
		return err
	}
	defer pool.Close()
	s := &Space{DB: pool, DSN: dsn, Schema: purpose + "_" + strings.ToLower(rand.Text()[:6])}
	if s.Engine, err = dbinfo.DetectEngine(ctx, pool); err != nil {
		return err
	}
	if err := s.requireBroker(ctx); err != nil {
		return err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupLimit)
		defer cancel()
		if failed := s.remove(ctx); failed != nil {
			err = errors.Join(err, fmt.Errorf("remove schema %s: %w", s.Schema, failed))
		}
	}()
	if err := s.Run(ctx, "CREATE SCHEMA {s};"); err != nil {
		return err
	}
	return work(s)
}

// requireBroker never upgrades: that is for the database's owner to decide.
func (s *Space) requireBroker(ctx context.Context) error {
	version, err := dbinfo.InstalledVersion(ctx, s.DB)
	switch {
	case err != nil || version == brokersql.SchemaVersion():
		return sqlerror.Explain(err)
	case version != 0:
		return fmt.Errorf("the database has broker schema version %d, and this program needs %d: use another database, or run `activator install`",
			version, brokersql.SchemaVersion())
	}
	began := time.Now()
	_, err = install.Install(ctx, s.DB.DB)
	s.InstallTime = time.Since(began)
	return err
}

// Named puts the schema's name in place of each {s}.
func (s *Space) Named(text string) string { return strings.ReplaceAll(text, "{s}", s.Schema) }

// Run runs batches in order, with the schema's name in place of each {s}.
func (s *Space) Run(ctx context.Context, batches ...string) error {
	for _, batch := range batches {
		if _, err := s.ExecContext(ctx, s.Named(batch)); err != nil {
			return sqlerror.Explain(err)
		}
	}
	return nil
}

// removals lists, in an order that respects dependencies, a query for names and the statement that drops each.
var removals = []struct{ names, drop string }{
	// Dropping a service would file its waiting messages one by one, only for them to be deleted.
	{"SELECT Name FROM broker.Queues", "DELETE FROM broker._Messages WHERE StorageState = 0 AND QueueId = (SELECT QueueId FROM broker.Queues WHERE Name = @p1);"},
	{"SELECT Name FROM broker.Services", "EXEC broker.DropService @p1, @Force = 1;"},
	{"SELECT Name FROM broker.Queues WHERE HandlerKind = 'CALL'", "EXEC broker.DropAsync @p1, @Force = 1;"},
	{"SELECT Name FROM broker.Queues", "EXEC broker.DropQueue @p1, @Force = 1;"},
	{"SELECT Name FROM broker.Contracts", "EXEC broker.DropContract @p1, @Force = 1;"},
	{"SELECT Name FROM broker.MessageTypes", "EXEC broker.DropMessageType @p1, @Force = 1;"},
	{"SELECT N'{s}.' + name FROM sys.procedures WHERE schema_id = SCHEMA_ID(N'{s}')", "EXEC (N'DROP PROCEDURE ' + @p1);"},
	{"SELECT N'{s}.' + name FROM sys.tables WHERE schema_id = SCHEMA_ID(N'{s}')", "EXEC (N'DROP TABLE ' + @p1);"},
}

func (s *Space) remove(ctx context.Context) error {
	for _, removal := range removals {
		var names []string
		if err := s.SelectContext(ctx, &names, s.Named(removal.names)); err != nil {
			return sqlerror.Explain(err)
		}
		for _, name := range names {
			if !strings.HasPrefix(name, s.Schema+".") {
				continue
			}
			if _, err := s.ExecContext(ctx, removal.drop, name); err != nil {
				return sqlerror.Explain(err)
			}
		}
	}
	if err := s.Run(ctx, "IF SCHEMA_ID(N'{s}') IS NOT NULL DROP SCHEMA {s};"); err != nil || s.InstallTime == 0 {
		return err
	}
	return install.Uninstall(ctx, s.DB.DB, false)
}
