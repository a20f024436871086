package bench

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/tablebroker/tablebroker/conversation"
	"github.com/tablebroker/tablebroker/internal/sandbox"
	"github.com/tablebroker/tablebroker/internal/trial"
)

const (
	plainDrain = "drain-plain"
	replier    = `CREATE PROCEDURE {s}.Reply @Body nvarchar(max), @ConversationHandle uniqueidentifier AS
		BEGIN EXEC broker.Send @ConversationHandle, @Body = @Body; EXEC broker.EndConversation @ConversationHandle; END;`
	xmlContract = `EXEC broker.DeclareMessageType N'{s}.Xml', N'WELL_FORMED_XML'; EXEC broker.DeclareContract N'{s}.Xml', N'{s}.Xml';
		EXEC broker.DeclareQueue N'{s}.Xml', N'{s}.Handle'; EXEC broker.DeclareService N'{s}.Xml', N'{s}.Xml', N'{s}.Xml';`
)

var plainService = service("Plain", ", @Procedure = N'{s}.Handle'")

func wideMeasures() []Measure {
	keyedService := declaring(service("Keyed", ", @Procedure = N'{s}.Handle', @MaxQueueReaders = 4"))
	inbox := declaring(service("Inbox", ""))
	return []Measure{
		{Name: "enqueue", Title: "Enqueue", Unit: PerSecond, Against: []string{tableSends}, Setup: declaring(plainService), Run: enqueueEach("Plain", "DEFAULT", "")},
		{Name: "enqueue-keyed", Title: "Enqueue with an ordering key", Unit: PerSecond, Against: []string{tableSends}, Setup: keyedService, Run: enqueueEach("Keyed", "DEFAULT", "key")},
		{Name: "enqueue-xml", Title: "Enqueue with XML validation", Unit: PerSecond, Against: []string{tableSends},
			Setup: declaring(xmlContract), Run: enqueueEach("Xml", "{s}.Xml", "")},
		{Name: plainDrain, Title: "Drain 10,000 messages, 1 reader", Unit: PerSecond, Against: []string{tableDrain},
			Setup: declaring(plainService), Run: drainEnqueued("Plain", 10_000, nil)},
		{Name: "drain-100-keys", Title: "Drain over 100 ordering keys, 4 readers", Unit: PerSecond, Against: []string{tableDrain},
			Setup: keyedService, Run: drainEnqueued("Keyed", 10_000, hundredKeys)},
		{Name: "drain-own-keys", Title: "Drain with a key for each message, 4 readers", Unit: PerSecond, Against: []string{tableDrain},
			Setup: keyedService, Run: drainEnqueued("Keyed", 10_000, strconv.Itoa)},
		{Name: "drain-go", Title: "Drain with a Go handler, 1 reader", Unit: PerSecond, Against: []string{tableDrain},
			Setup: declaring(service("Go", "")), Run: drainEnqueued("Go", 3000, nil)},
		{Name: "receive", Title: "Receive from Go and handle, one to a transaction", Unit: PerSecond, Against: []string{tableDrain}, Setup: inbox, Run: receiveEach},
		{Name: "dialogs", Title: "Dialogs: reply, handle the reply, end both sides", Unit: PerSecond, Against: []string{tableDrain},
			Setup: declaring(replier, service("Back", ", @Procedure = N'{s}.Reply'"), service("Front", ", @Procedure = N'{s}.Handle'")), Run: converse},
		{Name: "direct-1mb", Title: "Call the handler directly with 1 MB", Unit: PerSecond,
			Run: func(ctx context.Context, r *Harness) (float64, error) {
				return Rate(r.Size(20), func() error { return r.callWithBody(ctx, "Handle", megabyte()) })
			}},
		{Name: "calls-1mb", Title: "Async calls of 1 MB, sent and drained", Unit: PerSecond, Against: []string{"direct-1mb"}, Setup: async("Large", ""), Run: callLarge},
		{Name: "idle-200", Title: "Requests while idle with 200 more queues, heartbeats included", Unit: PerSecond, Once: true,
			Setup: func(ctx context.Context, r *Harness) error {
				return r.repeat(ctx, r.Size(200), "DECLARE @Name nvarchar(100) = CONCAT(N'{s}.Idle', @Number); EXEC broker.DeclareQueue @Name;")
			}, Run: countIdleRequests},
		{Name: "sandbox-start", Title: "Start a sandbox and install the broker in it", Unit: "ms", Run: startSandbox},
	}
}

