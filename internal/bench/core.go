package bench

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/tablebroker/tablebroker/conversation"
	"github.com/tablebroker/tablebroker/internal/session"
)

// The baselines.
const (
	direct     = "direct"
	tableSends = "nservicebus-send"
	tableDrain = "nservicebus-drain"
)

const (
	arrivalGap = 50 * time.Millisecond
	// longIdle is enough for readers to leave, and for the activator to slow to its idle pace.
	longIdle = 3 * time.Second
)

func coreMeasures() []Measure {
	var latencies []float64
	return []Measure{
		{Name: direct, Title: "Call the handler directly, 1 connection", Unit: PerSecond, Run: callDirectly},
		{Name: tableSends, Title: "NServiceBus pattern (re-implementation): send", Unit: PerSecond, Setup: declaring(tableQueue), Run: sendToTable},
		{Name: tableDrain, Title: "NServiceBus pattern (re-implementation): drain, 1 reader", Unit: PerSecond, Setup: declaring(tableQueue), Run: drainTable},
		{Name: "call", Title: "One async call", Unit: PerSecond, Against: []string{tableSends, direct}, Setup: async("Sent", ""), Run: callAsync},
		{Name: "enqueue-many", Title: "EnqueueMany, 1,000 rows a call", Unit: PerSecond, Against: []string{tableSends},
			Setup: declaring(tableHandler, tableService), Run: enqueueMany},
		{Name: "drain-1", Title: "Drain async calls, 1 reader", Unit: PerSecond, Against: []string{tableDrain, direct},
			Setup: async("One", ""), Run: drainCalls("One", 10_000)},
		{Name: "drain-4", Title: "Drain async calls, 4 readers", Unit: PerSecond, Against: []string{tableDrain},
			Setup: async("Four", ", @MaxQueueReaders = 4"), Run: drainCalls("Four", 20_000)},
		{Name: "drain-table", Title: "Drain, table-valued handler", Unit: PerSecond, Against: []string{tableDrain},
			Setup: declaring(tableHandler, tableService), Run: drainEnqueued("Table", 30_000, nil)},
		{Name: "drain-unbatched", Title: "Drain async calls, batching off", Unit: PerSecond, Against: []string{tableDrain},
			Setup: async("Unbatched", ", @MaxBatchSize = 1"), Run: drainCalls("Unbatched", 2000)},
		{Name: "drain-own", Title: "Drain async calls, OWN transaction mode", Unit: PerSecond, Against: []string{tableDrain},
			Setup: async("Own", ", @TransactionMode = N'OWN'"), Run: drainCalls("Own", 2000)},
		{Name: "latency-p50", Title: "Send to handled at 20 a second, p50", Unit: "ms", Setup: async("Timely", ""),
			Run: func(ctx context.Context, r *Harness) (_ float64, err error) {
				if latencies, err = r.timeCalls(ctx, r.Size(100)); err != nil {
					return 0, err
				}
				return quantile(latencies, 0.5), nil
			}},
		{Name: "latency-p99", Title: "Send to handled at 20 a second, p99", Unit: "ms", Against: []string{"latency-p50"},
			Run: func(context.Context, *Harness) (float64, error) { return quantile(latencies, 0.99), nil }},
		{Name: "latency-idle", Title: "Send to handled, after a long idle", Unit: "ms", Against: []string{"latency-p50"}, Run: timeAfterIdle},
		{Name: "idle", Title: "Requests while idle, heartbeats included", Unit: PerSecond, Once: true, Run: countIdleRequests},
	}
}

const (
	tableHandler = `IF OBJECT_ID(N'{s}.HandleMany') IS NULL EXEC (N'CREATE PROCEDURE {s}.HandleMany @Messages broker.MessageBatch READONLY AS
		INSERT INTO {s}.Sink (Body) SELECT Body FROM @Messages;');`
	tableService = `EXEC broker.DeclareQueue N'{s}.Table', @Procedure = N'{s}.HandleMany'; EXEC broker.DeclareService N'{s}.Table', N'{s}.Table', N'DEFAULT';`
)

