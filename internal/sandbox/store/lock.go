package store

import (
	"slices"

	"github.com/tablebroker/tablebroker/internal/sandbox/value"
)

// Mode is a lock mode, or a set of them.
type Mode uint8

// The lock modes.
const (
	IntentShared Mode = 1 << iota
	Shared
	Update
	IntentExclusive
	Exclusive
)

// conflicts gives the modes that cannot be held beside m.
func (m Mode) conflicts() Mode {
	switch m {
	case IntentShared:
		return Exclusive
	case Shared:
		return IntentExclusive | Exclusive
	case Update:
		return Update | IntentExclusive | Exclusive
	case IntentExclusive:
		return Shared | Update | Exclusive
	default:
		return IntentShared | Shared | Update | IntentExclusive | Exclusive
	}
}

// Lifetime says when a lock is released.
type Lifetime int

// The lifetimes.
const (
	ForTransaction Lifetime = iota
	ForSession
	// ForRetry is that of a lock won by waiting. It holds the waiter's turn
	// while its statement runs again, and may then prove not to be needed.
	ForRetry
	lifetimes
)

// Resource is something that can be locked.
type Resource struct {
	space int64 // A table's ID, or a database's ID negated.
	row   int64 // A row's ID, 0 for the whole table, or below 0 for a range of an index.
	name  string
}

// Named is a resource that has only a name within a database.
func Named(database int32, name string) Resource {
	return Resource{space: -int64(database), name: name}
}

// GetName returns the arguments of [Named].
func (r Resource) GetName() (database int32, name string) { return int32(-r.space), r.name }

// BlockedError is the error of an operation that must wait for a lock.
type BlockedError struct {
	resource Resource
	mode     Mode
}

func (*BlockedError) Error() string { return "another transaction holds the lock" }

type lock struct {
	resource Resource
	grants   []grant
	queue    []*Wait
}

type grant struct {
	tx       *Tx
	lifetime Lifetime
	modes    Mode
}

// blockers lists the transactions that a request must wait for: the holders,
// and unless it is a holder itself, the earlier waiters.
func (l *lock) blockers(tx *Tx, mode Mode) []*Tx {
	var blockers []*Tx
	holds := false
	for _, g := range l.grants {
		if g.tx == tx {
			holds = true
		} else if g.modes&mode.conflicts() != 0 {
			blockers = append(blockers, g.tx)
		}
	}
	for _, w := range l.queue {
		if holds || w.tx == tx {
			break
		}
		if w.mode&mode.conflicts() != 0 {
			blockers = append(blockers, w.tx)
		}
	}
	return blockers
}

func (l *lock) grant(tx *Tx, mode Mode, lifetime Lifetime) {
	for i := range l.grants {
		if g := &l.grants[i]; g.tx == tx && g.lifetime == lifetime {
			g.modes |= mode
			return
		}
	}
	l.grants = append(l.grants, grant{tx, lifetime, mode})
	tx.held[lifetime] = append(tx.held[lifetime], l)
}

// Check fails with *BlockedError if the lock could not be taken now.
func (tx *Tx) Check(resource Resource, mode Mode) error {
	if l := tx.store.locks[resource]; l != nil && l.blockers(tx, mode) != nil {
		return &BlockedError{resource, mode}
	}
	return nil
}

// Lock takes a lock, or fails with *BlockedError.
func (tx *Tx) Lock(resource Resource, mode Mode, lifetime Lifetime) error {
	l := tx.store.locks[resource]
	if l == nil {
		l = &lock{resource: resource}
		tx.store.locks[resource] = l
	} else if l.blockers(tx, mode) != nil {
		return &BlockedError{resource, mode}
	}
	l.grant(tx, mode, lifetime)
	return nil
}

// LockTable locks a whole table for the transaction.
func (tx *Tx) LockTable(t *Table, mode Mode) error {
	if t.Class != Permanent {
		return nil
	}
	return tx.Lock(Resource{space: t.ID}, mode, ForTransaction)
}

// LockRow locks a row for the transaction, or without hold only checks that it could.
func (tx *Tx) LockRow(t *Table, rowID int64, mode Mode, hold bool) error {
	if t.Class != Permanent {
		return nil
	}
	row := Resource{space: t.ID, row: rowID}
	if !hold {
		return tx.Check(row, mode)
	}
	intent := IntentExclusive
	if mode == Shared {
		intent = IntentShared
	}
	if err := tx.LockTable(t, intent); err != nil {
		return err
	}
	return tx.Lock(row, mode, ForTransaction)
}

// LockRange keeps other transactions from adding keys that start with prefix.
func (tx *Tx) LockRange(t *Table, index int, prefix Key, mode Mode) error {
	if t.Class != Permanent {
		return nil
	}
	t.ranged = true
	return tx.Lock(t.rangeResource(index, prefix), mode, ForTransaction)
}

func (t *Table) rangeResource(index int, prefix Key) Resource {
	return Resource{t.ID, -1 - int64(index), string(prefix)}
}

func (tx *Tx) checkRanges(t *Table, row []value.Value) error {
	for i := 0; t.ranged && i < len(t.layout); i++ {
		for columns := range len(t.layout[i].Columns) + 1 {
			if err := tx.Check(t.rangeResource(i, t.layout[i].KeyOf(row, columns)), IntentExclusive); err != nil {
				return err
			}
		}
	}
	return nil
}

// Release gives up one lock.
func (tx *Tx) Release(resource Resource, lifetime Lifetime) {
	if l := tx.store.locks[resource]; l != nil {
		tx.held[lifetime] = slices.DeleteFunc(tx.held[lifetime], func(held *lock) bool { return held == l })
		tx.revoke(l, lifetime)
	}
}

// ReleaseAll gives up the locks of one lifetime.
func (tx *Tx) ReleaseAll(lifetime Lifetime) {
	held := tx.held[lifetime]
	tx.held[lifetime] = nil
	for _, l := range held {
		tx.revoke(l, lifetime)
	}
}

func (tx *Tx) revoke(l *lock, lifetime Lifetime) {
	l.grants = slices.DeleteFunc(l.grants, func(g grant) bool { return g.tx == tx && g.lifetime == lifetime })
	tx.store.advance(l)
}
