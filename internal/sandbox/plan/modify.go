package plan

import (
	"slices"

	"github.com/tablebroker/tablebroker/internal/sandbox/catalog"
	"github.com/tablebroker/tablebroker/internal/sandbox/store"
	"github.com/tablebroker/tablebroker/internal/sandbox/syntax"
	"github.com/tablebroker/tablebroker/internal/sandbox/value"
)

// search finds the rows that an UPDATE or DELETE changes.
type search struct {
	target *source // As the statement sees it: a table, or a view or CTE of one.
	scope  *scope
	run    step
	slots  span
}

func (c *Compiler) search(ctes []syntax.CTE, top *syntax.Top, target *syntax.Table, ts syntax.TableSource, where syntax.Expr) *search {
	first, outer := c.slots, with(ctes, &scope{})
	from := c.from(ts, outer)
	s := &search{target: c.findTarget(target, from.sources)}
	if s.target == nil {
		own := c.from(target, outer)
		s.target, from.sources, from.items = own.sources[0], append(from.sources, own.sources...), append(from.items, own.items...)
		from.predicates = append(from.predicates, own.predicates...)
	} else if target.Hints != nil && s.target.table != nil {
		s.target.table.hints = parseHints(target.Hints)
	}
	base := s.target.base
	if base == nil {
		Refuse("changing rows through " + target.Name.String() + ", which is not a plain selection from one table,")
	}
	base.table.target = true
	s.scope = &scope{parent: outer, sources: from.sources}
	from.predicates = append(from.predicates, c.conjuncts(where, s.scope)...)
	joined, _ := c.join(from, goal{})
	s.slots = span{first, c.slots}
	s.run = limited(c.top(func(e *env, next func() bool) bool {
		seen := map[*store.Version]bool{nil: true}
		return joined(e, func() bool {
			version := e.slots[base.slot].version
			if seen[version] {
				return true
			}
			seen[version] = true
			// The lock comes first: an error computed from a row that is about to change would be false.
			Check(e.Host.Tx().LockRow(base.table.open(e), version.RowID, store.Exclusive, true))
			return next()
		})
	}, top, nil, outer))
	return s
}

// findTarget finds the target in FROM by its alias, or else as the only mention of the same table.
func (c *Compiler) findTarget(target *syntax.Table, sources []*source) *source {
	if i := slices.IndexFunc(sources, func(s *source) bool { return s.answersTo(target.Name) }); i >= 0 {
		return sources[i]
	}
	object := Resolve(c.Host, target.Name)
	if target.Variable {
		object = c.variableRef(target.Name.Object).object
	}
	same := slices.DeleteFunc(slices.Clone(sources), func(s *source) bool { return s.table == nil || s.table.object != object })
	if len(same) > 1 {
		Fail(8154, "The table '%s' is ambiguous.", target.Name)
	}
	return append(same, nil)[0]
}

// limited applies SET ROWCOUNT.
func limited(run step) step {
	return func(e *env, next func() bool) bool {
		left := e.Host.Settings().RowLimit
		return run(e, func() bool {
			left--
			return next() && left != 0
		})
	}
}

// basePosition gives the column of the stored table that a source's column repeats, or -1.
func basePosition(at place) int {
	for at.source.table == nil {
		origin := at.source.columns[at.index].origin
		if origin == nil {
			return -1
		}
		at = *origin
	}
	return at.index
}

func (c *Compiler) modify(s *search, w *writer, outputs []syntax.Output, newRow func(e *env, old Row) Row) ([]catalog.Column, func(*Frame, []Row) *Outcome) {
	others := slices.DeleteFunc(slices.Clone(s.scope.sources), func(other *source) bool { return other == s.target })
	output := c.output(outputs, w, s.target, others, s.slots)
	return output.columns, finishWithRows(c, func(e *env) *Outcome {
		var edits []edit
		s.run(e, func() bool {
			ed := edit{old: e.slots[s.target.base.slot].version}
			if ed.row = newRow(e, ed.old.Values); outputs != nil {
				ed.context = s.slots.save(e)
			}
			edits = append(edits, ed)
			return true
		})
		outcome := &Outcome{}
		output.emit(e, w.write(e, edits, outcome), outcome)
		return outcome
	})
}

// Delete compiles a DELETE, as Insert does an INSERT.
func (c *Compiler) Delete(d *syntax.Delete) ([]catalog.Column, func(*Frame, []Row) *Outcome) {
	c.maxRecursion = d.Hints.MaxRecursion
	s := c.search(d.With, d.Top, d.Target, d.From, d.Where)
	return c.modify(s, c.newWriter(s.target.base.table, "DELETE", nil), d.Outputs, func(*env, Row) Row { return nil })
}

// Update compiles an UPDATE, as Insert does an INSERT.
func (c *Compiler) Update(u *syntax.Update) ([]catalog.Column, func(*Frame, []Row) *Outcome) {
	c.maxRecursion = u.Hints.MaxRecursion
	s := c.search(u.With, u.Top, u.Target, u.From, u.Where)
	shape := s.target.base.table.object.Table
	var variables, values []scalar
	var positions []int
	var names []string
	for _, set := range u.Set {
		if set.Column == nil {
			variables = append(variables, c.assignTo(set.Variable, c.scalar(set.Value, s.scope)))
			continue
		}
		positions = appendTarget(positions, shape, s.settable(set.Column.Name), set.Column.Name)
		column := shape.Columns[positions[len(positions)-1]]
		names, values = append(names, column.Name), append(values, c.newValue(set, column, s.scope))
	}
	w := c.newWriter(s.target.base.table, "UPDATE", names)
	return c.modify(s, w, u.Outputs, func(e *env, old Row) Row {
		evalAll(e, variables)
		row := slices.Clone(old)
		for i, position := range positions {
			row[position] = w.forColumn(e, position, values[i].eval(e))
		}
		return row
	})
}

func (s *search) settable(name string) int {
	index := s.target.position(name)
	if index < 0 {
		failNoColumn(name)
	}
	position := basePosition(place{s.target, index})
	if position < 0 {
		Fail(4406, "Update or insert of view or function '%s' failed because it contains a derived or constant field.", s.target.name.Object)
	}
	return position
}

func (c *Compiler) newValue(set syntax.Assignment, column catalog.Column, sc *scope) scalar {
	if column.Identity != nil {
		Fail(8102, "Cannot update identity column '%s'.", column.Name)
	}
	if isDefault(set.Value) {
		return c.defaultOf(column)
	}
	result := c.scalar(set.Value, sc)
	Check(value.CheckAssign(result.typ, column.Type))
	if set.Variable != "" {
		return c.assignTo(set.Variable, result)
	}
	return result
}
