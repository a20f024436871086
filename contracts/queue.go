package contracts

import (
	"time"

	"github.com/tablebroker/tablebroker/internal/procedure"
)

// Queue holds the messages of one or more services.
type Queue struct {
	Name string
	// Procedure is what the activator calls. Leave it nil for a Go handler or
	// for your own receive loop. An empty string removes it.
	Procedure       *string
	MaxQueueReaders *int
	// Status, Retention and Activation are native Service Broker's switches.
	Status, Retention, Activation *bool
	SystemMessages                SystemMessages
	// Deduplication is how long a deduplication key is remembered.
	Deduplication *time.Duration
	Policy
}

// SystemMessages says who deals with EndDialog and Error messages.
type SystemMessages string

// The activator handles them, or delivers them to the queue's handler.
const (
	HandleSystemMessages  SystemMessages = "HANDLE"
	DeliverSystemMessages SystemMessages = "DELIVER"
)

func (q Queue) declare() *procedure.Call {
	call := named("DeclareQueue", q.Name).Text("SystemMessages", string(q.SystemMessages))
	optional(call, "Procedure", q.Procedure)
	optional(call, "MaxQueueReaders", q.MaxQueueReaders)
	optional(call, "Status", q.Status)
	optional(call, "Retention", q.Retention)
	optional(call, "Activation", q.Activation)
	seconds(call, "DeduplicationSeconds", q.Deduplication)
	return q.addTo(call)
}

func (q Queue) drop(force bool) *procedure.Call {
	return named("DropQueue", q.Name).With("Force", force)
}

// Async gives a procedure a wrapper that returns at once, as broker.MakeAsync does.
type Async struct {
	Procedure       string
	MaxQueueReaders *int
	// OrderingParameter, such as "@CustomerId", keeps calls with the same value in order. An empty string removes it.
	OrderingParameter *string
	// SurviveRollback delivers a call whether its transaction commits or rolls back. After a rollback, run broker.Flush on the same connection.
	SurviveRollback *bool
	// AllowActivatorContext accepts a procedure that reads the activator's error, login, host or application name in place of its caller's.
	AllowActivatorContext *bool
	Policy
}

func (a Async) declare() *procedure.Call {
	call := procedure.Named("MakeAsync").With("Procedure", a.Procedure)
	optional(call, "MaxQueueReaders", a.MaxQueueReaders)
	optional(call, "OrderingParameter", a.OrderingParameter)
	optional(call, "SurviveRollback", a.SurviveRollback)
	optional(call, "AllowActivatorContext", a.AllowActivatorContext)
	return a.addTo(call)
}

func (a Async) drop(force bool) *procedure.Call {
	return procedure.Named("DropAsync").With("Procedure", a.Procedure).With("Force", force)
}

// OnError is what happens to a conversation or key once one of its messages is errored.
type OnError string

// Its later messages wait, they go ahead, or the dialog ends with an Error to the sender.
const (
	Hold OnError = "HOLD"
	Skip OnError = "SKIP"
	End  OnError = "END"
)

// Backoff is how the delay changes from one retry cycle to the next.
type Backoff string

// The delay stays the same, or doubles.
const (
	Fixed       Backoff = "FIXED"
	Exponential Backoff = "EXPONENTIAL"
)

// TransactionMode is how the activator runs a queue's stored procedure.
type TransactionMode string

// The mode is chosen from the procedure's text; the procedure runs exactly once, in the
// broker's transaction; or it is called as a client would call it, with no transaction open.
const (
	AutoTransaction   TransactionMode = "AUTO"
	BrokerTransaction TransactionMode = "BROKER"
	OwnTransaction    TransactionMode = "OWN"
)

// Policy is a queue's limits and its answer to failures. Each field is the
// parameter of broker.DeclareQueue with the same name. A pointer to zero turns a
// limit off, and durations are rounded up to seconds.
type Policy struct {
	OnError            OnError
	ImmediateRetries   *int
	RetryCycles        *int
	RetryDelay         *time.Duration
	Backoff            Backoff
	MaxRetryDelay      *time.Duration
	DeadLetterQueue    *string
	FailOnReturnCode   *bool
	TimeToLive         *time.Duration
	MaxMessageBytes    *int
	HandlerTimeout     *time.Duration
	BreakAfterFailures *int
	HistoryDays        *int
	ContextKeys        []string
	MaxBatchSize       *int
	TransactionMode    TransactionMode
}

func (p Policy) addTo(call *procedure.Call) *procedure.Call {
	call.Text("OnError", string(p.OnError)).Text("Backoff", string(p.Backoff)).Text("TransactionMode", string(p.TransactionMode))
	optional(call, "ImmediateRetries", p.ImmediateRetries)
	optional(call, "RetryCycles", p.RetryCycles)
	optional(call, "DeadLetterQueue", p.DeadLetterQueue)
	optional(call, "FailOnReturnCode", p.FailOnReturnCode)
	optional(call, "MaxMessageBytes", p.MaxMessageBytes)
	optional(call, "BreakAfterFailures", p.BreakAfterFailures)
	optional(call, "HistoryDays", p.HistoryDays)
	optional(call, "MaxBatchSize", p.MaxBatchSize)
	seconds(call, "RetryDelaySeconds", p.RetryDelay)
	seconds(call, "MaxRetryDelaySeconds", p.MaxRetryDelay)
	seconds(call, "TimeToLiveSeconds", p.TimeToLive)
	seconds(call, "HandlerTimeoutSeconds", p.HandlerTimeout)
	list(call, "ContextKeys", p.ContextKeys)
	return call
}

func seconds(call *procedure.Call, name string, value *time.Duration) {
	if value != nil {
		call.With(name, procedure.Whole(*value, time.Second))
	}
}
