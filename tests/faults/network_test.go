//go:build unix

package faults_test

import (
	"bytes"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/stream"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

func init() { toxics.Register("cutter", &cutter{}) }

// route is one client's TCP proxy to the database.
type route struct {
	t     *testing.T
	proxy *toxiproxy.Proxy
	dsn   string
}

func newRoute(t *testing.T, upstream string, trigger *disconnectTrigger) *route {
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	r := &route{t: t, proxy: toxiproxy.NewProxy(server, "database", "127.0.0.1:0", upstream)}
	for _, direction := range []string{"upstream", "downstream"} {
		added, ok := r.add("cutter", direction, "{}").Toxic.(*cutter)
		require.True(t, ok)
		added.trigger, added.carriesReplies = trigger, direction == "downstream"
	}
	require.NoError(t, r.proxy.Start())
	t.Cleanup(r.proxy.Stop)
	return r
}

func (r *route) add(kind, direction, attributes string) *toxics.ToxicWrapper {
	toxic, err := r.proxy.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"type": %q, "stream": %q, "attributes": %s}`, kind, direction, attributes)))
	require.NoError(r.t, err)
	return toxic
}

// forever is a latency that holds requests back until it is removed.
const forever = `{"latency": 3600000}`

// addToxic applies one of Toxiproxy's toxics to requests, until the result is called.
func (r *route) addToxic(kind, attributes string) (removeToxic func()) {
	toxic := r.add(kind, "upstream", attributes)
	return func() { require.NoError(r.t, r.proxy.Toxics.RemoveToxic(r.t.Context(), toxic.Name)) }
}

// disable closes the route's connections and refuses new ones, until the result is called. A toxic would
// instead open a server connection for each attempt, and Babelfish starts a large process for every one.
func (r *route) disable() (enable func()) {
	r.proxy.Stop()
	return func() {
		// An outgoing connection may be using the port.
		testdb.WaitUntil(r.t, "the proxy to listen again", func() bool { return r.proxy.Start() == nil })
	}
}

func (r *route) redirect(upstream string) {
	require.NoError(r.t, r.proxy.Update(&toxiproxy.Proxy{Listen: r.proxy.Listen, Upstream: upstream, Enabled: true}))
}

// cut is where in a batch's last round trip its connection is closed.
type cut struct {
	losesRequest, losesReply bool
	// If neither is lost, the request is passed on and the connection closed this much later.
	after time.Duration
}

// disconnectTrigger cuts the next connection that commits a batch, once it is armed.
type disconnectTrigger struct{ armed atomic.Pointer[cut] }

// batchMark is @Handled in UTF-16: a parameter of the request that ends a batch, and of a runner's reply.
var batchMark = []byte("a\x00n\x00d\x00l\x00e\x00d\x00")

// cutter is the toxic that fires a disconnectTrigger.
type cutter struct {
	trigger        *disconnectTrigger
	carriesReplies bool
}

func (c *cutter) Pipe(stub *toxics.ToxicStub) {
	for {
		select {
		case <-stub.Interrupt:
			return
		case chunk := <-stub.Input:
			if chunk == nil || !c.pass(chunk, stub) {
				stub.Close()
				for chunk != nil {
					chunk = <-stub.Input
				}
				return
			}
		}
	}
}

// pass reports whether the connection stays open.
func (c *cutter) pass(chunk *stream.StreamChunk, stub *toxics.ToxicStub) bool {
	planned := c.trigger.armed.Load()
	isTriggered := planned != nil && planned.losesReply == c.carriesReplies && bytes.Contains(chunk.Data, batchMark) && c.trigger.armed.CompareAndSwap(planned, nil)
	if isTriggered && (planned.losesRequest || planned.losesReply) {
		return false
	}
	stub.Output <- chunk
	if isTriggered {
		time.Sleep(planned.after)
	}
	return !isTriggered
}
