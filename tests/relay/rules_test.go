package relay_test

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/activation"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

func TestRules(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	for name, check := range map[string]func(*testing.T, outbox){
		"a missing destination is visible":       missingDestinationIsVisible,
		"a declaration is checked":               declarationIsChecked,
		"a webhook is signed":                    webhookIsSigned,
		"a busy webhook is left alone":           busyWebhookIsLeftAlone,
		"a failing message is retried later":     failingMessageIsRetriedLater,
		"a redirect is not followed":             redirectIsNotFollowed,
		"a silent webhook is an outage":          silentWebhookIsAnOutage,
		"an unroutable message fails":            unroutableMessageFails,
		"a full queue is an outage":              fullQueueIsAnOutage,
		"a dialog arrives under its handle":      dialogArrivesUnderItsHandle,
		"two databases' equal ids both get over": equalIDsBothGetOver,

		"no such exchange": wrongAddress("no exchange", func(t *testing.T, _ outbox) string { return startRabbitMQ(t).url(rabbitHost) + "_missing" }),
		"no such stream":   wrongAddress("no response from stream", func(t *testing.T, _ outbox) string { return startNATS(t).sink(t).url + "_missing" }),
		"no such topic":    wrongAddress("UNKNOWN_TOPIC", func(t *testing.T, _ outbox) string { return kafkaSink(t).url + "_missing" }),
		"no such service":  wrongAddress("does not exist", func(t *testing.T, o outbox) string { return databaseSink(t, o.DB).url + "_missing" }),
		"a wrong password": wrongAddress("Authorization", func(t *testing.T, _ outbox) string {
			return strings.Replace(startNATS(t).sink(t).url, password, "wrong-"+password, 1)
		}),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(t, newOutbox(t, d))
		})
	}
}

func missingDestinationIsVisible(t *testing.T, o outbox) {
	o.enqueue(0, "waits")
	o.ActivateWith(activation.Config{Name: o.name})
	testdb.WaitFor(o, 1, `SELECT COUNT(*) FROM broker.Activators WHERE Name = @p1`, o.name)

	hint := "--destination " + o.name + "=URL"
	assert.Contains(t, testdb.Value[string](o, `SELECT Problem FROM broker.Relays WHERE QueueName = @p1`, o.name), hint)
	assert.Contains(t, testdb.Value[string](o, `SELECT Problem FROM broker._QueueFindings WHERE Subject = @p1`, o.name), hint)
	assert.False(t, testdb.Value[bool](o, `SELECT IsServed FROM broker.QueueHealth WHERE QueueName = @p1`, o.name))

	o.relayTo(webhookSink(t).url, activation.Config{})
	testdb.WaitFor(o, 1, `SELECT COUNT(*) FROM broker.Relays WHERE QueueName = @p1 AND IsServed = 1 AND Problem IS NULL`, o.name)
}

func declarationIsChecked(t *testing.T, o outbox) {
	for _, bad := range []string{"", "bus ", "a,b", "amqp://user:" + password + "@localhost", strings.Repeat("x", 129)} {
		assert.NotContains(t, o.Fails(51001, `EXEC broker.DeclareRelay @Queue = @p1, @Destination = @p2`, o.name, bad), password)
	}
	o.Run(`CREATE PROCEDURE dbo.usp_Handle @Body nvarchar(max) AS RETURN 0;
		GO
		EXEC broker.DeclareQueue @Name = N'Handled', @Procedure = N'dbo.usp_Handle';`)
	o.Fails(51015, `EXEC broker.DeclareRelay @Queue = N'Handled', @Destination = N'bus'`)

	o.Run(`EXEC broker.DeclareQueue @Name = @p1, @RetryCycles = 2; EXEC broker.DeclareRelay @Queue = @p1, @Destination = N'other', @MaxQueueReaders = 3;`, o.name)
	assert.Equal(t, "other 2 3", testdb.Value[string](o, `SELECT CONCAT(Destination, N' ', RetryCycles, N' ', MaxQueueReaders) FROM broker.Queues WHERE Name = @p1`, o.name))

	o.enqueue(0, "stays")
	receive := `EXEC broker.Receive @Queue = @p1`
	o.Fails(51014, receive, o.name)
	o.Run(`EXEC broker.DropRelay @Queue = @p1; EXEC broker.DropRelay @Queue = @p1; EXEC broker.DropRelay @Queue = N'Handled';`, o.name)
	assert.Equal(t, "MESSAGE", testdb.Value[string](o, `SELECT HandlerKind FROM broker.Queues WHERE Name = N'Handled'`))
	o.waitUntilLeft(1)
	o.Run(receive, o.name)
	o.waitUntilLeft(0)
}

func webhookIsSigned(t *testing.T, o outbox) {
	const secret = "whsec_c2ln+/5lZCBieSB0aGUgdGVzdA=="
	verifier, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	var contentTypes recorder[string]
	server := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		assert.NoError(t, verifier.Verify(body, r.Header))
		contentTypes.add(r.Header.Get("Content-Type"))
	})
	o.enqueue(0, `{"order":1}`)
	o.relayTo(server.URL+"#content-type=application/json&secret="+secret, activation.Config{})
	o.waitUntilLeft(0)
	assert.Equal(t, []string{"application/json"}, contentTypes.all())
}

// answering relays a first message that gets this status, and a second that is accepted.
func answering(t *testing.T, o outbox, status int, header, value string) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); string(body) == "first" {
			w.Header().Set(header, value)
			http.Error(w, password, status)
		}
	})
	o.enqueue(0, "first", "second")
	o.relayTo(server.URL, activation.Config{})
}

