// Package contracts declares message types, contracts, queues and services from
// Go, and runs your own T-SQL migrations.
//
// Declaring creates an object or updates it, so it is safe at every start. As
// in T-SQL, what you leave out keeps its value: a zero or nil field changes nothing.
package contracts

import (
	"context"
	"database/sql"
	"strings"

	"github.com/tablebroker/tablebroker/internal/procedure"
	"github.com/tablebroker/tablebroker/internal/tsql"
)

// Match these with errors.Is. The error that a function returns has the
// server's text, which names the object and says how to fix the call.
var (
	ErrInvalidArgument    = procedure.ErrInvalidArgument
	ErrUnknownQueue       = procedure.ErrUnknownQueue
	ErrUnknownService     = procedure.ErrUnknownService
	ErrUnknownContract    = procedure.ErrUnknownContract
	ErrUnknownMessageType = procedure.ErrUnknownMessageType
	ErrPermissionDenied   = procedure.ErrPermissionDenied

	ErrInUse               = procedure.Numbered(51015, "the object is in use")
	ErrBuiltIn             = procedure.Numbered(51016, "the object is built in")
	ErrUnknownProcedure    = procedure.Numbered(51017, "unknown procedure")
	ErrUnsuitableProcedure = procedure.Numbered(51018, "unsuitable procedure")
	ErrNotSupported        = procedure.Numbered(51019, "not supported on this engine")
)

// DB is a *sql.DB, *sql.Conn or *sql.Tx, or its sqlx counterpart.
type DB interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

// Object is a [MessageType], [Contract], [Queue], [Service], [Priority] or [Async].
type Object interface {
	declare() *procedure.Call
	drop(force bool) *procedure.Call
}

// Declare creates or updates the objects in the order given, so name each after
// those that it uses. Pass a transaction to have all of them or none.
func Declare(ctx context.Context, on DB, objects ...Object) error {
	return each(ctx, on, objects, Object.declare)
}

// Drop removes the objects in the order given. It needs only their names, and
// passes over one that does not exist. It fails with [ErrInUse] while messages or dialogs need one.
func Drop(ctx context.Context, on DB, objects ...Object) error {
	return each(ctx, on, objects, func(object Object) *procedure.Call { return object.drop(false) })
}

// ForceDrop is [Drop] with @Force = 1, which does not stop for messages and dialogs.
func ForceDrop(ctx context.Context, on DB, objects ...Object) error {
	return each(ctx, on, objects, func(object Object) *procedure.Call { return object.drop(true) })
}

func each(ctx context.Context, on DB, objects []Object, call func(Object) *procedure.Call) error {
	for _, object := range objects {
		if err := call(object).Exec(ctx, on); err != nil {
			return err
		}
	}
	return nil
}

// optional adds an argument unless it is nil.
func optional[T bool | int | string](call *procedure.Call, name string, value *T) {
	if value != nil {
		call.With(name, *value)
	}
}

// list adds an argument unless it is nil. The brackets let a name hold a comma.
func list(call *procedure.Call, name string, items []string) {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = tsql.QuoteName(item)
	}
	call.WithIf(items != nil, name, strings.Join(quoted, ", "))
}
