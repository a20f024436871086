package relay_test

import (
	"io"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tablebroker/tablebroker/activation"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

func TestUnconfirmedMessages(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	for name, test := range map[string]func(*testing.T, outbox){
		"status 403 for one body":     newBadBodyTest("403", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }),
		"status 502 for one body":     newBadBodyTest("502", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }),
		"a timeout for one body":      newBadBodyTest("no confirmation came", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }),
		"a disconnect for one body":   newBadBodyTest("EOF", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
		"many bodies with status 500": newManyBadBodiesTest(http.StatusInternalServerError),
		"many bodies with status 502": newManyBadBodiesTest(http.StatusBadGateway),
		"status 502 for every body":   testOutageCountsNoAttempt,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newOutbox(t, d))
		})
	}
}

// relayToWebhook has failRequest answer each body for which isBad returns true, and records the others.
func (o outbox) relayToWebhook(t *testing.T, isBad func(body string) bool, failRequest http.HandlerFunc) *recorder[string] {
	var accepted recorder[string]
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); isBad(string(body)) {
			failRequest(w, r)
		} else {
			accepted.add(string(body))
		}
	})
	o.relayTo(server.URL+"#timeout=1s", activation.Config{})
	return &accepted
}

func isBadBody(body string) bool { return body == "bad" }

func newBadBodyTest(expectedError string, failRequest http.HandlerFunc) func(*testing.T, outbox) {
	return func(t *testing.T, o outbox) {
		o.Run(`EXEC broker.DeclareQueue @Name = @p1, @RetryCycles = 1, @RetryDelaySeconds = 1;`, o.name)
		o.enqueue(2, "bad", "other key", "same key")
		o.enqueue(0, "no key")
		accepted := o.relayToWebhook(t, isBadBody, failRequest)

		assert.Contains(t, o.waitForErrored(), expectedError)
		assert.Equal(t, 2, testdb.Value[int](o, `SELECT Attempts FROM broker.ErroredMessages WHERE QueueName = @p1`, o.name))
		assert.ElementsMatch(t, []string{"other key", "no key"}, accepted.all())
		assert.Equal(t, "OK", testdb.Value[string](o, `SELECT State FROM broker.Relays WHERE QueueName = @p1`, o.name))
	}
}

func testOutageCountsNoAttempt(t *testing.T, o outbox) {
	o.Run(`EXEC broker.DeclareQueue @Name = @p1, @RetryCycles = 0;`, o.name)
	o.enqueue(1, "first", "second")
	o.enqueue(0, "no key")
	var requestCount atomic.Int64
	var hasRecovered atomic.Bool
	accepted := o.relayToWebhook(t, func(string) bool { return !hasRecovered.Load() }, func(w http.ResponseWriter, _ *http.Request) {
		requestCount.Add(1)
		w.WriteHeader(http.StatusBadGateway)
	})
	testdb.WaitUntil(t, "the messages have failed twice", func() bool { return requestCount.Load() >= 4 })
	assert.Contains(t, o.waitUntilHeld(), "502")
	// An operator's resume is no evidence that the destination works.
	o.Run(`EXEC broker.ResumeQueue @p1;`, o.name)
	testdb.WaitUntil(t, "a message has failed again", func() bool { return requestCount.Load() >= 6 })
	o.requireNothingCharged()

	hasRecovered.Store(true)
	o.waitUntilLeft(0)
	o.requireNothingCharged()
	assert.Equal(t, []string{"first", "second"}, slices.DeleteFunc(accepted.all(), func(body string) bool { return body == "no key" }))
}

func newManyBadBodiesTest(status int) func(*testing.T, outbox) {
	return func(t *testing.T, o outbox) {
		const badCount = 12
		o.Run(`EXEC broker.DeclareQueue @Name = @p1, @RetryDelaySeconds = 0;`, o.name)
		o.enqueue(0, append(slices.Repeat([]string{"bad"}, badCount), "good")...)
		var failureCount, failureCountAtGood atomic.Int64
		accepted := o.relayToWebhook(t, func(body string) bool {
			if !isBadBody(body) {
				failureCountAtGood.Store(failureCount.Load())
			}
			return isBadBody(body)
		}, func(w http.ResponseWriter, _ *http.Request) {
			failureCount.Add(1)
			w.WriteHeader(status)
		})
		testdb.WaitUntil(t, "the good message is accepted", func() bool { return len(accepted.all()) == 1 })
		assert.EqualValues(t, badCount, failureCountAtGood.Load(), "no retry precedes the good message's first attempt")
	}
}
