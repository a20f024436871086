package plan

import (
	"strings"

	"github.com/tablebroker/tablebroker/internal/sandbox/catalog"
	"github.com/tablebroker/tablebroker/internal/sandbox/store"
	"github.com/tablebroker/tablebroker/internal/sandbox/syntax"
)

// tableRef is one mention of a table, temporary table or table variable.
type tableRef struct {
	object   *catalog.Object
	layout   []store.Index
	open     func(*env) *store.Table
	private  bool // No other session can reach it.
	readOnly bool
	target   bool // The statement changes the rows that it reads here.
	hints    tableHints
}

type tableHints struct {
	isolation                Isolation
	mode                     store.Mode
	skip, locked, wholeTable bool
}

func (c *Compiler) variableRef(name string) *tableRef {
	v := c.Variables[strings.ToLower(name)]
	if v.Table == nil {
		Fail(1087, "Must declare the table variable \"%s\".", name)
	}
	return &tableRef{object: v.Table, layout: store.Layout(v.Table.Table), private: true, readOnly: v.ReadOnly, open: func(e *env) *store.Table {
		return e.Table(v)
	}}
}

// Table returns a table variable, which is made when first used.
func (f *Frame) Table(v Variable) *store.Table {
	if f.Tables[v.Index] == nil {
		f.Tables[v.Index] = store.NewVariable(v.Table.Table)
	}
	return f.Tables[v.Index]
}

func (c *Compiler) objectRef(object *catalog.Object, hints []string) *tableRef {
	ref := &tableRef{object: object, layout: store.Layout(object.Table), private: object.Schema == "", hints: parseHints(hints)}
	ref.open = func(e *env) *store.Table { return e.Host.Store().Table(object.Storage) }
	if ref.private {
		if c.Temporaries == nil {
			c.Temporaries = map[string]*catalog.Table{}
		}
		c.Temporaries[object.Name] = object.Table
		ref.open = func(e *env) *store.Table { return e.Host.Store().Table(e.Host.Temporary(object.Name).Storage) }
	}
	return ref
}

func (c *Compiler) stored(ref *tableRef) *source {
	s := c.newSource(syntax.Name{Object: ref.object.Name}, ref.object.Table.Columns)
	s.table, s.base = ref, s
	return s
}

func parseHints(names []string) (hints tableHints) {
	for _, name := range names {
		switch name {
		case "NOLOCK", "READUNCOMMITTED":
			hints.isolation = ReadUncommitted
		case "READCOMMITTED":
			hints.isolation = ReadCommitted
		case "READCOMMITTEDLOCK":
			hints.isolation, hints.locked = ReadCommitted, true
		case "REPEATABLEREAD":
			hints.isolation = RepeatableRead
		case "HOLDLOCK", "SERIALIZABLE":
			hints.isolation = Serializable
		case "UPDLOCK":
			hints.mode = store.Update
		case "XLOCK":
			hints.mode = store.Exclusive
		case "TABLOCKX":
			hints.mode, hints.wholeTable = store.Exclusive, true
		case "TABLOCK":
			hints.locked, hints.wholeTable = true, true
		case "READPAST":
			hints.skip = true
		case "ROWLOCK", "PAGLOCK":
		default:
			Refuse("the table hint " + name)
		}
	}
	if hints.isolation == ReadUncommitted && (hints.mode != 0 || hints.skip) {
		Fail(1047, "Conflicting locking hints specified.")
	}
	return hints
}

// reading is how a table is read under its hints and the session's isolation level.
type reading struct {
	view                           store.View
	mode                           store.Mode // 0 if it neither locks nor waits.
	hold, skip, ranges, wholeTable bool
}

func (ref *tableRef) reading(e *env) reading {
	if ref.private {
		return reading{}
	}
	hints, level := ref.hints, e.Host.Settings().Isolation
	if hints.isolation != 0 && (hints.isolation != ReadCommitted || hints.mode == 0) {
		level = hints.isolation
	}
	r := reading{mode: hints.mode, skip: hints.skip, ranges: level == Serializable}
	r.hold = r.mode != 0 || level == RepeatableRead || level == Serializable
	r.wholeTable = hints.wholeTable && r.hold
	if r.skip && (level == Serializable || level == ReadUncommitted || level == Snapshot && r.mode == 0) {
		Fail(650, "You can only specify the READPAST lock in the READ COMMITTED or REPEATABLE READ isolation levels.")
	}
	if e.Host.Settings().Isolation != Snapshot {
		e.Host.Tx().NoteReadWithoutSnapshot()
	}
	switch {
	case level == Snapshot:
		if !e.Host.Database().AllowSnapshot {
			Fail(3952, "Snapshot isolation transaction failed accessing database '%s' because snapshot isolation is not allowed in this database. Use ALTER DATABASE to allow snapshot isolation.", e.Host.Database().Name)
		}
		if !e.Host.Tx().CanUseSnapshot() {
			Fail(3951, "Transaction failed in database '%s' because the statement was run under snapshot isolation but the transaction did not start in snapshot isolation.", e.Host.Database().Name)
		}
		e.Host.Tx().TakeSnapshot()
		r.view = store.Snapshot
	case r.mode != 0:
	case level == ReadUncommitted && !ref.target:
		r.view = store.Uncommitted
	case r.hold || r.skip || hints.locked || e.Host.Database().ReadersWait:
		if r.mode = store.Shared; ref.target {
			r.mode = store.Update
		}
	}
	return r
}

// lock reports false if the row is locked and READPAST skips it.
func (r reading) lock(tx *store.Tx, t *store.Table, v *store.Version) bool {
	if r.skip && tx.LockRow(t, v.RowID, r.mode, false) != nil {
		return false
	}
	Check(tx.LockRow(t, v.RowID, r.mode, r.hold))
	return true
}
