package plan

import (
	"slices"
)

// goal is the order in which rows are required, and whether only the first few are.
type goal struct {
	order []orderKey
	few   bool
}

// Guesses at numbers of rows. They rank the choices; there are no statistics.
const (
	tableRows   = 1000.0
	privateRows = 30.0 // In a table variable, a temporary table or a derived table.
)

// join plans nested loops, cheapest item first, and reports whether the rows come in the goal's order.
func (c *Compiler) join(from *fromClause, expected goal) (run step, ordered bool) {
	items, predicates := slices.Clone(from.items), slices.Clone(from.predicates)
	known := func(uses []int) bool {
		return !slices.ContainsFunc(items, func(it *item) bool { return slices.ContainsFunc(uses, it.has) })
	}
	takeReady := func() (ready []predicate) {
		predicates = slices.DeleteFunc(predicates, func(p predicate) bool {
			if known(p.uses) {
				ready = append(ready, p)
			}
			return known(p.uses)
		})
		return ready
	}
	run = filtered(once, takeReady())
	for len(items) > 0 {
		var best *access
		for _, it := range items {
			if !known(slices.DeleteFunc(slices.Clone(it.uses), it.has)) {
				continue
			}
			if candidate := bestAccess(it, termsFor(it, predicates, known), expected); best == nil || candidate.rows < best.rows {
				best = candidate
			}
		}
		items = slices.DeleteFunc(items, func(it *item) bool { return it == best.item })
		if !best.item.single {
			ordered, expected = ordered || best.ordered, goal{}
		}
		run = within(run, c.accessStep(best, takeReady()))
	}
	return run, ordered
}

func once(_ *env, next func() bool) bool { return next() }

// within runs the inner step for each row of the outer.
func within(outer, inner step) step {
	return func(e *env, next func() bool) bool { return outer(e, func() bool { return inner(e, next) }) }
}

// termsFor lists the terms on an item's columns whose values are known before it is read.
func termsFor(it *item, predicates []predicate, known func([]int) bool) (terms []term) {
	for _, p := range predicates {
		for _, t := range p.terms {
			if t.source == it.source && known(t.uses) {
				terms = append(terms, t)
			}
		}
	}
	return terms
}

func (c *Compiler) accessStep(a *access, predicates []predicate) step {
	it := a.item
	if it.narrow != nil {
		if run := it.narrow(a.terms); run != nil {
			return filtered(run, predicates)
		}
	}
	// An item that is read again for each outer row, without an index, is read once into a hash table.
	probes := slices.DeleteFunc(slices.Clone(a.terms), func(t term) bool { return t.op != "=" || len(t.uses) == 0 })
	hashable := len(probes) > 0 && len(it.uses) == 0
	if it.run != nil && hashable {
		return filtered(c.hashed(it, it.run, probes), predicates)
	} else if it.run != nil {
		return filtered(it.run, predicates)
	}
	table, direct := it.source.table, a.scan(predicates)
	if !hashable || len(a.equal) > 0 || a.ordered {
		return direct
	}
	hashed := filtered(c.hashed(it, (&access{item: it}).scan(nil), probes), predicates)
	return func(e *env, next func() bool) bool {
		if table.reading(e).mode != 0 {
			return direct(e, next)
		}
		return hashed(e, next)
	}
}

func (c *Compiler) hashed(it *item, run step, probes []term) step {
	columns := make([]scalar, len(probes))
	for i, probe := range probes {
		columns[i] = c.read(probe.place)
	}
	table := c.memoize(nil, func(e *env) *cached {
		buckets := map[string][][]slot{}
		run(e, func() bool {
			key := keyOf(evalAll(e, columns)...)
			buckets[key] = append(buckets[key], it.save(e))
			return true
		})
		return &cached{buckets: buckets}
	})
	return func(e *env, next func() bool) bool {
		var sought Row
		for _, probe := range probes {
			sought = append(sought, probe.values(e)...)
		}
		return len(sought) < len(probes) || replay(e, it.span, table(e).buckets[keyOf(sought...)], next)
	}
}