func (r *Harness) callWithBody(ctx context.Context, procedure, body string) error {
	return r.exec(ctx, r.name(procedure), sql.Named("Body", body))
}

func callDirectly(ctx context.Context, r *Harness) (float64, error) {
	return Rate(r.Size(2000), func() error { return r.callWithBody(ctx, "Handle", Body) })
}

// sendRate times the filling of a queue, and then empties it.
func (r *Harness) sendRate(ctx context.Context, queue string, count int, send func() error) (rate float64, err error) {
	_, err = r.drain(ctx, queue, count, func() error {
		rate, err = Rate(count, send)
		return err
	})
	return rate, err
}

func callAsync(ctx context.Context, r *Harness) (float64, error) {
	return r.sendRate(ctx, "Sent", r.Size(2000), func() error { return r.callWithBody(ctx, "SentAsync", Body) })
}

func enqueueMany(ctx context.Context, r *Harness) (float64, error) {
	count := r.Size(10_000)
	var took time.Duration
	_, err := r.drain(ctx, "Table", count, func() error {
		defer func(began time.Time) { took = time.Since(began) }(time.Now())
		return r.enqueue(ctx, "Table", count, nil)
	})
	return float64(count) / took.Seconds(), err
}

// enqueue sends from Go, 1,000 messages a call. key gives each its ordering key, if set.
func (r *Harness) enqueue(ctx context.Context, queue string, count int, key func(number int) string) error {
	const chunk = 1000
	for first := 0; first < count; first += chunk {
		messages := make([]conversation.Item, min(chunk, count-first))
		for i := range messages {
			messages[i].Body = Body
			if key != nil {
				messages[i].OrderingKey = key(first + i)
			}
		}
		if err := conversation.EnqueueMany(ctx, r.conn, r.name(queue), conversation.Batch{Items: messages}); err != nil {
			return err
		}
	}
	return nil
}

func drainCalls(procedure string, messages int) func(context.Context, *Harness) (float64, error) {
	return func(ctx context.Context, r *Harness) (float64, error) {
		count := r.Size(messages)
		return r.drain(ctx, procedure, count, func() error { return r.repeat(ctx, count, "EXEC {s}."+procedure+"Async @Body;") })
	}
}

func drainEnqueued(queue string, messages int, key func(int) string) func(context.Context, *Harness) (float64, error) {
	return func(ctx context.Context, r *Harness) (float64, error) {
		count := r.Size(messages)
		return r.drain(ctx, queue, count, func() error { return r.enqueue(ctx, queue, count, key) })
	}
}

// timeCalls measures from just before each call until its handler's commit is known.
func (r *Harness) timeCalls(ctx context.Context, count int) ([]float64, error) {
	batches, stop := r.watch("Timely")
	defer stop()
	latencies := make([]float64, count)
	for i := range latencies {
		sent := time.Now()
		if err := r.callWithBody(ctx, "TimelyAsync", Body); err != nil {
			return nil, err
		}
		_, ended, _, err := await(ctx, batches, 1)
		if err != nil {
			return nil, err
		}
		latencies[i] = milliseconds(ended.Sub(sent))
		time.Sleep(time.Until(sent.Add(arrivalGap)))
	}
	return latencies, nil
}

func timeAfterIdle(ctx context.Context, r *Harness) (float64, error) {
	time.Sleep(longIdle)
	latencies, err := r.timeCalls(ctx, 1)
	if err != nil {
		return 0, err
	}
	return latencies[0], nil
}

func countIdleRequests(ctx context.Context, r *Harness) (float64, error) {
	time.Sleep(longIdle)
	window := time.Duration(r.Size(10_000)) * time.Millisecond
	before := session.Requests()
	select {
	case <-time.After(window):
		return float64(session.Requests()-before) / window.Seconds(), nil
	case <-ctx.Done():
		return 0, fmt.Errorf("wait while idle: %w", ctx.Err())
	}
}
