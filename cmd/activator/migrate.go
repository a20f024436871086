package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"

	"github.com/jmoiron/sqlx"
	"github.com/spf13/cobra"

	"github.com/tablebroker/tablebroker/contracts"
	"github.com/tablebroker/tablebroker/internal/port"
)

// migrator is what the migrate commands share.
type migrator struct {
	*app
	dir, table string
	port       bool
}

func newMigrateCommand(a *app) *cobra.Command {
	m := &migrator{app: a}
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Run your own migrations, such as those that declare contracts and queues",
		Long: `Run golang-migrate files, named like 0001_orders.up.sql and 0001_orders.down.sql.
A file may have GO batches, and commits with its version or not at all.`,
		Example: "  activator migrate up --dir migrations",
		// Without these, a mistyped subcommand would print the help and succeed.
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usageError(errors.New("choose one of up, down, version and force"))
		},
	}
	cmd.PersistentFlags().StringVar(&m.dir, "dir", "migrations", "`directory` with the .sql files")
	cmd.PersistentFlags().StringVar(&m.table, "table", contracts.DefaultVersionTable, "`name` of the version table")
	cmd.PersistentFlags().BoolVar(&m.port, "port", false, "translate native Service Broker statements while applying")
	cmd.AddCommand(m.upCommand(), m.downCommand(), m.versionCommand(), m.forceCommand())
	return cmd
}

func (m *migrator) upCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "up",
		Short:   "Apply every pending migration",
		Example: "  activator migrate up --dir migrations",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return m.apply(cmd, m.migrations().Up)
		},
	}
}

func (m *migrator) downCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "down [COUNT | all]",
		Short:   "Undo the last migration, or several",
		Example: "  activator migrate down --dir migrations\n  activator migrate down all --dir migrations",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			count, err := numberOr(append(args, "1")[0], "all", math.MaxInt)
			if err != nil {
				return err
			}
			return m.apply(cmd, func(ctx context.Context, pool *sql.DB) ([]string, error) {
				return m.migrations().Down(ctx, pool, count)
			})
		},
	}
}

func (m *migrator) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the database's version",
		Example: "  activator migrate version",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return m.apply(cmd, func(context.Context, *sql.DB) ([]string, error) { return nil, nil })
		},
	}
}

func (m *migrator) forceCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "force {VERSION | none}",
		Short:   "Record a version after a repair by hand, and run no file",
		Example: "  activator migrate force 3 --dir migrations",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			forced, err := numberOr(args[0], "none", contracts.NoVersion)
			if err != nil {
				return err
			}
			return m.apply(cmd, func(ctx context.Context, pool *sql.DB) ([]string, error) {
				return nil, m.migrations().Force(ctx, pool, forced)
			})
		},
	}
}

func (m *migrator) migrations() contracts.Migrations {
	files := os.DirFS(m.dir)
	if m.port {
		files = port.FS{Native: files, Report: os.Stderr}
	}
	return contracts.Migrations{Files: files, Table: m.table}
}

// apply prints the files that change ran, and the version that it led to.
func (m *migrator) apply(cmd *cobra.Command, change func(context.Context, *sql.DB) ([]string, error)) error {
	return m.withDatabase(cmd.Context(), func(pool *sqlx.DB) error {
		files, err := change(cmd.Context(), pool.DB)
		for _, file := range files {
			fmt.Fprintln(cmd.OutOrStdout(), "applied", file)
		}
		if err != nil {
			return fmt.Errorf("migrate from %s: %w", m.dir, err)
		}
		current, dirty, err := m.migrations().Version(cmd.Context(), pool.DB)
		switch {
		case err != nil:
			return err
		case dirty:
			return fmt.Errorf("version %d: %w", current, contracts.ErrDirty)
		case current == contracts.NoVersion:
			fmt.Fprintln(cmd.OutOrStdout(), "version none")
		default:
			fmt.Fprintln(cmd.OutOrStdout(), "version", current)
		}
		return nil
	})
}

// numberOr reads a whole number, or a word that stands for meaning.
func numberOr(argument, word string, meaning int) (int, error) {
	if argument == word {
		return meaning, nil
	}
	number, err := strconv.Atoi(argument)
	if err != nil {
		return 0, usageError(fmt.Errorf("expected a whole number or %q, not %q", word, argument))
	}
	return number, nil
}
