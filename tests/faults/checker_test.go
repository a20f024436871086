//go:build unix

package faults_test

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

type violation string

const (
	lost           violation = "lost"
	repeated       violation = "repeated"
	outOfOrder     violation = "out of order"
	goodErrored    violation = "good, but errored"
	badCommitted   violation = "bad, but its writes were kept"
	wrongError     violation = "errored, but not with its own error"
	startedEarly   violation = "started before it was due"
	startedLate    violation = "ready, but not started within the bound"
	neverSent      violation = "rolled back, but delivered"
	tooManyReaders violation = "more readers than allowed"
)

var violations = []violation{lost, repeated, outOfOrder, goodErrored, badCommitted, wrongError, neverSent, tooManyReaders, startedEarly, startedLate}

const (
	plannedError   = 50001 // What the handler fault "throw" raises.
	outcomeUnknown = 51109
)

// call is a committed call of a handler. Entered and Step come from one counter, at its start and at its write.
type call struct {
	Serial, Entered, Step int
	StartedAt             time.Time
}

type erroredMessage struct {
	serial, number int
	reason         string
	erroredAt      time.Time
}

// observations is the record of a run. Its times are on the server's clock.
type observations struct {
	sent    []sendBatch
	ledger  []call
	errored []erroredMessage
	outages []interval
}

type findings struct {
	handledCount, erroredCount, unknownOutcomeCount int
	peakReaders                                     map[*queue]int
	longestWait                                     map[*queue]time.Duration
	violations                                      map[violation][]string
}

// checker compares what was sent with what handlers committed and what was errored.
type checker struct {
	observations
	findings
	batchBySerial []*sendBatch
}

func check(observed observations, startBound time.Duration) findings {
	c := checker{observations: observed, peakReaders: map[*queue]int{}, longestWait: map[*queue]time.Duration{}, violations: map[violation][]string{}}
	for i := range c.sent {
		c.batchBySerial = append(c.batchBySerial, slices.Repeat([]*sendBatch{&c.sent[i]}, c.sent[i].count)...)
	}
	c.checkOutcomes()
	c.checkOrder(c.ledger)
	c.checkReaders(c.ledger)
	c.checkProgress(startBound)
	return c.findings
}

func (c *checker) report(kind violation, serial int, detail string) {
	p := c.batchBySerial[serial]
	c.violations[kind] = append(c.violations[kind], fmt.Sprintf("%d in %s, where %d injects %q. %s", serial, p.queue.name, p.getFaultSerial(), p.fault.name, detail))
}

func (c *checker) isBad(serial int) bool {
	p := c.batchBySerial[serial]
	return p.fault.bad && serial == p.getFaultSerial()
}

func (c *checker) checkOutcomes() {
	runCounts, isErrored := make([]int, len(c.batchBySerial)), make([]bool, len(c.batchBySerial))
	for _, handled := range c.ledger {
		runCounts[handled.Serial]++
	}
	for _, message := range c.errored {
		if isErrored[message.serial] {
			c.report(repeated, message.serial, "It is errored twice.")
		}
		isErrored[message.serial] = true
		c.checkErrored(message, runCounts[message.serial])
	}
	c.erroredCount = len(c.errored)
	for serial, runCount := range runCounts {
		if runCount > 0 && !isErrored[serial] {
			c.handledCount++
		}
		switch rolledBack := c.batchBySerial[serial].rolledBack; {
		case rolledBack && (runCount > 0 || isErrored[serial]):
			c.report(neverSent, serial, "")
		case !rolledBack && runCount == 0 && !isErrored[serial]:
			c.report(lost, serial, "")
		case runCount > 1:
			c.report(repeated, serial, "")
		case runCount > 0 && !isErrored[serial] && c.isBad(serial):
			c.report(badCommitted, serial, "It counts as handled.")
		}
	}
}

// checkErrored allows an errored message a run only in the OWN mode, where what it wrote stays.
func (c *checker) checkErrored(message erroredMessage, runCount int) {
	p := c.batchBySerial[message.serial]
	isOwn := p.queue == ownCalls
	switch {
	case isOwn && message.number == outcomeUnknown:
		c.unknownOutcomeCount++
	case !c.isBad(message.serial):
		c.report(goodErrored, message.serial, message.reason)
	case p.fault.name == "throw" && message.number != plannedError:
		c.report(wrongError, message.serial, message.reason)
	case isOwn && runCount == 0:
		c.report(lost, message.serial, "What it wrote before its error was undone.")
	case !isOwn && runCount > 0:
		c.report(badCommitted, message.serial, "")
	}
}

// partition names messages that must be handled in the order sent.
type partition struct {
	queue *queue
	key   int
}

func (c *checker) getPartition(serial int) (_ partition, ordered bool) {
	switch p := c.batchBySerial[serial]; {
	case p.keys > 0:
		return partition{p.queue, p.firstKey + (serial-p.first)%p.keys}, true
	case p.queue == dialogs || p.queue == portedLoop:
		return partition{p.queue, p.first}, true
	default:
		return partition{queue: p.queue}, p.queue == brokerCalls && !p.wasOpen
	}
}

// checkOrder requires each message of a partition to start after the one before it has finished.
func (c *checker) checkOrder(ledger []call) {
	slices.SortFunc(ledger, func(a, b call) int { return cmp.Compare(a.Serial, b.Serial) })
	latest := map[partition]call{}
	for _, next := range ledger {
		if in, ordered := c.getPartition(next.Serial); ordered {
			if before := latest[in]; before.Step > next.Entered {
				c.report(outOfOrder, next.Serial, fmt.Sprintf("It overtook %d.", before.Serial))
			}
			latest[in] = next
		}
	}
}

func (c *checker) checkReaders(ledger []call) {
	slices.SortFunc(ledger, func(a, b call) int { return cmp.Compare(a.Entered, b.Entered) })
	running := map[*queue][]call{}
	for _, next := range ledger {
		q := c.batchBySerial[next.Serial].queue
		running[q] = append(slices.DeleteFunc(running[q], func(other call) bool { return other.Step < next.Entered }), next)
		c.peakReaders[q] = max(c.peakReaders[q], len(running[q]))
		if len(running[q]) > q.readers {
			c.report(tooManyReaders, next.Serial, fmt.Sprint(running[q]))
		}
	}
}
