package activation

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/tablebroker/tablebroker/internal/batch"
	"github.com/tablebroker/tablebroker/internal/procedure"
	"github.com/tablebroker/tablebroker/internal/session"
)

// transactionalWorker calls a Go handler for each message, inside the batch's transaction.
type transactionalWorker struct {
	claimingWorker
	handler Handler
}

func (w transactionalWorker) work(r *reader) (int, *failure) {
	ctx, cancel := r.handlerContext()
	defer cancel()
	transaction := goBatch{reader: r, handler: w.handler}
	err := r.link.Do(ctx, 0, transaction.run)
	var failed *failure
	switch isExpired := ctx.Err() != nil; {
	case err == nil:
		r.fencingToken++
		r.claimedCount = transaction.next
	case !isExpired && r.hasLostConnection(err) && !transaction.endedByHandler:
		failed = interrupted(err)
	default:
		failed = r.classify(err, isExpired, transaction.current)
	}
	if r.link.Connected() && transaction.changedSession {
		r.cleanSessionAfterHandler()
	}
	if failed != nil {
		return 0, failed
	}
	return transaction.handled, nil
}

// cleanSessionAfterHandler first writes the handler's calls with @SurviveRollback, which are pending in session context.
func (r *reader) cleanSessionAfterHandler() {
	r.logUnlessTransient(r.execWithRetry(r.monitor.abort, procedure.Named("Flush")), "cannot write a handler's pending calls")
	if r.link.Do(r.monitor.abort, requestTimeout, func(ctx context.Context, s *session.Session) error { return s.ResetIfChanged(ctx) }) != nil {
		r.link.Drop()
	}
}

// goBatch is one transaction of a [transactionalWorker].
type goBatch struct {
	*reader
	handler        Handler
	current        int64 // The message that is to blame for an error now.
	handled        int
	next           int64
	changedSession bool
	endedByHandler bool
}

func (b *goBatch) run(ctx context.Context, s *session.Session) error {
	if err := s.LimitRequests(ctx, b.timeout); err != nil {
		return err
	}
	// A handler may leave its transaction idle until its timeout, and is abandoned a little later.
	if err := s.LimitIdleTransactions(ctx, 2*b.timeout); err != nil {
		return err
	}
	// The context given here would also cancel the commit.
	tx, err := s.BeginTx(context.WithoutCancel(ctx), &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return err
	}
	err = b.handleAll(ctx, s, tx)
	b.changedSession = s.Changed() || (err != nil && b.hasContext)
	if err == nil {
		// The batch has committed. This ends the empty transaction that broker._CommitGoBatch began.
		if tx.Rollback() != nil {
			s.CloseSocket()
		}
		return nil
	}
	if errors.Is(err, errAbandoned) {
		s.CloseSocket()
	}
	if errors.Is(tx.Rollback(), sql.ErrTxDone) {
		b.endedByHandler = true
		return errors.Join(errors.New("the handler committed or rolled back the transaction that it was given"), err)
	}
	return err
}

func (b *goBatch) handleAll(ctx context.Context, s *session.Session, tx *sql.Tx) error {
	// Two transactions deep, so that a handler's own commit commits nothing.
	if _, err := tx.ExecContext(ctx, "BEGIN TRANSACTION;"); err != nil {
		return err
	}
	if err := b.call("_BeginGoBatch").With("FencingToken", b.fencingToken).Exec(ctx, tx); err != nil {
		return err
	}
	messages, err := b.readBatch(ctx, tx)
	if err != nil {
		return err
	}
	began := time.Now()
	maxBatchSize := b.queue.getMaxBatchSize()
	for message := range batch.LimitDuration(messages, maxBatchDuration) {
		if err := b.handleOne(ctx, tx, message); err != nil {
			return err
		}
		b.handled++
		if s.Changed() {
			maxBatchSize = 1
			break
		}
	}
	if _, err := b.take(ctx, tx, sql.NullInt64{}); err != nil {
		return err
	}

	b.current, b.next = 0, b.claimedCount
	return b.call("_CommitGoBatch").With("FencingToken", b.fencingToken).With("MaxBatchSize", maxBatchSize).With("HandledCount", b.handled).
		With("ElapsedMs", time.Since(began).Milliseconds()).With("ClaimedCount", sql.Out{Dest: &b.next}).Exec(ctx, tx)
}

func (b *goBatch) handleOne(ctx context.Context, tx *sql.Tx, message Message) error {
	taken, err := b.take(ctx, tx, sql.NullInt64{Int64: message.ID, Valid: true})
	if err != nil || !taken {
		return err
	}
	b.current = message.ID
	failed, err := runGuarded(ctx, b.reader, func() error { return b.handler(ctx, tx, message) })
	return errors.Join(failed, err)
}

// take fails if the handler before has damaged the transaction.
func (b *goBatch) take(ctx context.Context, tx *sql.Tx, messageID sql.NullInt64) (bool, error) {
	var taken sql.NullInt64
	err := procedure.Named("_TakeMessage").With("QueueId", b.id).With("MessageId", messageID).With("HasContext", b.hasContext).
		With("Taken", sql.Out{Dest: &taken}).Exec(ctx, tx)
	return taken.Int64 == 1, err
}
