package plan

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/tablebroker/tablebroker/internal/sandbox/syntax"
	"github.com/tablebroker/tablebroker/internal/sandbox/value"
	"github.com/tablebroker/tablebroker/internal/tsql"
)

var aggregates = tsql.Words("COUNT COUNT_BIG SUM AVG MIN MAX STRING_AGG STDEV STDEVP VAR VARP CHECKSUM_AGG")

// grouping collects a query's aggregates. A group's row is its first row, with their results in one more slot.
type grouping struct {
	first     int // The query's first slot.
	slot      int
	keys      []scalar
	keyShapes [][]byte // Of the keys that are not plain columns.
	calls     []aggregateCall
	anyColumn int    // Above 0 within an aggregate or a key.
	loose     *place // A column that was used outside both.
}

type aggregateCall struct {
	value.Aggregate
	name     string
	args     []scalar
	distinct bool
	order    []orderKey
}

func (c *Compiler) groupBy(exprs []syntax.Expr, first int, sc *scope) *grouping {
	g := &grouping{first: first, slot: c.newSlot(), keys: c.scalars(sc, exprs...)}
	for i, key := range g.keys {
		if key.origin == nil {
			g.keyShapes = append(g.keyShapes, shapeOf(exprs[i]))
		}
	}
	sc.group = g
	return g
}

func shapeOf(expr syntax.Expr) []byte { return Must(json.Marshal(expr)) }

func (g *grouping) isKey(expr syntax.Expr) bool {
	return g != nil && slices.ContainsFunc(g.keyShapes, func(shape []byte) bool { return bytes.EqualFold(shape, shapeOf(expr)) })
}

func (g *grouping) allowAnyColumn() (end func()) {
	g.anyColumn++
	return func() { g.anyColumn-- }
}

// note hears of each use of a column. Whether the query is grouped is known only later.
func (g *grouping) note(at place) {
	if g != nil && g.anyColumn == 0 && g.loose == nil &&
		!slices.ContainsFunc(g.keys, func(key scalar) bool { return key.repeats(at.unmerged()) }) {
		g.loose = &at
	}
}

func (c *Compiler) aggregate(name string, call *syntax.Call, sc *scope) scalar {
	g := sc.group
	if g == nil {
		Fail(147, "An aggregate may not appear here: only a select list, HAVING or ORDER BY can have one.")
	}
	if g.anyColumn > 0 {
		Fail(130, "Cannot perform an aggregate function on an expression containing an aggregate or a subquery.")
	}
	defer g.allowAnyColumn()()
	var compiled aggregateCall
	uses := c.track(func() { compiled = c.aggregateCall(name, call, sc) })
	if len(uses) > 0 && slices.Max(uses) < g.first {
		Refuse("an aggregate of only an outer query's columns")
	}
	g.calls = append(g.calls, compiled)
	return c.readSlot(g.slot, len(g.calls)-1, traits{typ: compiled.Type, nullable: true})
}

func (c *Compiler) aggregateCall(name string, call *syntax.Call, sc *scope) aggregateCall {
	args := c.scalars(sc, call.Args...)
	function, found, err := value.BuiltinAggregate(name, typesOf(args))
	if Check(err); !found {
		Refuse("the aggregate " + name)
	}
	return aggregateCall{function, name, args, call.Distinct, c.orderKeys(call.WithinGroup, &source{}, sc)}
}

// tally is one aggregate of one group.
type tally struct {
	value.Accumulator
	seen    map[string]bool
	waiting []keyed[Row] // Held back for WITHIN GROUP.
}

func (call *aggregateCall) add(e *env, t *tally) {
	args := evalAll(e, call.args)
	switch {
	case call.distinct && !firstSight(t.seen, args):
	case len(call.order) > 0:
		t.waiting = append(t.waiting, keyed[Row]{sortKey(e, call.order), args})
	default:
		Check(t.Add(args))
	}
}

func (t *tally) result() value.Value {
	sortByKey(t.waiting)
	for _, args := range t.waiting {
		Check(t.Add(args.item))
	}
	return Must(t.Result())
}

type group struct {
	first   []slot
	tallies []tally
}

func (g *grouping) newGroup(first []slot) *group {
	tallies := make([]tally, len(g.calls))
	for i, call := range g.calls {
		if tallies[i].Accumulator = call.New(); call.distinct {
			tallies[i].seen = map[string]bool{}
		}
	}
	return &group{first, tallies}
}

// input plans the rows to be grouped. A lone MIN or MAX stops at the first value of an index that has the order.
func (g *grouping) input(c *Compiler, from *fromClause) step {
	var expected goal
	if len(g.keys) == 0 && len(g.calls) == 1 && (g.calls[0].name == "MIN" || g.calls[0].name == "MAX") {
		expected = goal{[]orderKey{{g.calls[0].args[0], g.calls[0].name == "MAX"}}, true}
	}
	run, ordered := c.join(from, expected)
	if !ordered {
		return run
	}
	return func(e *env, next func() bool) bool {
		return run(e, func() bool { return next() && expected.order[0].eval(e).IsNull() })
	}
}

func (g *grouping) step(c *Compiler, from *fromClause, rows span) step {
	if at := g.loose; at != nil {
		Fail(8120, "Column '%s.%s' is invalid in the select list because it is not contained in either an aggregate function or the GROUP BY clause.",
			at.source.name, at.source.columns[at.index].name)
	}
	run := g.input(c, from)
	return func(e *env, next func() bool) bool {
		groups := map[string]*group{}
		if len(g.keys) == 0 {
			groups[""] = g.newGroup(nil)
		}
		run(e, func() bool {
			key := keyOf(evalAll(e, g.keys)...)
			if groups[key] == nil {
				groups[key] = g.newGroup(rows.save(e))
			}
			for i := range g.calls {
				g.calls[i].add(e, &groups[key].tallies[i])
			}
			return true
		})
		for _, key := range slices.Sorted(maps.Keys(groups)) {
			results := make(Row, len(g.calls))
			for i := range results {
				results[i] = groups[key].tallies[i].result()
			}
			rows.restore(e, groups[key].first)
			if e.slots[g.slot].values = results; !next() {
				return false
			}
		}
		return true
	}
}
