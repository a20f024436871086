package bench

import (
	"context"
	"database/sql"
	"errors"
	"runtime"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/tablebroker/tablebroker/internal/sqlerror"
	"github.com/tablebroker/tablebroker/internal/tsql"
)

const choosy = `CREATE PROCEDURE {s}.Choosy @Body nvarchar(max) AS
	BEGIN IF @Body = N'' THROW 50000, N'The body is empty.', 1; INSERT INTO {s}.Sink (Body) VALUES (@Body); END;`

func largeMeasures() []Measure {
	var backlog deepBacklog
	var errored erroredBacklog
	return []Measure{
		{Name: "drain-behind-held", Title: "Drain 100 keys behind 100,000 messages of a held key", Unit: PerSecond, Against: []string{"drain-100-keys"},
			Setup: declaring(choosy, service("Held", ", @Procedure = N'{s}.Choosy', @MaxQueueReaders = 4")), Run: drainBehindHeldKey},
		{Name: "view-summary", Title: "Read broker.ErroredSummary at 100,000 errored", Unit: "ms", Once: true, Setup: errored.fill,
			Run: timeQuery("SELECT * FROM broker.ErroredSummary;")},
		{Name: "view-errored", Title: "Read the last 100 of broker.ErroredMessages at 100,000", Unit: "ms", Once: true, Setup: errored.fill,
			Run: timeQuery("SELECT TOP (100) * FROM broker.ErroredMessages WHERE QueueName = N'{s}.Failing' ORDER BY MessageId DESC;")},
		{Name: "retry-errored", Title: "Retry 100,000 errored messages", Unit: PerSecond, Against: []string{tableSends}, Once: true,
			Setup: errored.fill, Run: errored.retry},
		{Name: "view-health", Title: "Read broker.QueueHealth at 1,000,000 messages", Unit: "ms", Once: true, Setup: backlog.fill,
			Run: timeQuery("SELECT * FROM broker.QueueHealth;")},
		{Name: "view-messages", Title: "Read the first 100 of broker.Messages at 1,000,000", Unit: "ms", Once: true, Setup: backlog.fill,
			Run: timeQuery("SELECT TOP (100) * FROM broker.Messages WHERE QueueName = N'{s}.Deep' ORDER BY MessageId;")},
		{Name: "view-calls", Title: "Look up one call in broker.Calls at 1,000,000", Unit: "ms", Once: true, Setup: backlog.fill, Run: lookUpCall},
		{Name: "drain-million", Title: "Drain 1,000,000 messages, 1 reader", Unit: PerSecond, Against: []string{plainDrain}, Once: true,
			Setup: backlog.fill, Run: backlog.drain},
		{Name: "memory", Title: "Most memory that this process's Go runtime held during that drain", Unit: "MB", Once: true, Setup: backlog.ensureDrained,
			Run: func(context.Context, *Harness) (float64, error) { return backlog.megabytes, nil }},
	}
}

// deepBacklog is filled once, for several measures.
type deepBacklog struct {
	count     int
	megabytes float64
}

func (b *deepBacklog) fill(ctx context.Context, r *Harness) error {
	if b.count > 0 {
		return nil
	}
	b.count = r.Size(1_000_000)
	if err := errors.Join(r.Run(ctx, service("Deep", ", @Procedure = N'{s}.Handle'")), r.pause(ctx, "Deep")); err != nil {
		return err
	}
	return r.enqueue(ctx, "Deep", b.count, nil)
}

func (b *deepBacklog) drain(ctx context.Context, r *Harness) (float64, error) {
	debug.FreeOSMemory()
	ended, peak := make(chan struct{}), make(chan uint64)
	go func() {
		var stats runtime.MemStats
		for most := uint64(0); ; {
			runtime.ReadMemStats(&stats)
			most = max(most, stats.Sys-stats.HeapReleased)
			select {
			case <-time.After(100 * time.Millisecond):
			case <-ended:
				peak <- most
				return
			}
		}
	}()
	rate, err := r.drain(ctx, "Deep", b.count, func() error { return nil })
	close(ended)
	b.megabytes = float64(<-peak) / (1 << 20)
	return rate, err
}

