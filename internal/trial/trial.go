// Package trial starts a sandbox that has the broker installed.
package trial

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/tablebroker/tablebroker/internal/db"
	"github.com/tablebroker/tablebroker/internal/install"
	"github.com/tablebroker/tablebroker/internal/sandbox"
	"github.com/tablebroker/tablebroker/internal/sqlconn"
)

// Database is the name of the database that has the broker.
const Database = "sandbox"

// Start starts a sandbox, and installs or upgrades the broker in [Database].
func Start(ctx context.Context, config sandbox.Config) (*sandbox.Server, error) {
	server, err := sandbox.Start(config)
	if err != nil {
		return nil, err
	}
	if err := prepare(ctx, server.DSN("master")); err != nil {
		return nil, errors.Join(fmt.Errorf("install the broker in the sandbox: %w", err), server.Close())
	}
	return server, nil
}

func prepare(ctx context.Context, dsn string) error {
	release, err := install.Current()
	if err != nil {
		return err
	}
	pool, err := db.NewPool(dsn)
	if err != nil {
		return err
	}
	defer pool.Close()
	return sqlconn.WithSession(ctx, pool.DB, func(conn *sql.Conn) error {
		for _, step := range []string{"IF DB_ID(N'" + Database + "') IS NULL CREATE DATABASE " + Database, "USE " + Database} {
			if _, err := conn.ExecContext(ctx, step); err != nil {
				return err
			}
		}
		_, err := release.Install(ctx, conn)
		return err
	})
}
