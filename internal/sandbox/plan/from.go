package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tablebroker/tablebroker/internal/sandbox/catalog"
	"github.com/tablebroker/tablebroker/internal/sandbox/syntax"
)

// fromClause is a set of items to be joined under some conditions, in any order that their dependencies allow.
type fromClause struct {
	sources    []*source
	items      []*item
	predicates []predicate
}

// item is a stored table, or anything else that fills some slots.
type item struct {
	span
	source *source // Nil unless conditions on its columns can narrow it.
	run    step    // Nil for a stored table, whose step depends on its place in the join.
	narrow func([]term) step
	single bool  // It is always one row.
	uses   []int // The slots outside it that it reads.
}

func (c *Compiler) from(ts syntax.TableSource, outer *scope) *fromClause {
	if ts == nil {
		return &fromClause{}
	}
	if join, is := ts.(*syntax.Join); is {
		return c.joinClause(join, outer)
	}
	defer c.barSequences(true)()
	var r *relation
	first := c.slots
	uses := c.track(func() { r = c.tableSource(ts, outer) })
	if r.merged = r.parts != nil; r.merged {
		return &fromClause{sources: []*source{r.source}, items: r.parts.items, predicates: r.parts.predicates}
	}
	return &fromClause{sources: []*source{r.source}, items: []*item{{span: span{first, c.slots}, source: r.source, run: r.run, narrow: r.narrow, uses: uses}}}
}

// computedItem is one row of expressions.
func computedItem(slot int, exprs []scalar, uses []int) *item {
	return &item{span: span{slot, slot + 1}, run: projected(once, slot, exprs), uses: uses, single: true}
}

func (from *fromClause) with(extra *item) *fromClause {
	return &fromClause{items: append(slices.Clone(from.items), extra), predicates: from.predicates}
}

// slots lists one slot of each item. What uses these is joined after them all.
func (from *fromClause) slots() (slots []int) {
	for _, it := range from.items {
		slots = append(slots, it.first)
	}
	return slots
}

func (c *Compiler) joinClause(join *syntax.Join, outer *scope) *fromClause {
	first, firstUse := c.slots, len(c.used)
	left, lateral := c.from(join.Left, outer), outer
	if join.Kind == syntax.CrossApply || join.Kind == syntax.OuterApply {
		lateral = &scope{parent: outer, sources: left.sources}
	}
	middle := c.slots
	right := c.from(join.Right, lateral)
	for _, s := range right.sources {
		if slices.ContainsFunc(left.sources, func(other *source) bool { return s.name.Object != "" && other.answersTo(s.name) }) {
			Fail(1013, "The name \"%s\" is used twice in the FROM clause. Use correlation names to distinguish them.", s.name)
		}
	}
	joined := &fromClause{sources: slices.Concat(left.sources, right.sources)}
	leftSlots, rightSlots := span{first, middle}, span{middle, c.slots}
	on := c.conjuncts(join.On, &scope{parent: outer, sources: joined.sources})
	uses := slices.Clone(c.used[firstUse:])
	switch join.Kind {
	case syntax.RightJoin:
		left, right, rightSlots = right, left, leftSlots
		fallthrough
	case syntax.LeftJoin, syntax.OuterApply:
		uses = append(uses, left.slots()...)
		joined.items = append(left.items, &item{span: rightSlots, run: c.optional(right, on, rightSlots), uses: uses})
		joined.predicates = left.predicates
	case syntax.FullJoin:
		joined.items = []*item{{span: span{first, c.slots}, run: c.fullJoin(left, right, on, leftSlots, rightSlots), uses: uses}}
	default:
		joined.items, joined.predicates = slices.Concat(left.items, right.items), slices.Concat(left.predicates, right.predicates, on)
	}
	return joined
}

// matching plans one side of an outer join, given a row of the other.
func (c *Compiler) matching(side *fromClause, on []predicate) step {
	for _, s := range side.sources {
		s.outer = true
	}
	run, _ := c.join(&fromClause{items: side.items, predicates: slices.Concat(side.predicates, on)}, goal{})
	return run
}

func (c *Compiler) optional(side *fromClause, on []predicate, slots span) step {
	run := c.matching(side, on)
	return func(e *env, next func() bool) bool {
		matched := false
		more := run(e, func() bool {
			matched = true
			return next()
		})
		if matched {
			return more
		}
		clear(e.slots[slots.first:slots.end])
		return next()
	}
}

func (c *Compiler) fullJoin(left, right *fromClause, on []predicate, leftSlots, rightSlots span) step {
	everyLeft, everyRight := c.matching(left, nil), c.matching(right, nil)
	partners, matchingLeft := c.optional(right, on, rightSlots), c.matching(left, on)
	return func(e *env, next func() bool) bool {
		return everyLeft(e, func() bool { return partners(e, next) }) && everyRight(e, func() bool {
			if !isEmpty(e, matchingLeft) {
				return true
			}
			clear(e.slots[leftSlots.first:leftSlots.end])
			return next()
		})
	}
}

