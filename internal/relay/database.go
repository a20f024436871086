package relay

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"github.com/tablebroker/tablebroker/activation"
	"github.com/tablebroker/tablebroker/conversation"
	"github.com/tablebroker/tablebroker/internal/session"
	"github.com/tablebroker/tablebroker/internal/sqlerror"
)

// refusals are the errors with which broker.Enqueue turns down one message: for an argument, its type,
// the contract, validation or its size. A deployment on the far side can cure them.
var refusals = []int{51001, 51005, 51009, 51010, 51011}

// database enqueues in another Tablebroker database, whose inbox drops the repeats.
type database struct {
	service string
	link    *session.Link
}

func prepareDatabase(a address) (dialer, error) {
	service, err := a.required("service")
	if err != nil {
		return nil, err
	}
	sessions, err := session.NewPool(a.url.String())
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (link, error) {
		far := &database{service, sessions.OwnLink()}
		_, err := far.link.Session(ctx)
		return far, sqlerror.Explain(err)
	}, nil
}

// send commits a sub-batch at once or, if some message of it is refused, one by one.
func (d *database) send(ctx context.Context, subBatch []activation.Message) []error {
	err := d.link.Do(ctx, 0, func(ctx context.Context, s *session.Session) error { return d.enqueueAll(ctx, s, subBatch) })
	if errors.Is(err, conversation.ErrUnknownService) || errors.Is(err, conversation.ErrPermissionDenied) || sqlerror.IsReadOnly(err) || sqlerror.IsResourceShortage(err) {
		return []error{newFailure(outage, sqlerror.Explain(err))}
	}
	if !sqlerror.HasNumber(err, refusals...) {
		return slices.Repeat([]error{sqlerror.Explain(err)}, len(subBatch))
	}
	if len(subBatch) == 1 {
		return []error{newFailure(refused, sqlerror.Explain(err))}
	}
	return untilFailure(subBatch, func(message activation.Message) error { return d.send(ctx, []activation.Message{message})[0] })
}

func (d *database) enqueueAll(ctx context.Context, s *session.Session, subBatch []activation.Message) error {
	// The context given here would also cancel the commit.
	tx, err := s.BeginTx(context.WithoutCancel(ctx), &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	// Relays from several databases lock their keys in one order, and so cannot deadlock.
	byKey := func(a, b activation.Message) int { return strings.Compare(keyOf(a), keyOf(b)) }
	for _, message := range slices.SortedStableFunc(slices.Values(subBatch), byKey) {
		if _, err := conversation.Enqueue(ctx, tx, d.service, conversation.Message{
			Type: message.Type, Body: message.Body, BinaryBody: message.BinaryBody, OrderingKey: keyOf(message),
			DeduplicationKey: message.RelayID, TraceParent: message.TraceParent,
		}); err != nil {
			return err
		}
	}
	return tx.Commit()
}

func (d *database) close() { d.link.Release() }
