package activation

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	mssql "github.com/microsoft/go-mssqldb"

	"github.com/tablebroker/tablebroker/internal/procedure"
)

const (
	// maxBatchDuration is when a batch is cut short, so that its messages do not wait behind a slow one.
	maxBatchDuration = 200 * time.Millisecond
	// handlerGrace is how long a handler may ignore the end of its context before it is abandoned.
	handlerGrace = time.Second
)

var errAbandoned = errors.New("the handler did not return when its context ended")

func (r *reader) readBatch(ctx context.Context, on procedure.Querier) ([]Message, error) {
	messages := make([]Message, 0, r.claimedCount)
	err := procedure.Named("_ReadBatch").With("ReaderId", r.readerID).With("ClaimedCount", r.claimedCount).Query(ctx, on, func(rows *sql.Rows) error {
		m := Message{Queue: r.name}
		var body, key sql.NullString
		var relayID mssql.UniqueIdentifier
		err := rows.Scan(&m.ID, &m.Type, &body, &m.BinaryBody, &m.Handle, &m.Group, &key, &m.Attempt, &m.SenderLogin, &m.SentAt, &m.TraceParent, &relayID)
		m.Body, m.OrderingKey, m.RelayID = body.String, key.String, strings.ToLower(relayID.String())
		messages = append(messages, m)
		return err
	})
	return messages, err
}

// runGuarded runs users' code so that neither a panic nor a hang can take the reader with it.
func runGuarded[Result any](ctx context.Context, r *reader, run func() Result) (Result, error) {
	type outcome struct {
		result Result
		err    error
	}
	done := make(chan outcome, 1)
	go func() {
		ended := outcome{err: errors.New("the handler ended its goroutine")}
		defer func() {
			if value := recover(); value != nil {
				ended.err = fmt.Errorf("panic: %v", value)
				r.log.Error().Bytes("stack", debug.Stack()).Msg("a handler panicked")
			}
			done <- ended
		}()
		ended = outcome{result: run()}
	}()
	var ended outcome
	select {
	case ended = <-done:
	case <-ctx.Done():
		select {
		case ended = <-done:
		case <-time.After(handlerGrace):
			ended.err = errAbandoned
		}
	}
	return ended.result, ended.err
}
