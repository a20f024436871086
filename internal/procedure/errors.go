package procedure

import "github.com/tablebroker/tablebroker/internal/sqlerror"

// numberedError is a kind of error that the broker's T-SQL throws.
type numberedError struct {
	number  int
	meaning string
}

func (e numberedError) Error() string { return e.meaning }

// Numbered returns an error that matches, under errors.Is, each failed call in which the server raised number.
func Numbered(number int, meaning string) error { return numberedError{number, meaning} }

// The errors that more than one public package exports.
var (
	ErrInvalidArgument    = Numbered(51001, "invalid argument")
	ErrUnknownQueue       = Numbered(51002, "unknown queue")
	ErrUnknownService     = Numbered(51003, "unknown service")
	ErrUnknownContract    = Numbered(51004, "unknown contract")
	ErrUnknownMessageType = Numbered(51005, "unknown message type")
	ErrPermissionDenied   = Numbered(51020, "permission denied")
)

type callError struct{ error }

func classify(err error) error { return callError{sqlerror.Explain(err)} }

func (e callError) Unwrap() error { return e.error }

func (e callError) Is(target error) bool {
	kind, ok := target.(numberedError)
	return ok && sqlerror.HasNumber(e.error, kind.number)
}
