// Package catalog describes the sandbox's databases and their objects.
//
// Objects are plain data, and never change once they are in a database: DDL
// puts a new object in the old one's place. Expressions are kept as T-SQL text.
package catalog

import (
	"time"

	"github.com/tablebroker/tablebroker/internal/sandbox/value"
)

// Kind says what an object is. Where sys.objects has a code for it, it is that code.
type Kind string

// The kinds of object.
const (
	UserTable      Kind = "U"
	View           Kind = "V"
	Procedure      Kind = "P"
	ScalarFunction Kind = "FN"
	InlineFunction Kind = "IF"
	Trigger        Kind = "TR"
	SequenceObject Kind = "SO"
	Synonym        Kind = "SN"
	TableType      Kind = "TT"
	AliasType      Kind = "ALIAS"
	Schema         Kind = "SCHEMA"
)

// Object is a schema, a type or a schema-scoped object.
type Object struct {
	ID                int32 // Also a schema's schema_id and a type's user_type_id.
	Kind              Kind
	Schema            string // Empty for a schema and for a temporary table.
	Name              string
	Created, Modified time.Time

	Storage  int64     // Where a table has its rows, or a sequence its counter.
	Table    *Table    // Of a table or table type.
	Sequence *Sequence // Of a sequence.
	Base     Column    // The Type and Nullable of an alias type.
	BaseName []string  // The database, schema and name that a synonym stands for.

	Definition string      // The batch that defines a module.
	Options    []string    // A module's WITH options.
	Parameters []Parameter // A scalar function's result comes first, with no name.

	Parent    int32    // A trigger's table.
	Events    []string // A trigger's INSERT, UPDATE and DELETE.
	InsteadOf bool
}

// FullName is the name with its schema, as error messages show it.
func (o *Object) FullName() string {
	if o.Schema == "" {
		return o.Name
	}
	return o.Schema + "." + o.Name
}

// Parameter is a parameter of a module.
type Parameter struct {
	Name       string
	Type       value.Type
	UserType   int32 // The ID of its alias or table type, or 0.
	Output     bool
	ReadOnly   bool // Only table-valued parameters are.
	HasDefault bool
}

// Sequence describes a series of numbers: a sequence or an identity column.
type Sequence struct {
	Type                       value.Type
	Start, Increment, Min, Max int64
	Cycle                      bool
}
