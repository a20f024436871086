// Package inspect holds the queries and repairs that the dashboard, the metrics
// and the command line share. It uses only the broker's public views and procedures.
package inspect

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/tablebroker/tablebroker/internal/db"
	"github.com/tablebroker/tablebroker/internal/sqlerror"
)

const (
	// PageSize is how many rows a list has.
	PageSize = 50
	// However many people are looking, they share a few connections, which close when they leave.
	maxConnections = 6
	idleLimit      = 2 * time.Minute
	// scanDisturbed is SQL Server's error for a read without locks whose rows moved.
	scanDisturbed = 601
	scanAttempts  = 3
)

// ErrNotFound matches the error for a queue or message that does not exist.
var ErrNotFound = errors.New("not found")

// Database is one database with the broker installed.
type Database struct {
	Name string // Its server and name, without secrets.
	pool *sqlx.DB
}

// Open does not connect.
func Open(dsn string) (*Database, error) {
	pool, err := db.NewPool(dsn)
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(maxConnections)
	pool.SetConnMaxIdleTime(idleLimit)
	pool.MapperFunc(func(field string) string { return field })
	return &Database{Name: db.Describe(dsn), pool: pool}, nil
}

func (d *Database) Close() error { return d.pool.Close() }

// Text is a string column in which NULL reads as empty.
type Text string

func (t *Text) Scan(source any) error {
	var text sql.NullString
	err := text.Scan(source)
	*t = Text(text.String)
	return err
}

// rows returns a query's result, which is never nil.
func rows[Row any](ctx context.Context, d *Database, query string, args ...any) ([]Row, error) {
	for attempt := 1; ; attempt++ {
		result := []Row{}
		err := d.pool.SelectContext(ctx, &result, query, args...)
		if attempt == scanAttempts || !sqlerror.HasNumber(err, scanDisturbed) {
			return result, sqlerror.Explain(err)
		}
	}
}

// row returns a query's first row, or says that what was sought is not found.
func row[Row any](ctx context.Context, d *Database, sought, query string, args ...any) (first Row, err error) {
	result, err := rows[Row](ctx, d, query, args...)
	if err != nil {
		return first, err
	}
	if len(result) == 0 {
		return first, fmt.Errorf("%s was %w", sought, ErrNotFound)
	}
	return result[0], nil
}

func optionalText(name, text string) sql.NamedArg {
	return sql.Named(name, sql.NullString{String: text, Valid: text != ""})
}

func optionalNumber(name string, number int64) sql.NamedArg {
	return sql.Named(name, sql.NullInt64{Int64: number, Valid: number != 0})
}
