package activation

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/tablebroker/tablebroker/internal/procedure"
	"github.com/tablebroker/tablebroker/internal/sqlerror"
)

// The causes that broker._RecordBatchFailure tells apart.
const (
	causeError       = "ERROR"
	causeTimeout     = "TIMEOUT"
	causeInterrupted = "INTERRUPTED"
	causeOutage      = "OUTAGE"
	causeUnconfirmed = "UNCONFIRMED"
)

// resourceRetryDelay is the wait after a message's first interruption by a shortage on the server. The nth waits n times as long.
const resourceRetryDelay = 2 * time.Second

// The error numbers that the activator records.
const (
	timedOut        = 51102
	goHandlerFailed = 51108
	permanentError  = 51199
)

// failure is why a batch was rolled back.
type failure struct {
	cause     string
	messageID int64 // Zero if the failed message is not known.
	sqlerror.ServerError
	wait           time.Duration
	isLockConflict bool
	// outcome is set if the database has been told already.
	outcome *failureOutcome
}

// failureOutcome is what the database made of a failure.
type failureOutcome struct {
	messageID      sql.NullInt64
	outcome, fault sql.NullString
	resetSession   sql.NullBool
}

func (v *failureOutcome) outputs(call *procedure.Call) *procedure.Call {
	return call.With("MessageId", sql.Out{Dest: &v.messageID}).With("Outcome", sql.Out{Dest: &v.outcome}).With("Fault", sql.Out{Dest: &v.fault}).
		With("ResetSession", sql.Out{Dest: &v.resetSession})
}

// classify sorts an error that reached Go. isExpired says that the handler timeout had passed.
func (r *reader) classify(err error, isExpired bool, messageID int64) *failure {
	marked, isMarked := errors.AsType[*markedError](err)
	failed := &failure{cause: causeError, messageID: messageID, Number: goHandlerFailed, Message: err.Error()}
	cause, isFromServer := sqlerror.Cause(err)
	if isFromServer = isFromServer && cause.Number != 0; isFromServer {
		failed.ServerError = cause
	}
	isReraisedDeadlock := sqlerror.IsReraisedDeadlock(err, r.link.GetSessionID())
	failed.isLockConflict = sqlerror.IsLockConflict(err) || isReraisedDeadlock
	switch {
	case isMarked && marked.unconfirmed && messageID != 0:
		failed.cause, failed.Message = causeUnconfirmed, err.Error()
	case isMarked && (marked.outage || marked.unconfirmed):
		failed.cause, failed.wait, failed.Message = causeOutage, marked.wait, err.Error()
	case isExpired:
		failed.cause = causeTimeout
		failed.ServerError = sqlerror.ServerError{Number: timedOut,
			Message: fmt.Sprintf("The handler ran for longer than %s and was cancelled. Make it faster, or raise the queue's @HandlerTimeoutSeconds.", r.timeout)}
	case isMarked && marked.permanent:
		failed.Number = permanentError
	case isFromServer && sqlerror.IsResourceShortage(err):
		failed.cause, failed.wait = causeInterrupted, resourceRetryDelay
	case isFromServer && (sqlerror.IsTransient(err) || isReraisedDeadlock):
		failed.cause = causeInterrupted
	case isMarked:
		failed.wait = marked.wait
	}
	return failed
}

// hasLostConnection is false if the link dropped its session only because the server refused a write.
func (r *reader) hasLostConnection(err error) bool {
	return !r.link.Connected() && !sqlerror.IsReadOnly(err)
}

// interrupted is the failure of work whose connection broke.
func interrupted(err error) *failure {
	return &failure{cause: causeInterrupted, Message: "The connection was lost: " + sqlerror.Explain(err).Error()}
}

func (f *failure) arguments(call *procedure.Call) *procedure.Call {
	return call.With("Cause", f.cause).
		With("ErrorNumber", sql.NullInt64{Int64: int64(f.Number), Valid: f.Number != 0}).
		With("ErrorMessage", sql.NullString{String: clip(f.Message, 2000), Valid: f.Number != 0 || f.Message != ""}).
		With("ErrorProcedure", sql.NullString{String: clip(f.Procedure, 300), Valid: f.Procedure != ""}).
		With("ErrorLine", sql.NullInt64{Int64: int64(f.Line), Valid: f.Line != 0})
}

// resetSessionAfter resets the session if the database asked for it. An error can also skip a
// procedure's own clean-up, so it is always followed by a reset where that is cheap.
func (r *reader) resetSessionAfter(failed *failure) {
	if r.link.Connected() && (failed.outcome.resetSession.Bool || (failed.Number != 0 && r.link.HasCheapReset())) {
		r.resetSession()
	}
}

// record tells the database of a failure, and reports whether that moved the queue on.
func (r *reader) record(ctx context.Context, failed *failure, report *Report) bool {
	r.claimedCount = 0
	if r.aborted() {
		r.claimedCount = -1
		return false
	}
	if failed.isLockConflict {
		r.queue.noteDeadlock()
	}
	recorded := failed.outcome
	if recorded == nil {
		// The server may keep the lost session, and with it a lock that this reader's next call would wait for.
		r.hasAbandonedSession = !r.link.Connected()
		recorded = &failureOutcome{messageID: sql.NullInt64{Int64: failed.messageID, Valid: failed.messageID != 0}}
		call := failed.arguments(r.call("_RecordBatchFailure")).With("FencingToken", r.fencingToken).With("NextFencingToken", sql.Out{Dest: &r.fencingToken}).Seconds("RetryAfterSeconds", failed.wait)
		if err := r.execWithRetry(ctx, recorded.outputs(call)); err != nil {
			r.logUnlessTransient(err, "cannot record a failure")
			r.claimedCount = -1
			return false
		}
		failed.outcome = recorded
		r.resetSessionAfter(failed)
	}

	// An error's text may quote the message, so it goes only to the database.
	event := r.log.Warn().Int("error_number", failed.Number).Str("cause", failed.cause)
	if recorded.messageID.Valid {
		event.Int64("message_id", recorded.messageID.Int64)
	}
	if failed.Procedure != "" {
		event.Str("procedure", failed.Procedure).Int("line", failed.Line)
	}
	switch recorded.outcome.String {
	case "ERRORED":
		report.Errored = 1
		event.Msg("a message failed; see broker.ErroredMessages")
	case "RETRY":
		report.Retried = 1
		event.Msg("a message failed and will be tried again")
	case "SPLIT":
		event.Msg("a batch failed, and its messages will run in smaller ones")
	case "HELD":
		event.Str("reason", recorded.fault.String).Msg("the queue is held, and will be tried again")
		return false
	default:
		event.Discard()
		return false
	}
	return true
}
