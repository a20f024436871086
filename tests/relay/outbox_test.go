// Package relay_test relays to each kind of destination, over real connections.
package relay_test

import (
	"fmt"
	"slices"
	"testing"

	mssql "github.com/microsoft/go-mssqldb"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/activation"
	"github.com/tablebroker/tablebroker/internal/relay"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

const orderType = "//shop/Новый заказ"

func newDatabase(t testing.TB) *testdb.DB {
	d := testdb.New(t)
	d.Run(`EXEC broker.DeclareMessageType @Name = @p1; EXEC broker.DeclareContract @Name = N'Orders', @SentByInitiator = @p1;`, orderType)
	return d
}

// outbox is a relayed queue. Its service and its destination have the same name.
type outbox struct {
	*testdb.DB
	t    testing.TB
	name string
}

func newOutbox(t testing.TB, d *testdb.DB) outbox {
	o := outbox{d.For(t), t, uniqueName()}
	o.Run(`EXEC broker.DeclareRelay @Queue = @p1, @Destination = @p1;
		EXEC broker.DeclareService @Name = @p1, @Queue = @p1, @Contracts = N'DEFAULT, Orders';`, o.name)
	return o
}

// relayTo runs an activator that has only this destination.
func (o outbox) relayTo(url string, config activation.Config) {
	destinations, err := relay.Configure([]string{o.name + "=" + url}, nil)
	require.NoError(o.t, err)
	o.t.Cleanup(destinations.Close)
	o.ActivateWith(config, destinations.Register)
}

type listed struct {
	Ordinal     int32
	Body        string
	BinaryBody  []byte
	OrderingKey *string
}

// enqueue sends the bodies over a number of ordering keys in turn, or with none.
func (o outbox) enqueue(keys int, bodies ...string) {
	rows := make([]listed, len(bodies))
	for i, body := range bodies {
		rows[i] = listed{Ordinal: int32(i), Body: body}
		if keys > 0 {
			rows[i].OrderingKey = new(fmt.Sprint("key ", i%keys))
		}
	}
	o.Run(`EXEC broker.EnqueueMany @ToService = @p1, @Messages = @p2`, o.name, mssql.TVP{TypeName: "broker.MessageList", Value: rows})
}

func (o outbox) waitUntilLeft(count int) {
	o.t.Helper()
	testdb.WaitFor(o, count, `SELECT COUNT(*) FROM broker.Messages WHERE QueueName = @p1`, o.name)
}

// waitUntilHeld returns the reason.
func (o outbox) waitUntilHeld() (reason string) {
	o.t.Helper()
	testdb.WaitUntil(o.t, "the queue is held", func() bool {
		reason = testdb.Value[string](o, `SELECT CASE WHEN State = 'HELD' THEN Reason ELSE N'' END FROM broker.QueueStatus WHERE QueueName = @p1`, o.name)
		return reason != ""
	})
	return reason
}

// waitForErrored returns the error of the queue's only errored message.
func (o outbox) waitForErrored() string {
	o.t.Helper()
	testdb.WaitFor(o, 1, `SELECT COUNT(*) FROM broker.ErroredMessages WHERE QueueName = @p1`, o.name)
	return testdb.Value[string](o, `SELECT ErrorMessage FROM broker.ErroredMessages WHERE QueueName = @p1`, o.name)
}

func (o outbox) requireNothingCharged() {
	o.t.Helper()
	require.Zero(o.t, testdb.Value[int](o, `SELECT (SELECT COUNT(*) FROM broker.Messages WHERE QueueName = @p1 AND Attempts > 0)
		+ (SELECT COUNT(*) FROM broker.ErroredMessages WHERE QueueName = @p1)`, o.name))
}

func bodiesOf(arrivals []arrival) []string {
	bodies := make([]string, len(arrivals))
	for i, arrived := range arrivals {
		bodies[i] = arrived.Body
	}
	return bodies
}

// firsts drops repeats, as a consumer would.
func firsts(arrivals []arrival) (distinct []arrival) {
	for _, arrived := range arrivals {
		if !slices.Contains(distinct, arrived) {
			distinct = append(distinct, arrived)
		}
	}
	return distinct
}
