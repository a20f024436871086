package plan

import (
	"slices"

	"github.com/tablebroker/tablebroker/internal/sandbox/store"
	"github.com/tablebroker/tablebroker/internal/sandbox/value"
)

// access is one way to read an item. For a stored table it is a range of an index.
type access struct {
	item  *item
	terms []term
	rows  float64 // The guessed cost.

	index             int
	equal             []term // For the index's first columns.
	bounds            []term // For the column after those.
	ordered, backward bool
}

func bestAccess(it *item, terms []term, expected goal) *access {
	switch {
	case it.single:
		return &access{item: it}
	case it.source == nil:
		return &access{item: it, rows: tableRows}
	case it.run != nil:
		return &access{item: it, terms: terms, rows: privateRows}
	}
	var best *access
	for index := range it.source.table.layout {
		candidate := &access{item: it, terms: terms, index: index}
		if candidate.fit(expected); best == nil || candidate.rows < best.rows {
			best = candidate
		}
	}
	return best
}

func (a *access) on(position int, ops ...string) []term {
	return slices.DeleteFunc(slices.Clone(a.terms), func(t term) bool { return t.index != position || !slices.Contains(ops, t.op) })
}

// fit finds the terms that the index can use, and guesses how many rows are left.
func (a *access) fit(expected goal) {
	table := a.item.source.table
	index := table.layout[a.index]
	if a.rows = tableRows; table.private {
		a.rows = privateRows
	}
	lists := 0
	for _, column := range index.Columns {
		equal := append(a.on(column.Position, "=", "IS"), a.on(column.Position, "IN")...)
		if len(equal) == 0 || equal[0].op == "IN" && lists > 0 {
			a.bounds = a.on(column.Position, "<", "<=", ">", ">=", "IS NOT")
			break
		}
		if equal[0].op == "IN" {
			lists++
		}
		a.equal, a.rows = append(a.equal, equal[0]), a.rows/8
	}
	whole := len(index.Keys) > 0 && len(a.equal) >= len(index.Keys)
	switch {
	case whole && index.Unique && index.Filter == "":
		a.rows = 0.1
	case whole:
		a.rows /= 2
	case len(a.bounds) > 0:
		a.rows /= 3
	}
	if lists > 0 {
		a.rows *= 3
	} else if a.ordered = a.follows(expected.order, index.Columns[len(a.equal):]); a.ordered && expected.few {
		a.rows /= 5
	} else if a.ordered {
		a.rows *= 0.9
	}
}

// follows reports whether reading the columns forward or backward gives the order, and notes which.
func (a *access) follows(order []orderKey, columns []store.KeyColumn) bool {
	matched, backward := 0, false
	for _, key := range order {
		if key.origin == nil || key.origin.source != a.item.source {
			return false
		}
		if len(a.on(key.origin.index, "=", "IS")) > 0 {
			continue
		}
		if matched == len(columns) || columns[matched].Position != key.origin.index {
			return false
		}
		against := columns[matched].Descending != key.descending
		if matched > 0 && against != backward {
			return false
		}
		matched, backward = matched+1, against
	}
	a.backward = backward
	return len(order) > 0
}

// prefixes lists, in order, the starts of the keys that the equalities allow.
func (a *access) prefixes(e *env, columns []store.KeyColumn) []store.Key {
	keys := []store.Key{store.EveryKey}
	for i, t := range a.equal {
		var longer []store.Key
		for _, v := range t.values(e) {
			for _, key := range keys {
				longer = append(longer, key.With(v, columns[i].Descending))
			}
		}
		keys = longer
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// narrow gives the range of keys with that prefix which the bounds allow.
func (a *access) narrow(e *env, prefix store.Key, columns []store.KeyColumn) (low, high store.Key) {
	low, high = prefix, prefix.End()
	for _, t := range a.bounds {
		descending, values := columns[len(a.equal)].Descending, t.values(e)
		if len(values) == 0 {
			return low, low
		}
		edge, null := prefix.With(values[0], descending), prefix.With(value.Null(values[0].Type), descending)
		lower, inclusive := t.op[0] == '>' != descending, len(t.op) == 2
		if lower != inclusive {
			edge = edge.End()
		}
		switch {
		case t.op == "IS NOT":
		case lower:
			low = max(low, edge)
		default:
			high = min(high, edge)
		}
		if descending {
			high = min(high, null)
		} else {
			low = max(low, null.End())
		}
	}
	return low, high
}

// scan reads a stored table. A read that takes locks takes them only on rows
// that pass the predicates, as committed or as another transaction is writing them.
func (a *access) scan(predicates []predicate) step {
	table, into := a.item.source.table, a.item.source.slot
	columns := table.layout[a.index].Columns
	return func(e *env, next func() bool) bool {
		t, tx, read := table.open(e), e.Host.Tx(), table.reading(e)
		visit := func(v *store.Version) bool {
			e.tick()
			if !tx.Sees(v, read.view) && (read.mode == 0 || !tx.Foresees(v)) {
				return true
			}
			if e.slots[into] = (slot{v.Values, v}); !allHold(e, predicates) {
				return true
			}
			return read.mode != 0 && !read.lock(tx, t, v) || next()
		}
		if read.wholeTable {
			Check(tx.LockTable(t, read.mode))
		}
		for _, prefix := range a.prefixes(e, columns) {
			if read.ranges {
				Check(tx.LockRange(t, a.index, prefix, read.mode))
			}
			if low, high := a.narrow(e, prefix, columns); !t.Scan(a.index, low, high, a.backward, visit) {
				return false
			}
		}
		return true
	}
}
