//go:build unix

package faults_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestCheckerFindsEachViolation(t *testing.T) {
	t.Parallel()
	const startBound = 10 * time.Second
	getTime := func(seconds int) time.Time { return time.Unix(int64(seconds), 0) }
	// newValidRun has every message start at second 1, or at second 6 if it is delayed.
	newValidRun := func() observations {
		run := observations{
			sent: []sendBatch{
				{queue: keyed, first: 0, count: 3, keys: 1, fault: handlerFault{"throw", true}},
				{queue: unordered, first: 3, count: 3},
				{queue: unordered, first: 6, count: 1, rolledBack: true},
				{queue: ownCalls, first: 7, count: 3, keys: 1, fault: handlerFault{"throw", true}},
				{queue: slow, first: 10, count: 1, delay: 5 * time.Second},
			},
			errored: []erroredMessage{{1, plannedError, "", getTime(1)}, {8, plannedError, "", getTime(1)}, {9, outcomeUnknown, "", getTime(1)}},
		}
		for i := range run.sent {
			run.sent[i].sentAt, run.sent[i].committedAt = getTime(0), getTime(0)
		}
		for _, c := range [][3]int{{0, 1, 1}, {2, 2, 2}, {4, 3, 9}, {3, 4, 5}, {5, 6, 6}, {7, 20, 20}, {8, 21, 21}} {
			run.ledger = append(run.ledger, call{c[0], c[1], c[2], getTime(1)})
		}
		run.ledger = append(run.ledger, call{10, 30, 30, getTime(6)})
		return run
	}
	addCall := func(serial, step int) func(*observations) {
		return func(o *observations) { o.ledger = append(o.ledger, call{serial, step, step, getTime(1)}) }
	}
	setStarts := func(secondsBySerial map[int]int) func(*observations) {
		return func(o *observations) {
			for i, handled := range o.ledger {
				if seconds, found := secondsBySerial[handled.Serial]; found {
					o.ledger[i].StartedAt = getTime(seconds)
				}
			}
		}
	}

	for name, c := range map[string]struct {
		change   func(*observations)
		expected violation
	}{
		"no change":                               {func(*observations) {}, ""},
		"an OWN call ran, with unknown outcome":   {addCall(9, 22), ""},
		"a backlog moves":                         {setStarts(map[int]int{3: 9, 4: 18, 5: 27}), ""},
		"a message is missing":                    {func(o *observations) { o.ledger = o.ledger[1:] }, lost},
		"a message ran twice":                     {addCall(5, 10), repeated},
		"an OWN call ran twice":                   {addCall(8, 22), repeated},
		"a key's first message ran last":          {func(o *observations) { o.ledger[0].Entered, o.ledger[0].Step = 10, 10 }, outOfOrder},
		"an OWN call overtook another":            {addCall(9, 19), outOfOrder},
		"a good OWN call has another error":       {func(o *observations) { o.errored[2].number = 1205 }, goodErrored},
		"a BROKER message has an unknown outcome": {func(o *observations) { o.errored[2].serial = 0; addCall(9, 22)(o) }, goodErrored},
		"a bad message has another error":         {func(o *observations) { o.errored[0].number = 51104 }, wrongError},
		"a bad OWN call counts as handled":        {func(o *observations) { o.errored = slices.Delete(o.errored, 1, 2) }, badCommitted},
		"a bad message's write stayed":            {addCall(1, 1), badCommitted},
		"a send was rolled back":                  {addCall(6, 10), neverSent},
		"three readers overlap":                   {func(o *observations) { o.ledger[3].Step = 7 }, tooManyReaders},
		"a delay is ignored":                      {setStarts(map[int]int{10: 4}), startedEarly},
		"a delayed message is late":               {setStarts(map[int]int{10: 16}), startedLate},
		"a backlog stops":                         {setStarts(map[int]int{5: 12}), startedLate},
		"only younger messages move":              {setStarts(map[int]int{4: 5, 5: 10, 3: 11}), startedLate},
		"a backlog stops during an outage": {func(o *observations) {
			setStarts(map[int]int{5: 12})(o)
			o.outages = []interval{{getTime(0), getTime(3)}}
		}, ""},
	} {
		run := newValidRun()
		c.change(&run)
		var expected []violation
		if c.expected != "" {
			expected = append(expected, c.expected)
		}
		assert.Equal(t, expected, slices.Collect(maps.Keys(check(run, startBound).violations)), name)
	}
}
