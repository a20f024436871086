//go:build unix

// Package faults_test sends numbered messages while it breaks activators, the
// network, the database, handlers and senders, and then accounts for every one.
package faults_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

var (
	messageCount = flag.Int("messages", 8000, "send at least this many messages")
	faultCount   = flag.Int("faults", 0, "inject this many faults, and at least one of each kind")
	startBound   = flag.Duration("start-bound", 30*time.Second, "the longest that a ready message may wait")
	seed         = flag.Uint64("seed", 1, "decides the order of faults, and what each is aimed at")
)

func TestMain(m *testing.M) {
	if dsn := os.Getenv(embeddedVariable); dsn != "" {
		if err := runEmbedded(dsn); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

func TestEveryMessageIsAccountedForAfterFaults(t *testing.T) {
	t.Parallel()
	r := newHarness(t)
	kinds := faultKinds()
	if r.database.restart == nil {
		kinds = slices.DeleteFunc(kinds, func(f fault) bool { return f.name == databaseKilled })
		t.Run(databaseKilled, func(t *testing.T) { t.Skipf("%s is not set", restartVariable) })
	}
	plan := planFaults(kinds, *faultCount, r.random)
	r.startActivators()

	began, injected, underLoad := time.Now(), map[string]int{}, 0
	for i, next := range plan {
		started := time.Now()
		if r.runRound(next, (*messageCount-r.sender.countCommitted(queues...))/(len(plan)-i)) {
			underLoad++
		}
		injected[next.name]++
		t.Logf("%d/%d %s: %.1f s", i+1, len(plan), next.name, time.Since(started).Seconds())
	}
	r.drain()
	elapsed := time.Since(began)
	r.stopActivators()

	found := r.audit(*startBound)
	var summary strings.Builder
	fmt.Fprintf(&summary, "%s, seed %d, %d activators, %s\n", testdb.Engine(t), *seed, len(r.activators), elapsed.Round(time.Second))
	fmt.Fprintf(&summary, "%d messages: %d handled, %d errored, %d of them OWN calls with an unknown outcome\n",
		r.sender.countCommitted(queues...), found.handledCount, found.erroredCount, found.unknownOutcomeCount)
	fmt.Fprintf(&summary, "%d faults, %d of them begun with messages waiting\n", len(plan), underLoad)
	for _, name := range slices.Sorted(maps.Keys(injected)) {
		fmt.Fprintf(&summary, "%6d  %s\n", injected[name], name)
	}
	for _, q := range queues {
		fmt.Fprintf(&summary, "%s: %d messages, at most %d of %d readers seen at once, longest wait %.1f s\n",
			q.name, r.sender.countCommitted(q), found.peakReaders[q], q.readers, found.longestWait[q].Seconds())
	}
	for _, kind := range violations {
		cases := found.violations[kind]
		fmt.Fprintf(&summary, "%s: %d\n", kind, len(cases))
		assert.Empty(t, cases[:min(len(cases), 10)], kind)
	}
	t.Log("\n" + summary.String())
	assert.LessOrEqual(t, found.unknownOutcomeCount, len(plan)*ownCalls.readers, "more OWN calls were cut off than the faults can explain")
	assert.Empty(t, r.countLeftoverRows(found.erroredCount), "rows are left in the broker's tables")
}

// Without the fencing token, a reader that was paused past its lease works on beside the one that took its slot.
func TestCheckerFailsWithoutTheFencingToken(t *testing.T) {
	t.Parallel()
	r := newHarness(t)
	claim, err := os.ReadFile(filepath.Join(testdb.Root(t), "sql/procedures/activator/_EndBatch.sql"))
	require.NoError(t, err)
	refusal := regexp.MustCompile(`THROW (51104|51201),.*;`)
	require.Regexp(t, refusal, string(claim))
	r.runScript(strings.Replace(refusal.ReplaceAllString(string(claim), "SET NOCOUNT ON;"), "CREATE OR ALTER", "ALTER", 1) + `
GO
ALTER PROCEDURE broker._BeginBatch @QueueId int, @ReaderId bigint, @FencingToken bigint AS RETURN;`)
	r.startActivators()

	keepBusy := func() {
		for range 20 {
			r.send(sendBatch{queue: unordered, count: 1, fault: briefSleep})
		}
	}
	// Whether the paused reader works on depends on its random id.
	for range 40 {
		keepBusy()
		r.waitUntil("a reader", func() bool { return r.count(`SELECT COUNT(*) FROM broker._Leases WITH (NOLOCK)`) > 0 })
		pauseActivator(r)
		keepBusy()
		r.drain()
		if len(r.audit(*startBound).violations[tooManyReaders]) > 0 {
			return
		}
	}
	t.Fatal("the checker never found too many readers")
}

// With broker._RequestYield broken, a ported loop keeps an activator's only reader, and a ready message of another queue waits.
func TestCheckerFailsWhenALoopNeverGivesWay(t *testing.T) {
	t.Parallel()
	const shortBound = 3 * time.Second
	r := newHarness(t)
	r.runScript(`ALTER PROCEDURE broker._RequestYield @ActivatorId bigint AS RETURN;`)
	testdb.StartActivator(t, "run", "--dsn", r.database.route(r.disconnectTrigger).dsn, "--max-readers", "1", "--lease", "1m")
	r.waitForFaultOutcome(r.send(sendBatch{queue: portedLoop, count: 1}))
	starved := r.send(sendBatch{queue: unordered, count: 1})
	for began := time.Now(); time.Since(began) < shortBound+time.Second; {
		r.waitForFaultOutcome(r.send(sendBatch{queue: portedLoop, count: 1, fault: handlerFault{name: "sleep"}}))
	}
	require.False(t, r.hasOutcome(starved.first))

	r.runScript(`EXEC broker.PauseQueue N'ported';`)
	r.waitForFaultOutcome(starved)
	assert.Contains(t, strings.Join(r.audit(shortBound).violations[startedLate], "\n"), fmt.Sprintf("%d in unordered", starved.first))
}
