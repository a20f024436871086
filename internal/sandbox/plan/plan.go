// Package plan compiles T-SQL expressions, queries and changes of rows into Go
// functions over the store.
//
// Compiling and running both fail by [Raise], which only [Catch] recovers. What
// fails with *store.BlockedError is undone by its caller and run again later.
package plan

import (
	"slices"

	"github.com/tablebroker/tablebroker/internal/sandbox/catalog"
	"github.com/tablebroker/tablebroker/internal/sandbox/metadata"
	"github.com/tablebroker/tablebroker/internal/sandbox/store"
	"github.com/tablebroker/tablebroker/internal/sandbox/syntax"
	"github.com/tablebroker/tablebroker/internal/sandbox/value"
)

// Row is the values of one row.
type Row = []value.Value

// Host is the session that compiles or runs a plan. Sessions share plans.
type Host interface {
	metadata.Session
	Store() *store.Store
	Tx() *store.Tx
	Settings() *Settings
	// Function and View find the built-in ones that read the session or the catalog.
	Function(name string) (metadata.Function, bool)
	View(name syntax.Name) (metadata.View, bool)
	CallFunction(function *catalog.Object, args []Argument) value.Value
	// Interrupted is not nil once the request is cancelled.
	Interrupted() error
}

// Argument is an argument of a procedure or a user's function.
type Argument struct {
	Value   value.Value
	Default bool
	Table   *store.Table   // A table variable,
	Shape   *catalog.Table // and its type.
}

// Isolation is a transaction isolation level, numbered as in sys.dm_exec_sessions.
type Isolation int

// The isolation levels.
const (
	ReadUncommitted Isolation = iota + 1
	ReadCommitted
	RepeatableRead
	Serializable
	Snapshot
)

// Settings are the SET options that change what a plan does.
type Settings struct {
	Isolation      Isolation
	RowLimit       int64 // SET ROWCOUNT.
	IdentityInsert int32 // The ID of the table for which it is on.
}

// Variable is a declared variable or parameter.
type Variable struct {
	Index    int // Its place in a Frame.
	Type     value.Type
	Table    *catalog.Object // Set for a table variable.
	ReadOnly bool
}

// Frame is the state of one running batch or module.
type Frame struct {
	Host    Host
	Values  []value.Value
	Tables  []*store.Table
	Trigger *Change // What a running trigger was fired for.
}

// Compiler compiles the parts of one statement.
type Compiler struct {
	Host      Host
	Variables map[string]Variable // By name in lower case.
	Trigger   *catalog.Object     // The trigger that the statement is in.
	Function  bool                // The statement is in a function.
	// Temporaries collects the shapes of the temporary tables on which the plans rely.
	Temporaries map[string]*catalog.Table

	slots, caches   int
	used            []int    // The slots read by what was compiled so far.
	hints           []string // Those of the views being expanded.
	depth           int
	volatile        bool
	sequencesBarred bool
	assigns         bool
	maxRecursion    *int
}

// env is the state of one run of a plan.
type env struct {
	*Frame
	slots   []slot
	caches  []*cached
	passed  []Row
	visited int
}

// slot is the current row of one source. It has no values on the empty side of an outer join.
type slot struct {
	values  Row
	version *store.Version
}

// span is a range of slots, whose rows can be put aside together.
type span struct{ first, end int }

func (s span) save(e *env) []slot           { return slices.Clone(e.slots[s.first:s.end]) }
func (s span) restore(e *env, saved []slot) { copy(e.slots[s.first:], saved) }
func (s span) has(slot int) bool            { return s.first <= slot && slot < s.end }

// step puts each of its rows in turn into its slots and calls next. It reports false if next stopped it.
type step func(e *env, next func() bool) bool

// Limits that keep views and CTEs from expanding without end.
const (
	maxSlots = 20000
	maxDepth = 32
)

func (c *Compiler) newSlot() int {
	if c.slots++; c.slots > maxSlots {
		Fail(8623, "The query is too complex: it has more than %d parts.", maxSlots)
	}
	return c.slots - 1
}

func (c *Compiler) nested(compile func()) {
	if c.depth++; c.depth > maxDepth {
		Fail(217, "Maximum stored procedure, function, trigger, or view nesting level exceeded (limit %d).", maxDepth)
	}
	compile()
	c.depth--
}

// track compiles something and lists the slots outside it that it reads.
func (c *Compiler) track(compile func()) []int {
	start, first := len(c.used), c.slots
	compile()
	return slices.DeleteFunc(slices.Clone(c.used[start:]), func(slot int) bool { return slot >= first })
}

// finish makes a compiled function callable from outside.
func finish[T any](c *Compiler, run func(*env) T) func(*Frame) T {
	start := finishWithRows(c, run)
	return func(f *Frame) T { return start(f, nil) }
}

// finishWithRows is finish for a plan that is handed rows. If a run fails, its assignments to variables are undone.
func finishWithRows[T any](c *Compiler, run func(*env) T) func(*Frame, []Row) T {
	slots, caches, assigns := c.slots, c.caches, c.assigns
	return func(f *Frame, passed []Row) T {
		var before []value.Value
		if assigns {
			before = slices.Clone(f.Values)
			defer func() { copy(f.Values, before) }()
		}
		result := run(&env{Frame: f, passed: passed, slots: make([]slot, slots), caches: make([]*cached, caches)})
		before = nil
		return result
	}
}

// tick counts a visited row, and now and then looks for a cancellation.
func (e *env) tick() {
	if e.visited++; e.visited%4096 == 0 {
		Check(e.Host.Interrupted())
	}
}

// Scalar compiles an expression.
func (c *Compiler) Scalar(expr syntax.Expr) func(*Frame) value.Value {
	return finish(c, c.scalar(expr, &scope{}).eval)
}

// ScalarAs compiles an expression with an implicit conversion.
func (c *Compiler) ScalarAs(expr syntax.Expr, to value.Type) func(*Frame) value.Value {
	return finish(c, c.scalar(expr, &scope{}).as(to).eval)
}

// Condition compiles a search condition. Unknown counts as false.
func (c *Compiler) Condition(expr syntax.Expr) func(*Frame) bool {
	test := c.condition(expr, &scope{})
	return finish(c, func(e *env) bool { return test(e) == yes })
}

// Select compiles a query. One that assigns to variables has no columns, and empty rows.
func (c *Compiler) Select(query *syntax.Query, hints syntax.QueryHints) ([]catalog.Column, func(*Frame) []Row) {
	c.maxRecursion = hints.MaxRecursion
	r := c.query(query, &scope{})
	r.run = limited(r.run)
	var untyped []int
	for i, column := range r.columns {
		if column.typ.Kind == value.Untyped {
			untyped = append(untyped, i)
		}
	}
	return describe(r.columns), finish(c, func(e *env) []Row {
		rows := r.rows(e)
		if query.ForJSON != nil && rows[0][0].IsNull() {
			return nil
		}
		for _, position := range untyped {
			for _, row := range rows {
				row[position] = value.Null(value.IntType)
			}
		}
		return rows
	})
}
