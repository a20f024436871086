package activation

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"github.com/tablebroker/tablebroker/conversation"
)

// Message is a message as a handler gets it.
type Message struct {
	ID    int64 // The same in every attempt.
	Queue string
	Type  string
	// Body is set for a message sent as text, and BinaryBody for one sent as bytes.
	Body       string
	BinaryBody []byte
	// Handle and Group are zero for a one-way message.
	Handle      conversation.Handle
	Group       conversation.Group
	OrderingKey string
	Attempt     int // 1 for the first.
	SenderLogin string
	SentAt      time.Time
	TraceParent string // The W3C trace context that the sender gave, if any.
	// RelayID is a UUID that is the same in every attempt and, unlike ID, belongs
	// to no message of another database. Give it to outside systems that drop repeats.
	RelayID string
}

// Handler handles a message in tx, which also removes the message: its writes
// take effect exactly once. It must not commit or roll back tx, or keep it.
// An error or a panic undoes its writes and fails the message. ctx ends at the
// queue's handler timeout.
//
// Several messages may share tx, so a handler may be called again for a message
// that did not fail itself.
type Handler func(ctx context.Context, tx *sql.Tx, message Message) error

// OutsideHandler handles a message with no transaction open, for long work
// outside the database. It runs at least once for each message.
type OutsideHandler func(ctx context.Context, message Message) error

// Publisher passes messages on to a destination, with no transaction open.
// Messages with one ordering key or handle come in order, and it must keep that
// order: after one of them fails, it may confirm no later one.
type Publisher func(ctx context.Context, messages []Message) Delivery

// Delivery is what became of a batch. Messages that it does not name come again.
type Delivery struct {
	Confirmed []int64 // The messages that the destination has accepted.
	Failed    int64   // The message that Err is about, or zero if that is not known.
	Err       error
}

// PeriodicTask is work that runs about once a second, on a connection that readers do not use.
type PeriodicTask func(ctx context.Context, conn *sql.Conn) error

type goHandler struct {
	queue  string
	worker worker
}

// Handle registers the handler of a queue that has no stored procedure. Call it before [Activator.Run].
func (a *Activator) Handle(queue string, handler Handler) {
	a.handlers[strings.ToLower(queue)] = goHandler{queue, transactionalWorker{handler: handler}}
}

// HandleOutside is [Activator.Handle] for a handler that needs no transaction.
func (a *Activator) HandleOutside(queue string, handler OutsideHandler) {
	a.handlers[strings.ToLower(queue)] = goHandler{queue, outsideWorker{publish: newSequentialPublisher(handler), batchDurationFactor: 1}}
}

// Relay registers the publisher for the queues that broker.DeclareRelay gave
// this destination. Call it before [Activator.Run].
func (a *Activator) Relay(destination string, publisher Publisher) {
	a.relays[strings.ToLower(destination)] = outsideWorker{publish: publisher, batchDurationFactor: relayBatchDurationFactor}
}

// AddPeriodicTask registers a task. Call it before [Activator.Run].
func (a *Activator) AddPeriodicTask(task PeriodicTask) {
	a.periodicTasks = append(a.periodicTasks, task)
}

// Permanent marks a handler's error as one that no retry can cure.
func Permanent(err error) error { return &markedError{error: err, permanent: true} }

// Unavailable marks an error as no message's fault. The queue is held, with the
// error as its reason, and is tried again after wait, or soon if that is zero.
func Unavailable(err error, wait time.Duration) error {
	return &markedError{error: err, outage: true, wait: wait}
}

// Unconfirmed marks an error of a [Publisher] or an [OutsideHandler] that may be an outage or the message's own fault,
// such as a timeout. The message is postponed and others are tried. Its attempts count only once they succeed.
func Unconfirmed(err error) error { return &markedError{error: err, unconfirmed: true} }

// RetryAfter asks that the message's next attempt, if the queue's policy gives it one, wait at least this long.
func RetryAfter(err error, wait time.Duration) error { return &markedError{error: err, wait: wait} }

type markedError struct {
	error
	permanent, outage, unconfirmed bool
	wait                           time.Duration
}

func (e *markedError) Unwrap() error { return e.error }
