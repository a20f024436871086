// Package sqlerror classifies the errors that the server and the driver return.
package sqlerror

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"

	mssql "github.com/microsoft/go-mssqldb"
)

// ServerError is one error as the server raised it.
type ServerError struct {
	Number    int
	Severity  int
	State     int
	Message   string
	Procedure string // Empty outside a procedure.
	Line      int
}

func (e ServerError) Error() string {
	if e.Procedure == "" {
		return fmt.Sprintf("%s (error %d)", e.Message, e.Number)
	}
	return fmt.Sprintf("%s (error %d in %s, line %d)", e.Message, e.Number, e.Procedure, e.Line)
}

const (
	deadlockVictim = 1205
	// deadlockSeverity is the severity that SQL Server reserves for deadlocks.
	deadlockSeverity = 13
	// applicationLockRefused is the broker's error for a deadlock or timeout in sp_getapplock, which raises none itself.
	applicationLockRefused = 51021
	unmappedPostgresError  = 33557097
	// fatalSeverity and above end the session.
	fatalSeverity = 20
)

// sessionEnded lists the errors with which a server ends a session.
var sessionEnded = []int{
	596, 6005, // killed; shutting down
	40197, 40549, 40551, 40552, // Azure SQL: reconfiguration; resource use
}

// transientErrorNumbers lists the errors that say nothing about the request, which may succeed later.
var transientErrorNumbers = []int{
	601, 1222, 3960, // data moved under NOLOCK; lock timeout; snapshot conflict
	2801,                                  // a procedure was replaced while it ran
	615, 921, 922, 926, 4060, 4221, 18401, // the database is starting or unavailable
	3948, 40143, 40613, // a replica changed its role; Azure SQL: the database is moving
	applicationLockRefused,
}

// resourceErrorNumbers lists the errors of a server that has run out of something.
var resourceErrorNumbers = []int{
	701, 802, 1204, 8645, 8651, // memory, buffers, locks and memory grants
	1101, 1105, 9002, 40544, // space in a data file, the log or an Azure SQL database
	3958, 3961, 3966, // row versions
	10928, 10929, 10936, 40501, 49918, 49919, 49920, // Azure SQL: workers, sessions and throttling
}

// readOnlyErrorNumbers lists the errors of a database that is not, or is no longer, the primary replica.
var readOnlyErrorNumbers = []int{3906, 976, 978, 983, 40540}

// Babelfish gives most of PostgreSQL's errors one number and no SQLSTATE, so only the start of the server's text tells them apart.
var (
	postgresConflict = regexp.MustCompile(`^(canceling statement due to lock timeout|could not serialize access due to )`)
	postgresResource = regexp.MustCompile(`^(out of (shared )?memory$|could not (extend file|write to file|resize shared memory segment) )`)
	postgresReadOnly = regexp.MustCompile(`^cannot (execute|assign|set) [\w ()-]+ (in a read-only transaction|during recovery)$`)
)

// serverErrors lists what the server raised, first to last.
func serverErrors(err error) []mssql.Error {
	last, ok := errors.AsType[mssql.Error](err)
	switch {
	case !ok:
		return nil
	case len(last.All) == 0:
		return []mssql.Error{last}
	default:
		return last.All
	}
}

// Cause returns the first error that the server raised. The driver reports the
// last, which is often only a consequence. It is false if err is not the server's.
func Cause(err error) (ServerError, bool) {
	all := serverErrors(err)
	if len(all) == 0 {
		return ServerError{}, false
	}
	first := all[0]
	return ServerError{
		Number:    int(first.Number),
		Severity:  int(first.Class),
		State:     int(first.State),
		Message:   first.Message,
		Procedure: first.ProcName,
		Line:      int(first.LineNo),
	}, true
}

// HasNumber reports whether any error that the server raised has one of the numbers.
func HasNumber(err error, numbers ...int) bool {
	return slices.ContainsFunc(serverErrors(err), func(raised mssql.Error) bool {
		return slices.Contains(numbers, int(raised.Number))
	})
}

// IsDeadlock reports whether the server rolled the transaction back to break a deadlock.
func IsDeadlock(err error) bool {
	return HasNumber(err, deadlockVictim)
}

// IsLockConflict reports whether err is a deadlock, or a refused application lock.
func IsLockConflict(err error) bool {
	return HasNumber(err, deadlockVictim, applicationLockRefused)
}

// IsReraisedDeadlock reports whether err is a deadlock of session sessionID that a CATCH block has raised again under
// another number. That keeps the deadlock's severity, or the server's sentence with the id of that very session.
func IsReraisedDeadlock(err error, sessionID int) bool {
	victim := fmt.Sprintf("Transaction (Process ID %d) was deadlocked on ", sessionID)
	return slices.ContainsFunc(serverErrors(err), func(raised mssql.Error) bool {
		return raised.Class == deadlockSeverity || strings.Contains(raised.Message, victim)
	})
}

// IsResourceShortage reports whether the server lacked memory, locks, space or workers.
func IsResourceShortage(err error) bool {
	return HasNumber(err, resourceErrorNumbers...) || hasPostgresError(err, postgresResource)
}

// IsReadOnly reports whether the database refused a write, as a former primary replica does.
func IsReadOnly(err error) bool {
	return HasNumber(err, readOnlyErrorNumbers...) || hasPostgresError(err, postgresReadOnly)
}

func hasPostgresError(err error, text *regexp.Regexp) bool {
	return slices.ContainsFunc(serverErrors(err), func(raised mssql.Error) bool {
		return raised.Number == unmappedPostgresError && text.MatchString(raised.Message)
	})
}

// IsConnectionLost reports whether the connection broke or could not be made.
// Whether a commit in flight took effect is then unknown. The caller's own
// cancellation or deadline does not count.
func IsConnectionLost(err error) bool {
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return !errors.Is(network, context.Canceled)
	}
	if _, ok := errors.AsType[mssql.StreamError](err); ok {
		return true
	}
	if _, ok := errors.AsType[mssql.ServerError](err); ok {
		return true
	}
	broken := []error{driver.ErrBadConn, sql.ErrConnDone, io.EOF, io.ErrUnexpectedEOF, net.ErrClosed}
	return slices.ContainsFunc(broken, func(target error) bool { return errors.Is(err, target) }) ||
		HasNumber(err, sessionEnded...) ||
		slices.ContainsFunc(serverErrors(err), func(raised mssql.Error) bool { return raised.Class >= fatalSeverity })
}

// IsTransient reports whether the same work may succeed if it is tried again:
// after a deadlock, a lost connection, a failover or throttling.
func IsTransient(err error) bool {
	return IsDeadlock(err) || IsConnectionLost(err) || HasNumber(err, transientErrorNumbers...) ||
		hasPostgresError(err, postgresConflict) || IsResourceShortage(err) || IsReadOnly(err)
}

// Explain gives a server's error the text of its [Cause]. The driver's error stays in the chain.
func Explain(err error) error {
	if cause, ok := Cause(err); ok {
		return explained{cause, err}
	}
	return err
}

type explained struct {
	ServerError
	original error
}

func (e explained) Unwrap() error { return e.original }
