package store

import (
	"errors"
	"slices"

	"github.com/tablebroker/tablebroker/internal/sandbox/catalog"
	"github.com/tablebroker/tablebroker/internal/sandbox/value"
)

// ErrConflict means that a row has changed since the transaction's snapshot.
var ErrConflict = errors.New("the row has changed since the snapshot")

// Tx is a session's transaction. After Commit or Rollback it is the next one.
type Tx struct {
	Session          int
	DeadlockPriority int

	store     *Store
	log       []change
	variables []change // Changes to table variables by the statements in progress.
	snapshot  int64    // The last commit that its snapshot sees, or 0.
	// hasReadWithoutSnapshot is set by a read outside the SNAPSHOT level.
	hasReadWithoutSnapshot bool
	held                   [lifetimes][]*lock
	waiting                *Wait
}

// change is an entry in a transaction's log: a version created or deleted, or else an action.
type change struct {
	table   *Table
	version *Version
	deleted bool

	undo, commit func()
	save         func(*disk) error
}

// NewTx returns the transaction of a new session.
func (s *Store) NewTx(session int) *Tx { return &Tx{store: s, Session: session} }

// View says which versions a read sees, besides the transaction's own.
type View int

// The views.
const (
	Committed View = iota
	Uncommitted
	Snapshot
)

// Sees reports whether a version is the one that the transaction reads.
func (tx *Tx) Sees(v *Version, view View) bool {
	switch {
	case view == Uncommitted:
		return v.deletedBy == nil && v.died == 0
	case v.deletedBy == tx || v.createdBy != nil && v.createdBy != tx:
		return false
	case view == Snapshot:
		return v.born <= tx.snapshot && (v.died == 0 || v.died > tx.snapshot)
	}
	return v.died == 0
}

// Foresees reports whether another transaction has created the version and may yet commit it.
func (tx *Tx) Foresees(v *Version) bool { return v.createdBy != nil && v.createdBy != tx }

// TakeSnapshot fixes what the Snapshot view sees, unless that is fixed already.
func (tx *Tx) TakeSnapshot() {
	if tx.snapshot == 0 {
		tx.snapshot = tx.store.commits
		tx.store.snapshots++
	}
}

// NoteReadWithoutSnapshot records that the transaction has read data at a level other than SNAPSHOT.
func (tx *Tx) NoteReadWithoutSnapshot() { tx.hasReadWithoutSnapshot = true }

// CanUseSnapshot is false if the transaction's first read was at another level.
func (tx *Tx) CanUseSnapshot() bool { return tx.snapshot != 0 || !tx.hasReadWithoutSnapshot }

// Insert adds a row. To complete an update, pass the version that was deleted.
func (tx *Tx) Insert(t *Table, values []value.Value, replaces *Version) error {
	var rowID int64
	if replaces != nil {
		rowID = replaces.RowID
	} else {
		t.lastRow++
		rowID = t.lastRow
	}
	if err := tx.LockRow(t, rowID, Exclusive, true); err != nil {
		return err
	}
	if err := tx.checkRanges(t, values); err != nil {
		return err
	}
	tx.record(change{table: t, version: t.add(rowID, values, tx)})
	return nil
}

// Delete removes a version that the transaction sees.
func (tx *Tx) Delete(t *Table, v *Version) error {
	if v.died != 0 {
		return ErrConflict
	}
	if err := tx.LockRow(t, v.RowID, Exclusive, true); err != nil {
		return err
	}
	if v.deletedBy = tx; v.createdBy == tx {
		t.prune(v)
	}
	tx.record(change{table: t, version: v, deleted: true})
	return nil
}

func (tx *Tx) record(c change) {
	if c.table.Class == Variable {
		tx.variables = append(tx.variables, c)
	} else {
		tx.log = append(tx.log, c)
	}
}

// CreateTable makes an empty table, which a rollback removes.
func (tx *Tx) CreateTable(class Class, shape *catalog.Table) *Table {
	t := newTable(tx.store.NewID(), class, shape)
	tx.store.tables[t.ID] = t
	tx.OnRollback(func() { tx.store.Forget(t.ID) })
	return t
}

// DropTable removes a table when the transaction commits. It needs the table to itself.
func (tx *Tx) DropTable(t *Table) error {
	drop := change{commit: func() { tx.store.Forget(t.ID) }}
	if t.Class == Permanent {
		drop.save = func(d *disk) error { return d.dropSpace(t.ID) }
	}
	if err := tx.LockTable(t, Exclusive); err != nil {
		return err
	}
	tx.log = append(tx.log, drop)
	return nil
}

// Forget frees a table's memory.
func (s *Store) Forget(id int64) {
	delete(s.counted, s.tables[id])
	delete(s.tables, id)
}

// Put saves a record when the transaction commits. A nil record is deleted.
func (tx *Tx) Put(shelf Shelf, id int64, record []byte) {
	tx.log = append(tx.log, change{save: func(d *disk) error { return d.write(int64(shelf), id, record) }})
}

// OnRollback adds an action to what a rollback undoes.
func (tx *Tx) OnRollback(undo func()) { tx.log = append(tx.log, change{undo: undo}) }

// Mark is a point to which a transaction can return.
type Mark struct{ log, variables int }

// Mark returns the present point.
func (tx *Tx) Mark() Mark { return Mark{len(tx.log), len(tx.variables)} }

// Undo takes back the changes since the mark, and keeps the locks.
func (tx *Tx) Undo(mark Mark) {
	tx.log = undo(tx.log, mark.log)
	tx.variables = undo(tx.variables, mark.variables)
}

func undo(log []change, keep int) []change {
	keep = min(keep, len(log))
	for _, c := range slices.Backward(log[keep:]) {
		switch {
		case c.undo != nil:
			c.undo()
		case c.deleted:
			c.version.deletedBy = nil
			c.table.link(c.version)
		case c.version != nil:
			c.table.remove(c.version)
		}
	}
	return slices.Delete(log, keep, len(log))
}

// SettleVariables makes the changes to table variables since the mark final.
func (tx *Tx) SettleVariables(mark Mark) {
	for _, c := range tx.variables[mark.variables:] {
		c.version.createdBy = nil
		if c.deleted {
			c.table.remove(c.version)
		}
	}
	tx.variables = slices.Delete(tx.variables, mark.variables, len(tx.variables))
}

// Commit makes the changes final. If they cannot be saved, it rolls them back.
func (tx *Tx) Commit() error {
	s := tx.store
	if err := s.save(tx.log); err != nil {
		tx.Rollback()
		return err
	}
	s.commits++
	for _, c := range tx.log {
		switch {
		case c.commit != nil:
			c.commit()
		case c.deleted:
			c.version.deletedBy, c.version.died = nil, s.commits
			s.dead = append(s.dead, c)
		case c.version != nil:
			c.version.createdBy, c.version.born = nil, s.commits
		}
	}
	tx.end()
	return nil
}

// Rollback undoes the changes.
func (tx *Tx) Rollback() {
	undo(tx.log, 0)
	tx.end()
}

func (tx *Tx) end() {
	s := tx.store
	tx.log = nil
	tx.ReleaseAll(ForTransaction)
	tx.hasReadWithoutSnapshot = false
	if tx.snapshot != 0 {
		tx.snapshot = 0
		s.snapshots--
	}
	if s.snapshots == 0 {
		for _, c := range s.dead {
			c.table.remove(c.version)
		}
		s.dead = nil
	}
}

// ChangedSince reports whether anything but a table variable has changed since the mark.
func (tx *Tx) ChangedSince(mark Mark) bool { return len(tx.log) > mark.log }
