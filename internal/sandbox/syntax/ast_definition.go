package syntax

// TableDef is the body of a table, table variable or table type.
type TableDef struct {
	Columns []ColumnDef
	// Constraints includes those written on a column, with that column named.
	Constraints []Constraint
	Indexes     []Index
}

// ColumnDef defines a column. A computed column has no Type.
type ColumnDef struct {
	Name        string
	Type        TypeName
	Collation   string
	Nullable    *bool
	Identity    *Identity
	Default     Expr
	DefaultName string
	Computed    Expr
	Persisted   bool
	// DefaultText and ComputedText are the expressions as written, for [ParseExpr].
	DefaultText, ComputedText string
}

// Identity is a column's IDENTITY property.
type Identity struct{ Seed, Increment int64 }

// ConstraintKind says what a constraint requires.
type ConstraintKind int

// The kinds of constraint.
const (
	PrimaryKey ConstraintKind = iota
	Unique
	ForeignKey
	Check
	DefaultFor // Only in ALTER TABLE ... ADD DEFAULT Expr FOR Columns[0].
)

// Constraint is a table constraint.
type Constraint struct {
	Name               string
	Kind               ConstraintKind
	Columns            []IndexColumn
	Clustered          *bool
	IgnoreDuplicateKey bool
	Expr               Expr   // For Check and DefaultFor.
	ExprText           string // Expr as written, for [ParseExpr].
	References         Name
	ReferencedColumns  []string
	OnDelete, OnUpdate string // Empty for NO ACTION, or CASCADE, SET NULL or SET DEFAULT.
}

// IndexColumn is one column of a key.
type IndexColumn struct {
	Name       string
	Descending bool
}

// Index defines an index. Options that only affect storage are left out.
type Index struct {
	Name               string
	Unique             bool
	Clustered          bool
	Columns            []IndexColumn
	Include            []string
	Where              Expr
	WhereText          string // Where as written, for [ParseExpr].
	IgnoreDuplicateKey bool
}

// Tables, indexes and other objects without code.
type (
	// CreateDatabase is CREATE DATABASE.
	CreateDatabase struct {
		Position
		Name      string
		Collation string
	}

	// AlterDatabase is ALTER DATABASE ... SET. Name is empty for CURRENT.
	AlterDatabase struct {
		Position
		Name string
		// Options are words joined by single spaces, such as
		// "READ_COMMITTED_SNAPSHOT ON" and "SINGLE_USER".
		Options           []string
		RollbackImmediate bool
	}

	// CreateSynonym is CREATE SYNONYM.
	CreateSynonym struct {
		Position
		Name, Base Name
	}

	// CreateSchema is CREATE SCHEMA.
	CreateSchema struct {
		Position
		Name string
	}

	// CreateTable is CREATE TABLE.
	CreateTable struct {
		Position
		Name  Name
		Table TableDef
	}

	// AlterTableAdd adds columns and constraints.
	AlterTableAdd struct {
		Position
		Table   Name
		Add     TableDef
		NoCheck bool // WITH NOCHECK: existing rows are not checked.
		// WithValues lists the new nullable columns whose default fills existing rows.
		WithValues []string
	}

	// AlterTableDrop drops columns and constraints.
	AlterTableDrop struct {
		Position
		Table Name
		Items []DropItem
	}

	// AlterColumn changes a column's type, collation or nullability.
	AlterColumn struct {
		Position
		Table  Name
		Column ColumnDef
	}

	// CreateIndex is CREATE INDEX.
	CreateIndex struct {
		Position
		Table        Name
		Index        Index
		DropExisting bool
	}

	// DropIndex is DROP INDEX.
	DropIndex struct {
		Position
		Name     string
		Table    Name
		IfExists bool
	}

	// CreateSequence is CREATE SEQUENCE.
	CreateSequence struct {
		Position
		Name                       Name
		Type                       *TypeName
		Start, Increment, Min, Max *int64
		Cycle                      bool
	}

	// CreateType makes an alias type from Base, or a table type from Table.
	CreateType struct {
		Position
		Name    Name
		Base    TypeName
		NotNull bool
		Table   *TableDef
	}

	// Drop drops objects of one Kind: TABLE, VIEW, PROCEDURE, FUNCTION, TRIGGER,
	// SEQUENCE, TYPE, SCHEMA or DATABASE. The last two use only Name.Object.
	Drop struct {
		Position
		Kind     string
		Names    []Name
		IfExists bool
	}
)

// DropItem is a column, or else a constraint, in ALTER TABLE ... DROP.
type DropItem struct {
	Name     string
	Column   bool
	IfExists bool
}

// DefineMode says whether a module may or must exist already.
type DefineMode int

// The ways to define a module.
const (
	Create DefineMode = iota
	Alter
	CreateOrAlter
)

// Module is what procedures, functions, views and triggers have in common.
// A module is always the only statement of its batch.
type Module struct {
	Mode DefineMode
	Name Name
	// Source is the whole batch. Parsing it again gives the same tree and lines.
	Source string
	// Options holds the WITH options, such as SCHEMABINDING, RECOMPILE,
	// ENCRYPTION and "EXECUTE AS OWNER".
	Options []string
}

// Parameter is a parameter of a module or of sp_executesql.
type Parameter struct {
	Name     string
	Type     TypeName
	Default  Expr
	Output   bool
	ReadOnly bool
}

// Modules.
type (
	// CreateProcedure defines a procedure.
	CreateProcedure struct {
		Position
		Module
		Parameters []Parameter
		Body       []Statement
	}

	// CreateFunction defines a scalar function, with Returns and Body, or an
	// inline table-valued function, with Query.
	CreateFunction struct {
		Position
		Module
		Parameters []Parameter
		Returns    TypeName
		Body       []Statement
		Query      *Query
	}

	// CreateView defines a view.
	CreateView struct {
		Position
		Module
		Columns []string
		Query   *Query
	}

	// CreateTrigger defines a trigger. Events holds INSERT, UPDATE and DELETE.
	CreateTrigger struct {
		Position
		Module
		Table     Name
		InsteadOf bool
		Events    []string
		Body      []Statement
	}
)