func (b *deepBacklog) ensureDrained(ctx context.Context, r *Harness) error {
	if err := b.fill(ctx, r); err != nil || b.megabytes > 0 {
		return err
	}
	_, err := b.drain(ctx, r)
	return err
}

func timeQuery(query string) func(context.Context, *Harness) (float64, error) {
	return func(ctx context.Context, r *Harness) (float64, error) {
		rate, err := Rate(r.options.Runs, func() error { return r.exec(ctx, query) })
		return 1000 / rate, err
	}
}

// lookUpCall asks after a call that no activator serves.
func lookUpCall(ctx context.Context, r *Harness) (float64, error) {
	if err := async("Asked", ", @MaxQueueReaders = 0")(ctx, r); err != nil {
		return 0, err
	}
	var id int64
	if err := r.exec(ctx, r.name("AskedAsync"), sql.Named("Body", Body), sql.Named("AsyncCallId", sql.Out{Dest: &id})); err != nil {
		return 0, err
	}
	return timeQuery("SELECT * FROM broker.Calls WHERE CallId = "+strconv.FormatInt(id, 10)+";")(ctx, r)
}

// drainBehindHeldKey holds a new key each time, so that no run gains from the one before.
func drainBehindHeldKey(ctx context.Context, r *Harness) (float64, error) {
	key, count := time.Now().String(), r.Size(10_000)
	if err := r.exec(ctx, "broker.Enqueue", sql.Named("ToService", r.name("Held")), sql.Named("Body", ""), sql.Named("OrderingKey", key)); err != nil {
		return 0, err
	}
	if err := r.awaitErrored(ctx, "Held", "OrderingKey = "+tsql.QuoteString(key), 1); err != nil {
		return 0, err
	}
	return r.drain(ctx, "Held", count, func() error {
		return errors.Join(r.enqueue(ctx, "Held", r.Size(100_000), func(int) string { return key }), r.enqueue(ctx, "Held", count, hundredKeys))
	})
}

// awaitErrored lets a queue run until count of its errored messages meet a condition.
func (r *Harness) awaitErrored(ctx context.Context, queue, condition string, count int) error {
	if err := r.exec(ctx, "broker.ResumeQueue", sql.Named("Queue", r.name(queue))); err != nil {
		return err
	}
	query := "SELECT COUNT(*) FROM broker.ErroredMessages WHERE QueueName = @p1 AND " + condition
	for errored := 0; errored < count; time.Sleep(250 * time.Millisecond) {
		if err := r.conn.QueryRowContext(ctx, query, r.name(queue)).Scan(&errored); err != nil {
			return sqlerror.Explain(err)
		}
	}
	return r.pause(ctx, queue)
}

// erroredBacklog is filled once, for several measures, with messages that are left to expire.
type erroredBacklog struct{ count int }

func (b *erroredBacklog) fill(ctx context.Context, r *Harness) error {
	if b.count > 0 {
		return nil
	}
	b.count = r.Size(100_000)
	err := errors.Join(r.Run(ctx, service("Failing", ", @Procedure = N'{s}.Handle', @TimeToLiveSeconds = 1, @Activation = 0")),
		r.pause(ctx, "Failing"), r.enqueue(ctx, "Failing", b.count, nil))
	if err != nil {
		return err
	}
	return r.awaitErrored(ctx, "Failing", "ErrorNumber = 51101", b.count)
}

func (b *erroredBacklog) retry(ctx context.Context, r *Harness) (rate float64, err error) {
	_, err = r.drain(ctx, "Failing", b.count, func() error {
		rate, err = Rate(1, func() error { return r.exec(ctx, "broker.RetryErrored", sql.Named("Queue", r.name("Failing"))) })
		return errors.Join(err, r.Run(ctx, "EXEC broker.DeclareQueue N'{s}.Failing', @Activation = 1;"))
	})
	return rate * float64(b.count), err
}
