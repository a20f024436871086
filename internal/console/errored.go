package console

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/tablebroker/tablebroker/internal/inspect"
)

const (
	largestPage = 1000
	errorWidth  = 80
)

// ErroredList is errored messages, highest id first.
type ErroredList struct {
	Messages []inspect.Errored
	// NextBefore continues the list. It is zero if no message is left to look at.
	NextBefore int64
}

// ListErrored reads page after page until it has limit messages or has seen them all.
// Between pages, progress hears how many it has found and the id that it has reached.
func ListErrored(ctx context.Context, d *inspect.Database, search inspect.Search, limit int, progress func(found int, reached int64)) (ErroredList, error) {
	list := ErroredList{Messages: []inspect.Errored{}}
	for {
		page, next, err := d.FindErrored(ctx, search, min(limit-len(list.Messages), largestPage))
		list.Messages, list.NextBefore, search.Before = append(list.Messages, page...), next, next
		if err != nil || next == 0 || len(list.Messages) >= limit {
			return list, err
		}
		progress(len(list.Messages), next)
	}
}

func (l ErroredList) writeText(out io.Writer) {
	if len(l.Messages) == 0 {
		fmt.Fprintln(out, "No errored messages match.")
		return
	}
	rows := [][]string{{"ID", "QUEUE", "ERRORED", "NUMBER", "ERROR"}}
	for _, m := range l.Messages {
		text := []rune(m.ErrorMessage)
		if len(text) > errorWidth {
			text = append(text[:errorWidth], []rune("...")...)
		}
		rows = append(rows, []string{fmt.Sprint(m.MessageID), string(m.QueueName), inspect.Timestamp(m.ErroredAt), fmt.Sprint(m.ErrorNumber), string(text)})
	}
	writeTable(out, rows)
	if l.NextBefore != 0 {
		fmt.Fprintf(out, "\nFor older messages, add --before %d.\n", l.NextBefore)
	}
}

// Message is all of one message.
type Message struct{ inspect.Message }

func (m Message) writeText(out io.Writer) {
	rows := [][]string{
		{"Message", fmt.Sprint(m.MessageID)}, {"State", m.State}, {"Queue", string(m.QueueName)}, {"Service", string(m.ServiceName)},
		{"Type", string(m.MessageType)}, {"Key", string(m.OrderingKey)}, {"Sent", inspect.Timestamp(m.SentAt)}, {"Sender", string(m.SenderLogin)},
		{"Attempts", strconv.Itoa(m.Attempts)}, {"Trace", string(m.TraceParent)},
	}
	if !m.ConversationHandle.IsZero() {
		rows = append(rows, []string{"Conversation", m.ConversationHandle.String()})
	}
	if !m.ErroredAt.IsZero() {
		rows = append(rows, []string{"Errored", inspect.Timestamp(m.ErroredAt)}, []string{"Number", fmt.Sprint(m.ErrorNumber)}, []string{"Raised in", m.Place()})
	}
	writeTable(out, slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" }))
	for _, part := range [][2]string{{"Error", string(m.ErrorMessage)}, {"Body", m.Readable()}, {"Binary body", hex.Dump(m.BinaryBody)}} {
		if part[1] != "" {
			fmt.Fprintf(out, "\n%s\n%s\n", part[0], indent(part[1]))
		}
	}
	if m.HoldsLaterMessages {
		fmt.Fprintln(out, "\nLater messages of its key or conversation wait until it is retried or discarded.")
	}
}

// Resolution is what a retry or discard did, or would do.
type Resolution struct {
	ErroredAction inspect.ErroredAction `json:"-"`
	Count         int64
	DryRun        bool
}

func (r Resolution) writeText(out io.Writer) {
	if r.DryRun {
		fmt.Fprintf(out, "%s would take %s.\n", r.ErroredAction.Doing, inspect.Plural(r.Count, "message"))
		return
	}
	fmt.Fprintf(out, "%s %s.\n", r.ErroredAction.Done, inspect.Plural(r.Count, "message"))
}
