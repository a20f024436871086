//go:build unix

package faults_test

import (
	"fmt"
	"slices"
	"time"
)

type interval struct{ from, to time.Time }

func (i interval) getOverlap(other interval) time.Duration {
	return max(0, min(i.to.Sub(i.from), i.to.Sub(other.from), other.to.Sub(i.from), other.to.Sub(other.from)))
}

// start is when a message's last attempt began or, if that left no row in the ledger, when it was errored.
type start struct {
	serial int
	at     time.Time
}

func (c *checker) getStartsByQueue() map[*queue][]start {
	starts, isListed := map[*queue][]start{}, make([]bool, len(c.batchBySerial))
	add := func(serial int, at time.Time) {
		if q := c.batchBySerial[serial].queue; !isListed[serial] {
			starts[q], isListed[serial] = append(starts[q], start{serial, at}), true
		}
	}
	for _, handled := range c.ledger {
		add(handled.Serial, handled.StartedAt)
	}
	for _, message := range c.errored {
		add(message.serial, message.erroredAt)
	}
	return starts
}

// getDueTime returns the time by which a message was committed, its delay had passed, and its key was released.
func (c *checker) getDueTime(serial int) time.Time {
	p := c.batchBySerial[serial]
	if serial >= p.getFaultSerial() && !p.releasedAt.IsZero() {
		return p.releasedAt
	}
	return p.committedAt.Add(p.delay)
}

// checkProgress requires each message to start within startBound of the later of its due time and the last start of an older message
// of its queue. So a backlog excuses a wait for as long as it moves, and younger messages and other queues excuse nothing.
func (c *checker) checkProgress(startBound time.Duration) {
	for q, starts := range c.getStartsByQueue() {
		slices.SortStableFunc(starts, func(a, b start) int { return a.at.Compare(b.at) })
		var olderStarts []start // Ascending by both serial and time.
		for _, next := range starts {
			for len(olderStarts) > 0 && olderStarts[len(olderStarts)-1].serial > next.serial {
				olderStarts = olderStarts[:len(olderStarts)-1]
			}
			waiting := interval{c.getDueTime(next.serial), next.at}
			if last := len(olderStarts) - 1; last >= 0 && olderStarts[last].at.After(waiting.from) {
				waiting.from = olderStarts[last].at
			}
			olderStarts = append(olderStarts, next)

			wait := waiting.to.Sub(waiting.from)
			for _, outage := range c.outages {
				wait -= waiting.getOverlap(outage)
			}
			if c.longestWait[q] = max(c.longestWait[q], wait); wait > startBound {
				c.report(startedLate, next.serial, fmt.Sprintf("It waited %s, until %s.", wait, next.at.Format(time.TimeOnly)))
			}
			// The margin is for datetime's ticks of 3 ms, which some clocks have.
			if p := c.batchBySerial[next.serial]; p.delay > 0 && next.at.Before(p.sentAt.Add(p.delay-10*time.Millisecond)) {
				c.report(startedEarly, next.serial, "")
			}
		}
	}
}
