package inspect

import (
	"context"
	"fmt"
	"time"

	"github.com/tablebroker/tablebroker/internal/procedure"
)

// StateOK is the state of a queue that is on, and neither paused nor held.
const StateOK = "OK"

// QueueStatus is what can be known of a queue without counting its messages.
type QueueStatus struct {
	QueueName       string
	State           string
	Reason          Text
	Readers         int
	MaxQueueReaders int
	IsServed        bool
}

// QueueCounts is what takes a pass over a queue's messages.
type QueueCounts struct {
	Depth            int64
	NotYetDue        int64
	OldestAgeSeconds int64
	Errored          int64
	HeldKeys         int64
}

// QueueHealth is a row of broker.QueueHealth.
type QueueHealth struct {
	QueueStatus
	QueueCounts
}

// Queue is a queue's status and its chief settings.
type Queue struct {
	QueueStatus
	HandlerKind              Text
	ProcedureName            Text
	Destination              Text
	OnError                  string
	RetryCycles              int
	RetryDelaySeconds        int
	Backoff                  string
	HandlerTimeoutSeconds    int
	HistoryDays              int
	DeadLetterQueue          Text
	EffectiveTransactionMode Text
	TransactionModeReason    Text
}

// Activator is a row of broker.Activators.
type Activator struct {
	Name        string
	StartedAt   time.Time
	HeartbeatAt time.Time
	IsAlive     bool
	IsDraining  bool
	Readers     int
}

const queuesSQL = `SELECT s.QueueName, s.State, s.Reason, s.Readers, s.MaxQueueReaders, s.IsServed, q.HandlerKind, q.ProcedureName, q.Destination,
	q.OnError, q.RetryCycles, q.RetryDelaySeconds, q.Backoff, q.HandlerTimeoutSeconds, q.HistoryDays, q.DeadLetterQueue,
	q.EffectiveTransactionMode, q.TransactionModeReason
	FROM broker.QueueStatus AS s JOIN broker.Queues AS q ON q.QueueId = s.QueueId `

// Health counts every queue's messages.
func (d *Database) Health(ctx context.Context) ([]QueueHealth, error) {
	return rows[QueueHealth](ctx, d, `SELECT QueueName, State, Reason, Readers, MaxQueueReaders, IsServed, Depth, NotYetDue,
		COALESCE(OldestAgeSeconds, 0) AS OldestAgeSeconds, Errored, HeldKeys FROM broker.QueueHealth ORDER BY QueueName`)
}

func (d *Database) Queues(ctx context.Context) ([]Queue, error) {
	return rows[Queue](ctx, d, queuesSQL+`ORDER BY s.QueueName`)
}

func (d *Database) Queue(ctx context.Context, name string) (Queue, error) {
	return row[Queue](ctx, d, fmt.Sprintf("queue %q", name), queuesSQL+`WHERE s.QueueName = @p1`, name)
}

func (d *Database) Activators(ctx context.Context) ([]Activator, error) {
	return rows[Activator](ctx, d, `SELECT Name, StartedAt, HeartbeatAt, IsAlive, IsDraining, Readers FROM broker.Activators ORDER BY Name, StartedAt`)
}

// CountAlive returns how many of the activators have a lease.
func CountAlive(activators []Activator) (alive int) {
	for _, activator := range activators {
		if activator.IsAlive {
			alive++
		}
	}
	return alive
}

func (d *Database) Pause(ctx context.Context, queue, reason string) error {
	return procedure.Named("PauseQueue").With("Queue", queue).Text("Reason", reason).Exec(ctx, d.pool)
}

func (d *Database) Resume(ctx context.Context, queue string) error {
	return procedure.Named("ResumeQueue").With("Queue", queue).Exec(ctx, d.pool)
}

// CountsByQueue indexes the counts by their queue's name.
func CountsByQueue(queues []QueueHealth) map[string]QueueCounts {
	counts := make(map[string]QueueCounts, len(queues))
	for _, queue := range queues {
		counts[queue.QueueName] = queue.QueueCounts
	}
	return counts
}
