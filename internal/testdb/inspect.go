package testdb

import (
	"slices"

	"github.com/tablebroker/tablebroker/internal/dbinfo"
)

// WaitUntilBlocked waits until the session with the given @@SPID waits for a lock.
func (d *DB) WaitUntilBlocked(spid int) {
	d.t.Helper()
	WaitUntil(d.t, "the session to wait for a lock", func() bool { return d.IsBlocked(spid) })
}

// IsBlocked reports whether the session with the given @@SPID waits for a lock.
func (d *DB) IsBlocked(spid int) bool {
	d.t.Helper()
	query := "SELECT COUNT(*) FROM sys.dm_exec_requests WHERE session_id = @p1 AND blocking_session_id <> 0;"
	if Engine(d.t) == dbinfo.Babelfish {
		query = "SELECT COUNT(*) FROM pg_catalog.pg_locks WHERE pid = @p1 AND CAST(granted AS int) = 0;"
	}
	return Value[int](d, query, spid) > 0
}

// WaitUntilBlockedBy waits until some session waits for a lock of the one with the given @@SPID.
func (d *DB) WaitUntilBlockedBy(spid int) {
	d.t.Helper()
	query := "SELECT SIGN(COUNT(*)) FROM sys.dm_exec_requests WHERE blocking_session_id = @p1;"
	if Engine(d.t) == dbinfo.Babelfish {
		query = `SELECT SIGN(COUNT(*)) FROM pg_catalog.pg_locks AS held JOIN pg_catalog.pg_locks AS expected ON expected.transactionid = held.transactionid
			WHERE held.pid = @p1 AND CAST(expected.granted AS int) = 0;`
	}
	WaitFor(d, 1, query, spid)
}

// Inventory lists the broker schema's objects and their columns, to compare two databases.
func (d *DB) Inventory() []string {
	d.t.Helper()
	lines := slices.Concat(
		Column[string](d, `SELECT CONCAT(o.type COLLATE DATABASE_DEFAULT, N' ', o.name) FROM sys.objects AS o
WHERE o.schema_id = SCHEMA_ID(N'broker') AND o.type IN ('U', 'V', 'P', 'FN', 'IF', 'TF', 'SO');`),
		Column[string](d, `SELECT CONCAT(t.name, N'.', c.name, N' ', TYPE_NAME(c.system_type_id), N' ', c.max_length, N' ', c.is_nullable)
FROM sys.tables AS t JOIN sys.columns AS c ON c.object_id = t.object_id WHERE t.schema_id = SCHEMA_ID(N'broker');`))
	slices.Sort(lines)
	return lines
}
