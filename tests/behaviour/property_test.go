package behaviour_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/sqlerror"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

var (
	seeds = flag.Uint64("seeds", 4, "how many seeds the property test runs")
	steps = flag.Int("steps", 200, "how many operations the property test runs for each seed")
)

func TestRandomDialogsMatchTheModel(t *testing.T) {
	t.Parallel()
	g := newSharedDatabase(t)
	for seed := range *seeds {
		g.runSubtest(fmt.Sprint("seed ", seed), func(s *fixture) {
			w := &walk{fixture: s, random: rand.New(rand.NewPCG(seed, 0))}
			for w.step = range *steps {
				w.act()
				if w.step%20 == 19 {
					w.compare()
				}
			}
			for _, e := range w.model.where(func(e *side) bool { return e.state != "" }) {
				w.endOn(e, 0, false)
			}
			w.compare()
			s.shows("0", `SELECT COUNT(*) FROM broker._PartitionWatermarks WHERE QueueId IN (SELECT QueueId FROM broker.Queues WHERE Name LIKE N'$[CS]%')`)
		})
	}
}

// walk applies the same random operations to the broker and to the model.
type walk struct {
	*fixture
	model  model
	random *rand.Rand
	step   int
}

func (e *side) queue() string {
	if e.isInitiator {
		return `N'$Client'`
	}
	return `N'$Server'`
}

func (w *walk) pick(sides []*side) *side { return sides[w.random.IntN(len(sides))] }

func (w *walk) act() {
	open := w.model.where(func(e *side) bool { return e.state != "" })
	roll := w.random.IntN(100)
	if len(open) < 3 || roll < 7 {
		w.beginOne(open)
		return
	}
	e := w.pick(open)
	switch {
	case roll < 53:
		w.sendOn(e, true)
	case roll < 55:
		w.sendOn(e, false)
	case roll < 58:
		w.sendOn(w.pick(w.model.where(func(e *side) bool { return e.handle != "" })), true)
	case roll < 66:
		w.receiveOn(e, func(other *side) bool { return other == e }, `, @ConversationHandle = @p1`, e.handle)
	case roll < 72:
		w.receiveOn(e, func(other *side) bool { return other.group == e.group }, `, @ConversationGroupId = @p1`, e.group)
	case roll < 80:
		w.receiveOn(e, func(other *side) bool { return other.isInitiator == e.isInitiator }, ``)
	case roll < 85:
		to := w.pick(w.model.where(func(other *side) bool { return other.state != "" && other.isInitiator == e.isInitiator }))
		w.run(`EXEC broker.MoveConversation @p1, @p2;`, e.handle, to.group)
		e.group = to.group
	case roll < 90:
		w.run(`BEGIN TRANSACTION; EXEC broker.Receive `+e.queue()+`, @Top = 2; IF @p2 = 1 EXEC broker.Send @p1, @Body = N'undone';
			EXEC broker.EndConversation @p1; ROLLBACK;`, e.handle, e.isOpen())
	case roll < 96:
		w.endOn(e, 0, false)
	case roll < 98:
		w.endOn(e, w.step+1, false)
	default:
		w.endOn(e, 0, true)
	}
}

func (w *walk) beginOne(open []*side) {
	client := w.model.begin()
	if at := slices.IndexFunc(open, func(e *side) bool { return e.isInitiator }); at >= 0 && w.random.IntN(2) == 0 {
		client.handle, client.group = w.beginWith(toServer+`, @RelatedConversation = @p1`, open[at].handle), open[at].group
		return
	}
	client.handle = w.begin()
	client.group = w.group(client.handle)
}

func (w *walk) expect(number int, script string, args ...any) {
	w.t.Helper()
	err := w.try(script, args...)
	if number == 0 {
		require.NoError(w.t, err, "step %d", w.step)
		return
	}
	require.True(w.t, sqlerror.HasNumber(err, number), "step %d: expected error %d, got %v", w.step, number, err)
}

func (w *walk) sendOn(e *side, isValid bool) {
	text := fmt.Sprint("<m", w.step)
	if isValid {
		text += "/>"
	}
	w.expect(w.model.send(e, text, isValid), `EXEC broker.Send @p1, N'Xml', @p2;`, e.handle, text)
	if e.far.state != "" && e.far.handle == "" {
		e.far.handle = w.far(e.handle)
		e.far.group = w.group(e.far.handle)
	}
}

func (w *walk) endOn(e *side, code int, withCleanup bool) {
	number := w.model.end(e, code, withCleanup)
	if code > 0 {
		w.expect(number, `EXEC broker.EndConversation @p1, @p2, N'Failed.';`, e.handle, code)
	} else {
		w.expect(number, `EXEC broker.EndConversation @p1, @WithCleanup = @p2;`, e.handle, withCleanup)
	}
}

func (m message) numbered() string { return fmt.Sprint(*m.Sequence, ":", m) }

// receiveOn lets the broker choose among the eligible groups and their dialogs, and checks all else.
func (w *walk) receiveOn(e *side, isEligible func(*side) bool, filter string, args ...any) {
	top := []int{1, 2, 3, 1000}[w.random.IntN(4)]
	got := w.receive(fmt.Sprint(e.queue(), `, @Top = `, top, filter), args...)
	var previous *side
	for _, m := range got {
		owners := w.model.where(func(e *side) bool { return e.handle == m.Handle && isEligible(e) })
		require.Len(w.t, owners, 1, "step %d: a message that the filter excludes", w.step)
		require.Equal(w.t, []id{got[0].Group, got[0].Group}, []id{m.Group, owners[0].group}, "step %d", w.step)
		if previous != nil && previous != owners[0] {
			require.Empty(w.t, previous.pending(), "step %d: dialogs are interleaved", w.step)
		}
		previous = owners[0]
		require.Equal(w.t, previous.take(), m.numbered(), "step %d", w.step)
	}
	require.LessOrEqual(w.t, len(got), top)
	if len(got) < top {
		left := w.model.where(func(e *side) bool {
			return isEligible(e) && len(e.pending()) > 0 && (len(got) == 0 || e.group == got[0].Group)
		})
		require.Empty(w.t, left, "step %d: messages were left behind", w.step)
	}
}

func (w *walk) compare() {
	type endpoint struct {
		Handle, GroupID id
		State           string
	}
	var endpoints []endpoint
	var pending, stored []string
	for _, e := range w.model.where(func(e *side) bool { return e.state != "" }) {
		endpoints = append(endpoints, endpoint{e.handle, e.group, e.state})
		for _, text := range e.pending() {
			pending = append(pending, string(e.handle)+" "+text)
		}
	}
	for _, m := range testdb.Rows[message](w.d, w.named(`SELECT conversation_handle, message_sequence_number, message_type_name, message_text
		FROM broker.QueueContents WHERE QueueName LIKE N'$[CS]%'`)) {
		stored = append(stored, string(m.Handle)+" "+m.numbered())
	}
	require.ElementsMatch(w.t, endpoints, testdb.Rows[endpoint](w.d, w.named(`SELECT ConversationHandle AS Handle, ConversationGroupId AS GroupID, State
		FROM broker.ConversationEndpoints WHERE ServiceName LIKE N'$[CS]%'`)), "step %d", w.step)
	require.ElementsMatch(w.t, pending, stored, "step %d", w.step)
	require.ElementsMatch(w.t, w.model.errored, testdb.Column[string](w.d, w.named(errored)), "step %d", w.step)
}
