package bench

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tablebroker/tablebroker/activation"
	"github.com/tablebroker/tablebroker/internal/scratch"
	"github.com/tablebroker/tablebroker/internal/sqlconn"
	"github.com/tablebroker/tablebroker/internal/sqlerror"
)

// PerSecond is the unit of every rate.
const PerSecond = "/s"

// stallLimit is how long a drain may go without progress.
const stallLimit = 2 * time.Minute

// Body is the 200 characters that every message carries.
var Body = strings.Repeat("0123456789", 20)

// queueNames are all that the measures declare. The harness's activator serves no others.
var queueNames = []string{
	"One", "Four", "Unbatched", "Own", "Sent", "Keyed", "Timely", "Plain", "Xml", "Table", "Large", "Front", "Back", "Deep", "Held", "Failing",
}

// Harness is what measures share: a table for handlers to write to, one connection for sends, and a running activator.
type Harness struct {
	*scratch.Space
	conn      *sql.Conn
	options   Options
	warmingUp bool

	mutex    sync.Mutex
	watchers map[string]chan<- batch
}

type batch struct {
	activation.Report
	ended time.Time
}

func withHarness(ctx context.Context, space *scratch.Space, options Options, work func(context.Context, *Harness) error) error {
	r := &Harness{Space: space, options: options, watchers: map[string]chan<- batch{}}
	if err := r.Run(ctx, "CREATE TABLE {s}.Sink (Body nvarchar(max) NULL);", handlerNamed("Handle")); err != nil {
		return err
	}
	config := activation.Config{OnBatch: r.observe}
	for _, name := range queueNames {
		config.Queues = append(config.Queues, r.name(name))
	}
	activator, err := activation.New(space.DSN, config)
	if err != nil {
		return err
	}
	activator.Handle(r.name("Go"), func(ctx context.Context, tx *sql.Tx, message activation.Message) error {
		_, err := tx.ExecContext(ctx, r.name("Handle"), sql.Named("Body", message.Body))
		return err
	})

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return activator.Run(ctx) })
	group.Go(func() error {
		defer activator.Abort()
		return sqlconn.WithSession(ctx, space.DB.DB, func(conn *sql.Conn) error {
			r.conn = conn
			return work(ctx, r)
		})
	})
	return group.Wait()
}

// handlerNamed is the handler of every measure: it inserts one row.
func handlerNamed(name string) string {
	return "CREATE PROCEDURE {s}.[" + name + "] @Body nvarchar(max) AS INSERT INTO {s}.Sink (Body) VALUES (@Body);"
}

func (r *Harness) name(object string) string { return r.Schema + "." + object }

// Size scales a number of messages. A warm-up uses fewer.
func (r *Harness) Size(messages int) int {
	scale := r.options.Scale
	if r.warmingUp {
		scale /= 4
	}
	return max(1, int(float64(messages)*scale))
}

func (r *Harness) observe(report activation.Report) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if watcher := r.watchers[report.Queue]; watcher != nil {
		watcher <- batch{report, time.Now()}
	}
}

// watch delivers a queue's batches until stop is called.
func (r *Harness) watch(queue string) (batches <-chan batch, stop func()) {
	const room = 1 << 12
	channel := make(chan batch, room)
	set := func(watcher chan<- batch) {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.watchers[r.name(queue)] = watcher
	}
	set(channel)
	return channel, func() { set(nil) }
}

// await takes batches until count messages have been handled or errored, and returns when the first began and the last ended.
func await(ctx context.Context, batches <-chan batch, count int) (began, ended time.Time, done int, err error) {
	for done < count {
		select {
		case b := <-batches:
			if began.IsZero() {
				began = b.ended.Add(-b.Duration)
			}
			ended, done = b.ended, done+b.Handled+b.Errored
		case <-time.After(stallLimit):
			return began, ended, done, fmt.Errorf("only %d of %d messages were handled; see broker.QueueHealth", done, count)
		case <-ctx.Done():
			return began, ended, done, ctx.Err()
		}
	}
	return began, ended, done, nil
}

// exec runs T-SQL on the harness's own connection, which keeps its compiled procedures.
func (r *Harness) exec(ctx context.Context, statement string, args ...any) error {
	_, err := r.conn.ExecContext(ctx, r.Named(statement), args...)
	return sqlerror.Explain(err)
}

func (r *Harness) pause(ctx context.Context, queue string) error {
	return r.exec(ctx, "broker.PauseQueue", sql.Named("Queue", r.name(queue)))
}

// release resumes a filled queue, and returns the rate from its first batch to its last.
func (r *Harness) release(ctx context.Context, queue string, count int) (float64, error) {
	batches, stop := r.watch(queue)
	defer stop()
	if err := r.exec(ctx, "broker.ResumeQueue", sql.Named("Queue", r.name(queue))); err != nil {
		return 0, err
	}
	began, ended, done, err := await(ctx, batches, count)
	if err != nil {
		return 0, err
	}
	return float64(done) / ended.Sub(began).Seconds(), r.pause(ctx, queue)
}

// drain fills a paused queue, times its draining, and checks that each message's row is there.
func (r *Harness) drain(ctx context.Context, queue string, count int, fill func() error) (float64, error) {
	if err := r.pause(ctx, queue); err != nil {
		return 0, err
	}
	if err := fill(); err != nil {
		return 0, err
	}
	rate, err := r.release(ctx, queue, count)
	if err != nil {
		return 0, err
	}
	return rate, r.expectRows(ctx, count)
}

func (r *Harness) expectRows(ctx context.Context, count int) error {
	var rows int
	if err := r.conn.QueryRowContext(ctx, r.Named("SELECT COUNT(*) FROM {s}.Sink;")).Scan(&rows); err != nil || rows == count {
		return sqlerror.Explain(err)
	}
	return fmt.Errorf("the handler wrote %d rows for %d messages", rows, count)
}

// repeat runs a statement count times inside the server, 1,000 to a transaction. It may use @Body and @Number.
func (r *Harness) repeat(ctx context.Context, count int, statement string) error {
	const chunk = 1000
	for first := 0; first < count; first += chunk {
		err := r.exec(ctx, "SET NOCOUNT ON; BEGIN TRANSACTION; WHILE @Number < @End BEGIN "+statement+" SET @Number = @Number + 1; END; COMMIT;",
			sql.Named("Body", Body), sql.Named("Number", first), sql.Named("End", min(first+chunk, count)))
		if err != nil {
			return err
		}
	}
	return nil
}

// Rate times count calls of one, each of which deals with one message.
func Rate(count int, one func() error) (float64, error) {
	began := time.Now()
	for range count {
		if err := one(); err != nil {
			return 0, err
		}
	}
	return float64(count) / time.Since(began).Seconds(), nil
}

func milliseconds(duration time.Duration) float64 { return duration.Seconds() * 1000 }

// declaring is a Setup that runs batches of T-SQL.
func declaring(batches ...string) func(context.Context, *Harness) error {
	return func(ctx context.Context, r *Harness) error { return r.Run(ctx, batches...) }
}

// service declares a queue, and a service of the same name on it.
func service(name, queueOptions string) string {
	return "EXEC broker.DeclareQueue N'{s}." + name + "'" + queueOptions + "; EXEC broker.DeclareService N'{s}." + name + "', N'{s}." + name + "', N'DEFAULT';"
}

// async declares a handler of its own name, and makes it asynchronous.
func async(name, options string) func(context.Context, *Harness) error {
	return declaring(handlerNamed(name), "EXEC broker.MakeAsync N'{s}.["+name+"]'"+options+";")
}
