//go:build unix

package faults_test

import (
	"context"
	"math/rand/v2"
	"slices"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/session"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

const (
	databaseKilled = "database killed and restarted"
	// longOutage is longer than the activator's longest backoff, 5 seconds.
	longOutage = 6 * time.Second
)

// fault is one kind of failure. inject returns once it has occurred and its cause is gone.
type fault struct {
	name   string
	weight int // Those that break every connection are rarer, since they take longest.
	inject func(*harness)
}

func faultKinds() []fault {
	return []fault{
		{"activator killed", 8, killActivator},
		{"activator paused past its lease", 8, pauseActivator},
		{databaseKilled, 1, func(r *harness) { r.recordOutage(r.database.restart) }},
		{"network down past the longest backoff", 1, func(r *harness) { r.recordOutage(r.disconnectActivators) }},
		{"network stalled past the lease", 6, stallNetwork},
		{"network slow", 8, slowNetwork},
		{"connection cut before commit", 11, func(r *harness) { r.triggerDisconnect(cut{losesRequest: true}) }},
		{"connection cut during commit", 11, func(r *harness) {
			r.triggerDisconnect(cut{after: time.Duration(r.random.IntN(2000)) * time.Microsecond})
		}},
		{"connection cut after commit", 11, func(r *harness) { r.triggerDisconnect(cut{losesReply: true}) }},
		{"handler throws", 8, injectHandlerFault(handlerFault{"throw", true})},
		{"handler throws once", 8, injectHandlerFault(throwOnce, dialogs)},
		{"handler rolls back", 8, injectHandlerFault(handlerFault{"rollback", true})},
		{"handler rolls back and begins again", 8, injectHandlerFault(handlerFault{"replace", true})},
		{"handler commits once", 8, injectHandlerFault(handlerFault{"commit", true})},
		{"handler commits everything", 8, injectHandlerFault(handlerFault{name: "commit all"})},
		{"handler leaves a transaction open", 8, injectHandlerFault(handlerFault{"leave open", true})},
		{"handler dooms with XACT_ABORT ON", 8, injectHandlerFault(handlerFault{"doom with abort on", true})},
		{"handler dooms with XACT_ABORT OFF", 8, injectHandlerFault(handlerFault{"doom with abort off", true})},
		{"handler returns result sets", 8, injectHandlerFault(handlerFault{name: "select"})},
		{"handler hangs", 4, func(r *harness) {
			r.waitForFaultOutcome(r.send(sendBatch{queue: timed, count: 1, fault: handlerFault{"hang", true}}))
		}},
		{"handler runs past the lease", 2, func(r *harness) {
			r.waitForFaultOutcome(r.send(sendBatch{queue: slow, count: 1, fault: handlerFault{name: "sleep past the lease"}}))
		}},
		{"OWN call throws", 8, injectHandlerFault(handlerFault{"throw", true}, ownCalls)},
		{"ported loop throws", 8, injectHandlerFault(handlerFault{"throw", true}, portedLoop)},
		{"handlers deadlock", 6, deadlockHandlers},
		{"sender holds a transaction, then commits", 11, func(r *harness) { r.holdSend("COMMIT") }},
		{"sender holds a transaction, then rolls back", 11, func(r *harness) { r.holdSend("ROLLBACK") }},
	}
}

// planFaults gives one of each kind, and then more by weight, in a seeded order.
func planFaults(kinds []fault, count int, random *rand.Rand) []fault {
	plan := slices.Clone(kinds)
	var weighted []fault
	for _, kind := range kinds {
		weighted = append(weighted, slices.Repeat([]fault{kind}, kind.weight)...)
	}
	for len(plan) < count {
		for _, i := range random.Perm(len(weighted))[:min(len(weighted), count-len(plan))] {
			plan = append(plan, weighted[i])
		}
	}
	random.Shuffle(len(plan), func(i, j int) { plan[i], plan[j] = plan[j], plan[i] })
	return plan
}

func killActivator(r *harness) {
	target := r.findBusiest(r.activators[1:])
	target.Kill()
	r.start(target)
	r.waitForHeartbeats()
}

func pauseActivator(r *harness) {
	target := r.findBusiest(r.activators)
	target.Signal(syscall.SIGSTOP)
	r.waitForTakeover(target)
	target.Signal(syscall.SIGCONT)
}

// stallNetwork holds requests back and then delivers them, as TCP does across a partition.
func stallNetwork(r *harness) {
	target := r.findBusiest(r.activators)
	removeToxic := target.route.addToxic("latency", forever)
	r.waitForTakeover(target)
	removeToxic()
}

func slowNetwork(r *harness) {
	removeToxic := r.findBusiest(r.activators).route.addToxic("latency", `{"latency": 15, "jitter": 15}`)
	r.waitForFaultOutcome(r.send(sendBatch{queue: keyed, count: keyed.keys, keys: keyed.keys}))
	removeToxic()
}

func (r *harness) disconnectActivators() {
	for _, a := range r.activators {
		defer a.route.disable()()
	}
	time.Sleep(longOutage)
}

// triggerDisconnect arms the disconnectTrigger, and sends more work for as long as nothing has run into it.
func (r *harness) triggerDisconnect(planned cut) {
	r.disconnectTrigger.armed.Store(&planned)
	r.waitUntil("the connection to be cut", func() bool {
		r.send(sendBatch{queue: keyed, count: 2, keys: keyed.keys})
		return r.disconnectTrigger.armed.Load() == nil
	})
}

// injectHandlerFault sends a handler fault among good messages, to one of the queues or else any that has a procedure.
func injectHandlerFault(injected handlerFault, choices ...*queue) func(*harness) {
	if len(choices) == 0 {
		choices = []*queue{keyed, unordered, dialogs, brokerCalls}
	}
	return func(r *harness) {
		q := choices[r.random.IntN(len(choices))]
		r.waitForFaultOutcome(r.send(sendBatch{queue: q, count: 15, keys: min(q.keys, 2), fault: injected}))
	}
}

// waitForFaultOutcome waits until a sendBatch's middle message is handled or errored. Which is right is left to the checker.
func (r *harness) waitForFaultOutcome(p sendBatch) {
	r.waitUntil("the outcome of: "+p.fault.name, func() bool { return r.hasOutcome(p.getFaultSerial()) })
}

// deadlockHandlers has two queues' handlers lock two rows in opposite orders, until an activator reports a victim.
func deadlockHandlers(r *harness) {
	const report = `"error_number":1205`
	before := r.countLogged(report)
	r.waitUntil("a deadlock", func() bool {
		left := r.send(sendBatch{queue: dialogs, count: 3, fault: handlerFault{name: "lock left first"}})
		right := r.send(sendBatch{queue: brokerCalls, count: 3, fault: handlerFault{name: "lock right first"}})
		r.waitForFaultOutcome(left)
		r.waitForFaultOutcome(right)
		return r.countLogged(report) > before
	})
}

// holdSend requires later messages to flow past a sender's open transaction, and then ends it.
func (r *harness) holdSend(ending string) {
	held := []sendBatch{{queue: unordered}, {queue: keyed, keys: 2}, {queue: brokerCalls}, {queue: ownCalls, keys: 2}, {queue: dialogs}, {queue: portedLoop}}
	run := func(work func(context.Context, *session.Session) error) {
		require.NoError(r.t, r.holder.Do(r.t.Context(), testdb.WaitTimeout, work))
	}
	statement := func(text string) func(context.Context, *session.Session) error {
		return func(ctx context.Context, s *session.Session) error {
			_, err := s.ExecContext(ctx, text)
			return err
		}
	}
	require.NoError(r.t, runWithRetry(r.t.Context(), r.holder, statement("BEGIN TRANSACTION")))
	for i, p := range held {
		p.count, p.firstKey, p.wasOpen, p.rolledBack = 4, firstOpenSendKey, true, ending == "ROLLBACK"
		held[i] = r.sender.assignSerials(p)
		run(held[i].post)
	}
	for _, p := range held {
		r.waitForFaultOutcome(r.send(sendBatch{queue: p.queue, count: 4, keys: p.queue.keys}))
	}
	run(statement(ending))
	for _, p := range held {
		r.sender.recordCommit(p)
	}
}
