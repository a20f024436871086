// Package demo tells the main story: a slow procedure is made asynchronous,
// called five times, and run by the activator.
package demo

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tablebroker/tablebroker/activation"
	"github.com/tablebroker/tablebroker/internal/db"
	"github.com/tablebroker/tablebroker/internal/dbinfo"
	"github.com/tablebroker/tablebroker/internal/scratch"
	"github.com/tablebroker/tablebroker/internal/sqlerror"
	"github.com/tablebroker/tablebroker/internal/tsql"
)

const (
	createTable     = "CREATE TABLE {s}.Log (Message nvarchar(200) NOT NULL, LoggedAt datetime2 NOT NULL);"
	createProcedure = `CREATE PROCEDURE {s}.usp_WriteLog @Message nvarchar(200) AS
BEGIN
    %s
    IF @Message = N'fourth' THROW 50000, N'This one fails on purpose.', 1;
    INSERT INTO {s}.Log (Message, LoggedAt) VALUES (@Message, SYSUTCDATETIME());
END;`
	makeAsync = "EXEC broker.MakeAsync @Procedure = N'{s}.usp_WriteLog';"

	halfASecond            = "WAITFOR DELAY '00:00:00.500';"
	halfASecondOnBabelfish = "DECLARE @Slept varchar(1) = CAST(pg_catalog.pg_sleep(0.5) AS text);"

	demoTimeout = 2 * time.Minute
)

var messages = []string{"first", "second", "third", "fourth", "fifth"}

type demo struct {
	*scratch.Space
	out io.Writer
}

// Run shows the story on the database that dsn names, and removes what it made.
func Run(ctx context.Context, dsn string, out io.Writer) error {
	return scratch.With(ctx, dsn, "demo", func(space *scratch.Space) error {
		d := demo{space, out}
		if err := d.declare(ctx); err != nil {
			return err
		}
		if err := d.callAndHandle(ctx); err != nil {
			return err
		}
		return d.showResults(ctx)
	})
}

func (d demo) say(format string, args ...any) { fmt.Fprintf(d.out, format+"\n", args...) }

func (d demo) show(statement string) {
	d.say("    %s", strings.ReplaceAll(d.Named(statement), "\n", "\n    "))
}

func (d demo) declare(ctx context.Context) error {
	delay := halfASecond
	if d.Engine == dbinfo.Babelfish {
		delay = halfASecondOnBabelfish
	}
	procedure := fmt.Sprintf(createProcedure, delay)
	d.say("Connected to %s at %s.\n\n1. A logging procedure that takes half a second:\n", d.Engine, db.Describe(d.DSN))
	d.show(procedure)
	d.say("\n2. One line gives it an asynchronous wrapper:\n")
	d.show(makeAsync)
	return d.Run(ctx, createTable, procedure, makeAsync)
}

func (d demo) callAndHandle(ctx context.Context) error {
	ctx, stop := context.WithTimeout(ctx, demoTimeout)
	defer stop()
	reports := make(chan activation.Report)
	activator, err := activation.New(d.DSN, activation.Config{
		Queues: []string{d.Named("{s}.usp_WriteLog")},
		OnBatch: func(report activation.Report) {
			select {
			case reports <- report:
			case <-ctx.Done():
			}
		},
	})
	if err != nil {
		return err
	}
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error { return activator.Run(running) })
	group.Go(func() error {
		defer stop()
		began := time.Now()
		if err := d.call(running); err != nil {
			return err
		}
		return d.follow(running, began, reports)
	})
	return group.Wait()
}

func (d demo) call(ctx context.Context) error {
	d.say("\n3. Five calls return at once:\n")
	conn, err := d.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	for _, message := range messages {
		began := time.Now()
		if _, err := conn.ExecContext(ctx, d.Named("{s}.usp_WriteLogAsync"), sql.Named("Message", message)); err != nil {
			return sqlerror.Explain(err)
		}
		call := fmt.Sprintf("EXEC %s.usp_WriteLogAsync @Message = %s;", d.Schema, tsql.QuoteString(message))
		d.say("    %-62s -- %.1f ms", call, time.Since(began).Seconds()*1000)
	}
	var logged int
	if err := conn.QueryRowContext(ctx, d.Named("SELECT COUNT(*) FROM {s}.Log WITH (NOLOCK);")).Scan(&logged); err != nil {
		return sqlerror.Explain(err)
	}
	d.say("\n   All five have returned, and %d have finished.", logged)
	return nil
}

func (d demo) follow(ctx context.Context, began time.Time, reports <-chan activation.Report) error {
	d.say("\n4. The activator runs them in the background, in order:\n")
	for handled, errored := 0, 0; handled+errored < len(messages); {
		select {
		case report := <-reports:
			handled, errored = handled+report.Handled, errored+report.Errored
			waiting := len(messages) - handled - errored
			d.say("    %4.1f s  [%s%s]  %d done, %d errored, %d waiting", time.Since(began).Seconds(),
				strings.Repeat("#", handled+errored), strings.Repeat(".", waiting), handled, errored, waiting)
		case <-ctx.Done():
			return errors.Join(errors.New("the calls did not finish"), ctx.Err())
		}
	}
	return nil
}

func (d demo) showResults(ctx context.Context) error {
	var logged []struct {
		Message  string    `db:"Message"`
		LoggedAt time.Time `db:"LoggedAt"`
	}
	var errored []struct {
		Body         string `db:"Body"`
		ErrorNumber  int    `db:"ErrorNumber"`
		ErrorMessage string `db:"ErrorMessage"`
	}
	const (
		readLog     = "SELECT Message, LoggedAt FROM {s}.Log ORDER BY LoggedAt;"
		readErrored = "SELECT Body, ErrorNumber, ErrorMessage FROM broker.ErroredMessages WHERE QueueName = N'{s}.usp_WriteLog';"
	)
	if err := errors.Join(d.SelectContext(ctx, &logged, d.Named(readLog)), d.SelectContext(ctx, &errored, d.Named(readErrored))); err != nil {
		return sqlerror.Explain(err)
	}

	table := tabwriter.NewWriter(d.out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n5. The failed call wrote no row, and was kept with its error:\n\n    %s\n\n", d.Named(readLog))
	for _, row := range logged {
		fmt.Fprintf(table, "      %s\t%s\n", row.Message, row.LoggedAt.Format("15:04:05.000"))
	}
	fmt.Fprintf(table, "\n    %s\n\n", d.Named(readErrored))
	for _, row := range errored {
		fmt.Fprintf(table, "      %s\t%d\t%s\n", row.Body, row.ErrorNumber, row.ErrorMessage)
	}
	fmt.Fprintf(table, "\n%d rows logged, %d errored.\n", len(logged), len(errored))
	return table.Flush()
}
