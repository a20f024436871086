//go:build unix

package faults_test

import (
	_ "embed"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/dbinfo"
	"github.com/tablebroker/tablebroker/internal/port"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

// queue is one of the queues that testdata/workload.sql declares.
type queue struct {
	name    string
	readers int
	keys    int // How many ordering keys its flowing messages have.
}

var (
	brokerCalls = &queue{name: "dbo.BrokerCall", readers: 1}
	ownCalls    = &queue{name: "dbo.OwnCall", readers: 2, keys: 4}
	keyed       = &queue{name: "keyed", readers: 3, keys: 24}
	unordered   = &queue{name: "unordered", readers: 2}
	dialogs     = &queue{name: "dialogs", readers: 2}
	portedLoop  = &queue{name: "ported", readers: 2}
	retrying    = &queue{name: "retrying", readers: 2, keys: 3}
	slow        = &queue{name: "slow", readers: 2}
	goHandled   = &queue{name: "go", readers: 1, keys: 3}
	timed       = &queue{name: "timed", readers: 1}

	flowing = []*queue{brokerCalls, ownCalls, keyed, unordered, dialogs, portedLoop, retrying, slow, goHandled}
	queues  = append(slices.Clone(flowing), timed)
)

// handlerFault is something that dbo.Misbehave does. A bad one must get its message errored.
type handlerFault struct {
	name string
	bad  bool
}

var (
	// briefSleep keeps a handler running long enough for the checker to see who else is.
	briefSleep = handlerFault{name: "sleep briefly"}
	throwOnce  = handlerFault{name: "throw once"}
	// failUntilReleased errors its message, which holds its key until dbo.ReleaseKey.
	failUntilReleased = handlerFault{name: "fail until released"}
)

// These are the first of the keys that are kept apart from a queue's flowing ones.
const (
	firstDelayedKey  = 100
	firstOpenSendKey = 200
	heldKey          = 300
)

// mixSize is the number of messages in one pass through trafficMix.
const mixSize = 2000

// trafficMix has one sendBatch for each kind of traffic.
var trafficMix = []sendBatch{
	{queue: brokerCalls, count: 970, fault: briefSleep},
	{queue: ownCalls, count: 30, keys: ownCalls.keys, fault: briefSleep},
	{queue: keyed, count: 470, keys: keyed.keys, fault: briefSleep},
	{queue: unordered, count: 493, fault: briefSleep},
	{queue: keyed, count: 4, firstKey: firstDelayedKey, keys: 2, delay: time.Second},
	{queue: unordered, count: 4, delay: 2 * time.Second},
	{queue: retrying, count: 6, keys: retrying.keys, fault: throwOnce},
	{queue: dialogs, count: 8, fault: briefSleep},
	{queue: portedLoop, count: 4, fault: briefSleep},
	{queue: goHandled, count: 10, keys: goHandled.keys, fault: briefSleep},
	{queue: slow, count: 1, fault: handlerFault{name: "sleep"}},
}

//go:embed testdata/workload.sql
var workload string

// getWorkloadScript returns the script that creates the handlers and queues.
func getWorkloadScript(t *testing.T) string {
	translated, err := port.Translate(workload)
	require.NoError(t, err)
	require.False(t, translated.Blocked(), translated.Report("workload.sql"))

	script := translated.Text + "\nGO\n"
	for _, q := range queues {
		script += fmt.Sprintf("EXEC broker.DeclareQueue N'%s', @MaxQueueReaders = %d;\n", q.name, q.readers)
	}
	if setting := os.Getenv("BROKER_TEST_RCSI"); setting != "" && testdb.Engine(t) == dbinfo.Sandbox {
		script += "GO\nALTER DATABASE CURRENT SET READ_COMMITTED_SNAPSHOT " + setting
	}
	return script
}