func (c *Compiler) tableSource(ts syntax.TableSource, outer *scope) (r *relation) {
	var name syntax.Name
	alias := ""
	switch t := ts.(type) {
	case *syntax.Table:
		r, alias = c.namedTable(t, outer), t.Alias
		name = syntax.Name{Schema: cmp.Or(t.Name.Schema, catalog.DefaultSchema), Object: t.Name.Object}
	case *syntax.DerivedTable:
		r, alias = c.query(t.Query, outer).named(t.Alias, t.Columns), t.Alias
	case *syntax.ValuesTable:
		r, alias = c.values(t.Rows, outer).named(t.Alias, t.Columns), t.Alias
	case *syntax.TableFunction:
		r, name, alias = c.tableFunction(t, outer).named(t.Name.Object, t.Columns), t.Name, t.Alias
	}
	if r.name = name; alias != "" {
		r.name = syntax.Name{Object: alias}
	}
	return r
}

func (c *Compiler) namedTable(t *syntax.Table, outer *scope) *relation {
	if t.Variable {
		return &relation{source: c.stored(c.variableRef(t.Name.Object))}
	}
	if definition := outer.findCTE(t.Name); definition != nil {
		return c.cte(definition).hinted(t)
	}
	if pseudo := strings.ToLower(t.Name.String()); c.Trigger != nil && (pseudo == "inserted" || pseudo == "deleted") {
		return c.listing(c.triggerTable().Table.Columns, func(e *env) []Row {
			if pseudo == "inserted" {
				return e.Trigger.Inserted
			}
			return e.Trigger.Deleted
		})
	}
	if view, found := c.Host.View(t.Name); found {
		return c.listing(view.Columns, func(e *env) []Row { return view.Rows(e.Host) })
	}
	object := Require(c.Host, t.Name, catalog.UserTable, catalog.View)
	if object.Kind == catalog.View {
		defer c.withHints(t.Hints)()
		return c.view(ParseModule(object).(*syntax.CreateView))
	}
	return &relation{source: c.stored(c.objectRef(object, slices.Concat(c.hints, t.Hints)))}
}

func (r *relation) hinted(t *syntax.Table) *relation {
	if t.Hints != nil {
		Refuse("a table hint on the common table expression " + t.Name.Object)
	}
	return r
}

// withHints passes the hints on a view to the tables in it.
func (c *Compiler) withHints(hints []string) (end func()) {
	before := c.hints
	c.hints = slices.Concat(before, hints)
	return func() { c.hints = before }
}

func (c *Compiler) triggerTable() *catalog.Object { return c.Host.Database().ByID(c.Trigger.Parent) }

func (c *Compiler) listing(columns []catalog.Column, rows func(*env) []Row) *relation {
	s := c.newSource(syntax.Name{}, columns)
	return &relation{source: s, run: listed(s.slot, rows)}
}

// isolated compiles a module's query, which sees nothing of the statement that uses it.
func (c *Compiler) isolated(query *syntax.Query, sc *scope, tables map[string]Variable) (r *relation) {
	variables, trigger := c.Variables, c.Trigger
	c.Variables, c.Trigger = tables, nil
	c.nested(func() { r = c.query(query, sc) })
	c.Variables, c.Trigger = variables, trigger
	return r
}

func (c *Compiler) view(view *syntax.CreateView) *relation {
	return c.isolated(view.Query, &scope{}, nil).named(view.Name.Object, view.Columns)
}

// ModuleColumns compiles a view or an inline function, and gives its columns. For other modules it gives nil.
// The compiler's variables are the module's parameters.
func (c *Compiler) ModuleColumns(module syntax.Statement) *catalog.Table {
	if view, is := module.(*syntax.CreateView); is {
		return &catalog.Table{Columns: describe(c.view(view).columns)}
	}
	if function, is := module.(*syntax.CreateFunction); is && function.Query != nil {
		args := make([]syntax.Expr, len(function.Parameters))
		for i, parameter := range function.Parameters {
			args[i] = &syntax.Variable{Name: parameter.Name}
		}
		return &catalog.Table{Columns: describe(c.inlineFunction(function, args, &scope{}).named(function.Name.Object, nil).columns)}
	}
	return nil
}

func (c *Compiler) values(exprs [][]syntax.Expr, sc *scope) *relation {
	columns := make([][]scalar, len(exprs[0]))
	for _, row := range exprs {
		for i, expr := range row {
			columns[i] = append(columns[i], c.scalar(expr, sc))
		}
	}
	out := &source{slot: c.newSlot()}
	for _, cells := range columns {
		out.columns = append(out.columns, column{traits: unify(cells)})
	}
	return &relation{source: out, run: listed(out.slot, func(e *env) []Row {
		rows := make([]Row, len(exprs))
		for i := range rows {
			for _, cells := range columns {
				rows[i] = append(rows[i], cells[i].eval(e))
			}
		}
		return rows
	})}
}