func hundredKeys(number int) string { return strconv.Itoa(number % 100) }

// megabyte does not repeat itself, so that it does not compress to nothing.
func megabyte() string {
	var text strings.Builder
	for number := uint64(1); text.Len() < 1<<20; number = number*6364136223846793005 + 1442695040888963407 {
		text.WriteString(strconv.FormatUint(number, 36))
	}
	return text.String()
}

func enqueueEach(queue, messageType, key string) func(context.Context, *Harness) (float64, error) {
	return func(ctx context.Context, r *Harness) (float64, error) {
		body := "<a>" + Body[:len(Body)-len("<a></a>")] + "</a>"
		return r.sendRate(ctx, queue, r.Size(2000), func() error {
			return r.exec(ctx, "broker.Enqueue", sql.Named("ToService", r.name(queue)), sql.Named("Body", body),
				sql.Named("MessageType", r.Named(messageType)), sql.Named("OrderingKey", sql.NullString{String: key, Valid: key != ""}))
		})
	}
}

func receiveEach(ctx context.Context, r *Harness) (float64, error) {
	count := r.Size(500)
	if err := r.enqueue(ctx, "Inbox", count, nil); err != nil {
		return 0, err
	}
	return Rate(count, func() error {
		return r.inTransaction(ctx, func(tx *sql.Tx) error {
			messages, err := conversation.Receive(ctx, tx, r.name("Inbox"), conversation.ReceiveOptions{Max: 1})
			if err != nil || len(messages) == 0 {
				return errors.Join(errors.New("nothing was received"), err)
			}
			_, err = tx.ExecContext(ctx, r.name("Handle"), sql.Named("Body", messages[0].Body))
			return err
		})
	})
}

// converse times the target's side and then the initiator's, each with one reader.
func converse(ctx context.Context, r *Harness) (float64, error) {
	count := r.Size(1000)
	err := errors.Join(r.pause(ctx, "Front"), r.pause(ctx, "Back"), r.repeat(ctx, count,
		"DECLARE @Handle uniqueidentifier; EXEC broker.BeginDialog N'{s}.Front', N'{s}.Back', N'DEFAULT', @Handle OUTPUT; EXEC broker.Send @Handle, @Body = @Body;"))
	if err != nil {
		return 0, err
	}
	replies, err := r.release(ctx, "Back", count)
	if err != nil {
		return 0, err
	}
	endings, err := r.release(ctx, "Front", count)
	if err != nil {
		return 0, err
	}
	return inSeries(replies, endings), r.expectRows(ctx, count)
}

// inSeries is the rate of two steps that run one after the other.
func inSeries(first, second float64) float64 { return 1 / (1/first + 1/second) }

func callLarge(ctx context.Context, r *Harness) (float64, error) {
	count, body := r.Size(20), megabyte()
	var sends float64
	drains, err := r.drain(ctx, "Large", count, func() (err error) {
		sends, err = Rate(count, func() error { return r.callWithBody(ctx, "LargeAsync", body) })
		return err
	})
	return inSeries(sends, drains), err
}

func startSandbox(ctx context.Context, _ *Harness) (float64, error) {
	began := time.Now()
	server, err := trial.Start(ctx, sandbox.Config{})
	if err != nil {
		return 0, err
	}
	return milliseconds(time.Since(began)), server.Close()
}
