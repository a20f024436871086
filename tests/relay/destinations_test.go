package relay_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/activation"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

func TestEachDestination(t *testing.T) {
	t.Parallel()
	near, far := newDatabase(t), newDatabase(t)
	for kind, start := range sinks(far) {
		t.Run(kind+"/survives a kill and an outage", func(t *testing.T) {
			t.Parallel()
			survivesAKillAndAnOutage(t, start(t), newOutbox(t, near))
		})
		t.Run(kind+"/carries and refuses", func(t *testing.T) {
			t.Parallel()
			to, from := start(t), newOutbox(t, near)
			from.relayTo(to.url, activation.Config{})
			carriesEveryPart(t, to, from)
			if to.tooLarge > 0 {
				refusesOnlyWhatIsTooLarge(t, to, from)
			}
		})
	}
}

// asSent lists the queue's messages as the sink should show them.
func (o outbox) asSent(to sink) []arrival {
	sent := testdb.Rows[arrival](o, `SELECT LOWER(CAST(RelayId AS nvarchar(36))) AS ID, OrderingKey AS [Key], MessageType AS Type, Body
		FROM broker.Messages WHERE QueueName = @p1 ORDER BY Body`, o.name)
	if strings.HasPrefix(to.url, "sqlserver:") {
		// There the id is a deduplication key, which no consumer sees.
		for i := range sent {
			sent[i].ID = ""
		}
	}
	return sent
}

// startUntilRemoval starts the real program. At its second request to remove messages, passes says whether that gets through.
func (o outbox) startUntilRemoval(url string, passes func() bool) *testdb.Process {
	var removals atomic.Int64
	removal := []byte(strings.Join(strings.Split("_CompleteBatch", ""), "\x00"))
	dsn, _ := throughProxy(o.t, o.DB, func(request []byte) bool {
		return !bytes.Contains(request, removal) || removals.Add(1) != 2 || passes()
	})
	cmd := exec.Command(testdb.Binary(o.t), "run", "--dsn", dsn, "--lease", "3s")
	cmd.Env = []string{"BROKER_DESTINATION_" + strings.ToUpper(o.name) + "=" + url}
	return testdb.Start(o.t, cmd)
}

func survivesAKillAndAnOutage(t *testing.T, to sink, from outbox) {
	bodies := make([]string, 60)
	for i := range bodies {
		bodies[i] = fmt.Sprintf("event %02d", i)
	}
	from.enqueue(4, bodies...)
	sent := from.asSent(to)

	var withheld atomic.Bool
	killed := from.startUntilRemoval(to.url, func() bool { withheld.Store(true); return false })
	testdb.WaitUntil(t, "a batch is published and not removed", withheld.Load)
	killed.Kill()
	require.Greater(t, len(to.arrivals()), len(sent)-len(from.asSent(to)))

	survivor := from.startUntilRemoval(to.url, func() bool { to.proxy.stopsAfterRequest.Store(true); return true })
	testdb.WaitUntil(t, "the destination stops", to.proxy.isStopped.Load)
	reason := from.waitUntilHeld()
	assert.Contains(t, reason, "is unavailable")
	require.NotEmpty(t, from.asSent(to))
	from.requireNothingCharged()
	survivor.WaitForOutput("is unavailable")

	to.proxy.isStopped.Store(false)
	from.waitUntilLeft(0)
	from.requireNothingCharged()

	arrivals := to.arrivals()
	byKey := func(a, b arrival) int { return strings.Compare(a.Key, b.Key) }
	require.Equal(t, slices.SortedStableFunc(slices.Values(sent), byKey), slices.SortedStableFunc(slices.Values(firsts(arrivals)), byKey))
	if to.dropsRepeats {
		assert.Len(t, arrivals, len(sent))
	} else {
		assert.Greater(t, len(arrivals), len(sent), "the killed activator's batch comes again")
	}
	assert.NotRegexp(t, password+"|guest|event 0", reason+killed.Stderr()+survivor.Stderr())
}

func carriesEveryPart(t *testing.T, to sink, from outbox) {
	const key, trace, text = "a b%20\r\nInjected: Ж", "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01", "héllo 😀"
	from.Run(`EXEC broker.Enqueue @ToService = @p1, @MessageType = @p2, @OrderingKey = @p3, @TraceParent = @p4, @Body = @p5;
		EXEC broker.Enqueue @ToService = @p1, @BinaryBody = 0x00FF80;
		EXEC broker.Enqueue @ToService = @p1;`, from.name, orderType, key, trace, text)
	from.waitUntilLeft(0)
	testdb.WaitUntil(t, "all three arrive", func() bool { return len(firsts(to.arrivals())) == 3 })

	arrivals := firsts(to.arrivals())
	for i := range arrivals {
		arrivals[i].ID = ""
	}
	assert.ElementsMatch(t, []arrival{
		{Key: key, Type: orderType, TraceParent: trace, Body: text}, {Type: "DEFAULT", Body: "\x00\xff\x80"}, {Type: "DEFAULT"},
	}, arrivals)
}

func refusesOnlyWhatIsTooLarge(t *testing.T, to sink, from outbox) {
	var large strings.Builder
	for large.Len() < to.tooLarge {
		large.WriteString(rand.Text())
	}
	from.Run(`EXEC broker.DeclareQueue @Name = @p1, @RetryCycles = 0`, from.name)
	from.enqueue(2, "a1", "b1", "a2", "b2", large.String(), "b3", "a4", "b4")

	assert.Contains(t, from.waitForErrored(), "refused the message")
	from.waitUntilLeft(1)
	testdb.WaitUntil(t, "the other key is through", func() bool { return slices.Contains(bodiesOf(to.arrivals()), "b4") })
	assert.Subset(t, bodiesOf(to.arrivals()), []string{"a1", "a2", "b1", "b2", "b3"})
	assert.NotContains(t, bodiesOf(to.arrivals()), "a4")

	from.Run(`EXEC broker.DiscardErrored @Queue = @p1`, from.name)
	testdb.WaitUntil(t, "the held message follows", func() bool { return slices.Contains(bodiesOf(to.arrivals()), "a4") })
}