func busyWebhookIsLeftAlone(t *testing.T, o outbox) {
	answering(t, o, http.StatusTooManyRequests, "Retry-After", "1800")
	reason := o.waitUntilHeld()
	assert.Contains(t, reason, "429")
	assert.NotContains(t, reason, password)
	assert.Equal(t, 1800, testdb.Value[int](o, `SELECT DATEDIFF(second, s.FaultSince, s.FaultRetryAt)
		FROM broker._QueueStates AS s JOIN broker.Queues AS q ON q.QueueId = s.QueueId WHERE q.Name = @p1`, o.name))
	o.requireNothingCharged()
}

func failingMessageIsRetriedLater(t *testing.T, o outbox) {
	answering(t, o, http.StatusInternalServerError, "Retry-After", "1800")
	o.waitUntilLeft(1)
	assert.Equal(t, "first", testdb.Value[string](o,
		`SELECT Body FROM broker.Messages WHERE QueueName = @p1 AND Attempts = 1 AND DueAt >= DATEADD(second, 1800, SentAt)`, o.name))
}

func redirectIsNotFollowed(t *testing.T, o outbox) {
	var followed atomic.Bool
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { followed.Store(true) })
	server := serve(t, http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP)
	o.enqueue(0, "redirected")
	o.relayTo(server.URL, activation.Config{})
	assert.Contains(t, o.waitUntilHeld(), "307")
	assert.False(t, followed.Load())
}

func silentWebhookIsAnOutage(t *testing.T, o outbox) {
	server := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		<-r.Context().Done()
	})
	o.enqueue(0, "unanswered")
	o.relayTo(server.URL+"#timeout=50ms", activation.Config{})
	assert.Contains(t, o.waitUntilHeld(), "no confirmation came within 50ms")
	o.requireNothingCharged()
}

func unroutableMessageFails(t *testing.T, o outbox) {
	rabbit := startRabbitMQ(t)
	to := rabbit.sink(t)
	require.NoError(t, rabbit.channel.QueueUnbind(rabbit.name, orderType, rabbit.name, nil))
	o.Run(`EXEC broker.DeclareQueue @Name = @p1, @RetryCycles = 0;
		EXEC broker.Enqueue @ToService = @p1, @Body = N'before';
		EXEC broker.Enqueue @ToService = @p1, @Body = N'unroutable', @MessageType = @p2;
		EXEC broker.Enqueue @ToService = @p1, @Body = N'after';`, o.name, orderType)
	o.relayTo(to.url, activation.Config{})

	assert.Contains(t, o.waitForErrored(), "no queue is bound")
	o.waitUntilLeft(0)
	assert.Equal(t, []string{"before", "after"}, bodiesOf(to.arrivals()))
}

// wrongAddress checks that a mistake in the URL holds the queue, with a reason that has this text.
func wrongAddress(expected string, url func(*testing.T, outbox) string) func(*testing.T, outbox) {
	return func(t *testing.T, o outbox) {
		o.enqueue(0, "waits")
		o.relayTo(url(t, o), activation.Config{})
		testdb.WaitFor(o, 1, `SELECT COUNT(*) FROM broker.Relays WHERE QueueName = @p1 AND State = 'HELD' AND CHARINDEX(@p2, Problem) > 0`, o.name, expected)
		assert.NotContains(t, o.waitUntilHeld(), password)
		o.requireNothingCharged()
	}
}

func fullQueueIsAnOutage(t *testing.T, o outbox) {
	rabbit := startRabbitMQ(t)
	full, err := rabbit.channel.QueueDeclare("", false, true, true, false, amqp.Table{"x-max-length": 0, "x-overflow": "reject-publish"})
	require.NoError(t, err)
	o.enqueue(0, "waits")
	o.relayTo("amqp://guest:guest@"+rabbitHost+"#routing-key="+full.Name, activation.Config{})
	assert.Contains(t, o.waitUntilHeld(), "may be full")
	o.requireNothingCharged()
}

func dialogArrivesUnderItsHandle(t *testing.T, o outbox) {
	to := databaseSink(t, o.DB)
	o.Run(`DECLARE @Handle uniqueidentifier;
		EXEC broker.BeginDialog @FromService = @p1, @ToService = @p1, @ConversationHandle = @Handle OUTPUT;
		EXEC broker.Send @ConversationHandle = @Handle, @Body = N'first';
		EXEC broker.Send @ConversationHandle = @Handle, @Body = N'second';
		EXEC broker.EndConversation @ConversationHandle = @Handle;`, o.name)
	o.relayTo(to.url, activation.Config{})
	o.waitUntilLeft(0)

	arrivals := to.arrivals()
	require.Equal(t, []string{"first", "second"}, bodiesOf(arrivals))
	assert.NotEmpty(t, arrivals[0].Key)
	assert.Equal(t, arrivals[0].Key, arrivals[1].Key)
	o.requireNothingCharged()
}

// equalIDsBothGetOver stands for two sources, or for one that was restored from a backup.
func equalIDsBothGetOver(t *testing.T, o outbox) {
	to := databaseSink(t, o.DB)
	for range 2 {
		source := newOutbox(t, newDatabase(t))
		source.enqueue(0, "the first message")
		source.relayTo(to.url, activation.Config{})
		source.waitUntilLeft(0)
	}
	assert.Len(t, to.arrivals(), 2)
}

func TestBadDestinationStopsTheCommand(t *testing.T) {
	t.Parallel()
	outcome := testdb.Activator(t, "sandbox", "--listen", "127.0.0.1:0", "--destination", "bus=nats://user:"+password+"@127.0.0.1")
	assert.Equal(t, 2, outcome.Code)
	assert.Contains(t, outcome.Stderr, "destination bus: the URL needs #subject=NAME")
	assert.NotContains(t, outcome.Stderr, password)
}
