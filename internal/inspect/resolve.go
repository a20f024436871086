package inspect

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/tablebroker/tablebroker/internal/procedure"
)

// ErroredAction is a way to be rid of errored messages.
type ErroredAction struct {
	Verb, Doing, Done string
	procedure         string
}

var (
	Retry   = ErroredAction{"Retry", "Retrying", "Retried", "RetryErrored"}
	Discard = ErroredAction{"Discard", "Discarding", "Discarded", "DiscardErrored"}
)

// Selection is the errored messages that an action is for: those with the ids or, if there
// are none, those that match the filter and failed before a time.
type Selection struct {
	IDs []int64
	Filter
	ErroredBefore time.Time
	Count         int64
}

// matchesFilter is a condition on the arguments that [Filter.arguments] gives.
const matchesFilter = `(@Queue IS NULL OR QueueName = @Queue) AND (@ErrorNumber IS NULL OR ErrorNumber = @ErrorNumber)`

func (f Filter) arguments() []any {
	return []any{optionalText("Queue", f.Queue), optionalNumber("ErrorNumber", f.ErrorNumber)}
}

// ParseIDs reads message ids, and drops repeats.
func ParseIDs(texts []string) ([]int64, error) {
	ids := make([]int64, len(texts))
	for i, text := range texts {
		var err error
		if ids[i], err = strconv.ParseInt(text, 10, 64); err != nil || ids[i] < 1 {
			return nil, fmt.Errorf("%q is not a message id", text)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

// Select checks that the ids are errored or, given none, counts the messages that match the
// filter now. Any that fail later are left out, so an action takes no more than someone has agreed to.
func (d *Database) Select(ctx context.Context, ids []int64, filter Filter) (Selection, error) {
	for _, id := range ids {
		_, err := row[int64](ctx, d, fmt.Sprintf("errored message %d", id), `SELECT MessageId FROM broker.ErroredMessages WHERE MessageId = @p1`, id)
		if err != nil {
			return Selection{}, err
		}
	}
	if len(ids) > 0 {
		return Selection{IDs: ids, Count: int64(len(ids))}, nil
	}
	if filter.Queue != "" {
		if _, err := d.Queue(ctx, filter.Queue); err != nil {
			return Selection{}, err
		}
	}
	found, err := row[struct {
		Messages int64
		Latest   sql.NullTime
	}](ctx, d, "a count", `SELECT CAST(COALESCE(SUM(Messages), 0) AS bigint) AS Messages, MAX(LastErroredAt) AS Latest
		FROM broker.ErroredSummary WHERE `+matchesFilter, filter.arguments()...)
	return Selection{Filter: filter, ErroredBefore: found.Latest.Time.Add(time.Microsecond), Count: found.Messages}, err
}

// Resolve applies an action and returns how many messages it took. While long work
// runs, progress hears that number so far. What is done before an error stays done.
func (d *Database) Resolve(ctx context.Context, action ErroredAction, selection Selection, progress func(done int64)) (int64, error) {
	if len(selection.IDs) > 0 {
		return d.resolveEach(ctx, action, selection.IDs)
	}
	watching, stop := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() { d.watchProgress(watching, selection, progress) })
	defer watcher.Wait()
	defer stop()

	var count sql.NullInt64
	err := procedure.Named(action.procedure).Text("Queue", selection.Queue).WithIf(selection.ErrorNumber != 0, "ErrorNumber", selection.ErrorNumber).
		With("ErroredTo", selection.cutOff()).With("Count", sql.Out{Dest: &count}).Exec(ctx, d.pool)
	if err != nil && ctx.Err() != nil {
		return 0, fmt.Errorf("interrupted; what is done stays done, and the server may do more before it stops: %w", ctx.Err())
	}
	if err != nil {
		return 0, err
	}
	return count.Int64, nil
}

func (d *Database) resolveEach(ctx context.Context, action ErroredAction, ids []int64) (done int64, err error) {
	for _, id := range ids {
		var count sql.NullInt64
		if err := procedure.Named(action.procedure).With("MessageId", id).With("Count", sql.Out{Dest: &count}).Exec(ctx, d.pool); err != nil {
			return done, fmt.Errorf("stopped at message %d, after %d of %d: %w", id, done, len(ids), err)
		}
		done += count.Int64
	}
	return done, nil
}

// cutOff is text because the driver would send a time as datetimeoffset.
func (s Selection) cutOff() string {
	return s.ErroredBefore.UTC().Format("2006-01-02T15:04:05.0000000")
}

func (d *Database) watchProgress(ctx context.Context, selection Selection, progress func(done int64)) {
	for pause := shortestRest; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		began := time.Now()
		left, err := row[int64](ctx, d, "a count", `SELECT COUNT_BIG(*) FROM broker.ErroredMessages WHERE ErroredAt < CAST(@Before AS datetime2) AND `+matchesFilter,
			append(selection.arguments(), sql.Named("Before", selection.cutOff()))...)
		if err == nil {
			progress(max(selection.Count-left, 0))
		}
		pause = restAfter(time.Since(began))
	}
}
