package plan

import (
	"slices"
	"strings"

	"github.com/tablebroker/tablebroker/internal/sandbox/catalog"
	"github.com/tablebroker/tablebroker/internal/sandbox/syntax"
	"github.com/tablebroker/tablebroker/internal/sandbox/value"
)

// scope is what names mean in one part of a query.
type scope struct {
	parent     *scope
	sources    []*source
	ctes       []*cte
	parameters map[string]place  // Of an inline function.
	sequences  []*catalog.Object // Those that the row has drawn from.
	group      *grouping         // Set where aggregates are allowed.
	windows    *windowing        // Set where window functions are allowed.
}

// source is a named set of columns in one slot.
type source struct {
	name    syntax.Name
	slot    int
	columns []column
	table   *tableRef // Set if it is a stored table.
	base    *source   // The stored table that a change to its rows would change.
	merged  bool      // Its query's tables have joined the query that uses it.
	outer   bool      // An outer join can leave it empty.
}

type column struct {
	name string
	traits
}

// traits are what is known of a value before it is computed.
type traits struct {
	typ      value.Type
	nullable bool
	json     bool   // FOR JSON embeds it as it is.
	origin   *place // The column that it merely repeats.
}

func (t traits) repeats(at place) bool { return t.origin != nil && *t.origin == at }

// place is one column of one source.
type place struct {
	source *source
	index  int
}

func (c column) describe() catalog.Column {
	if c.typ.Kind == value.Untyped {
		c.typ = value.IntType
	}
	c.typ.Explicit = false
	return catalog.Column{Name: c.name, Type: c.typ, Nullable: c.nullable}
}

func describe(columns []column) (described []catalog.Column) {
	for _, column := range columns {
		described = append(described, column.describe())
	}
	return described
}

func (c *Compiler) newSource(name syntax.Name, columns []catalog.Column) *source {
	s := &source{name: name, slot: c.newSlot()}
	for _, col := range columns {
		s.columns = append(s.columns, column{col.Name, traits{typ: col.Type, nullable: col.Nullable}})
	}
	return s
}

func (s *source) position(name string) int {
	return slices.IndexFunc(s.columns, func(c column) bool { return strings.EqualFold(c.name, name) })
}

func (s *source) answersTo(name syntax.Name) bool {
	return strings.EqualFold(name.Object, s.name.Object) && (name.Schema == "" || strings.EqualFold(name.Schema, s.name.Schema))
}

// read compiles a reference to a column.
func (c *Compiler) read(at place) scalar {
	t, stored := at.source.columns[at.index].traits, at.unmerged()
	t.nullable, t.origin = t.nullable || at.source.outer, &stored
	return c.readSlot(stored.source.slot, stored.index, t)
}

// unmerged looks through merged views to the column that they repeat.
func (at place) unmerged() place {
	if origin := at.source.columns[at.index].origin; at.source.merged && origin != nil {
		return *origin
	}
	return at
}

func (c *Compiler) readSlot(slot, index int, t traits) scalar {
	c.used = append(c.used, slot)
	return scalar{t, func(e *env) value.Value {
		if row := e.slots[slot].values; row != nil {
			return row[index]
		}
		return value.Null(t.typ)
	}}
}

func (c *Compiler) column(ref *syntax.Column, inner *scope) scalar {
	qualified := ref.Table.Object != ""
	for sc := inner; sc != nil; sc = sc.parent {
		var found []place
		for _, s := range sc.sources {
			if qualified && !s.answersTo(ref.Table) {
				continue
			}
			if index := s.position(ref.Name); index >= 0 {
				found = append(found, place{s, index})
			} else if qualified {
				failNoColumn(ref.Name)
			}
		}
		if len(found) > 1 {
			Fail(209, "Ambiguous column name '%s'.", ref.Name)
		}
		if len(found) == 1 {
			sc.group.note(found[0])
			return c.read(found[0])
		}
	}
	if qualified {
		Fail(4104, "The multi-part identifier \"%s.%s\" could not be bound.", ref.Table, ref.Name)
	}
	failNoColumn(ref.Name)
	return scalar{}
}

func failNoColumn(name string) { Fail(207, "Invalid column name '%s'.", name) }

// Variable finds a scalar variable.
func (c *Compiler) Variable(name string) Variable {
	v, found := c.Variables[strings.ToLower(name)]
	if !found || v.Table != nil {
		Fail(137, "Must declare the scalar variable \"%s\".", name)
	}
	return v
}

func (c *Compiler) variable(name string, inner *scope) scalar {
	if strings.HasPrefix(name, "@@") {
		if function, found := c.Host.Function(name); found {
			return c.hostCall(name, function, nil)
		}
		Refuse(name)
	}
	for sc := inner; sc != nil; sc = sc.parent {
		if parameter, found := sc.parameters[strings.ToLower(name)]; found {
			return c.read(parameter)
		}
	}
	v := c.Variable(name)
	return scalar{traits{typ: v.Type, nullable: true}, func(e *env) value.Value { return e.Values[v.Index] }}
}

// assignTo makes an expression that also leaves its value in a variable.
func (c *Compiler) assignTo(name string, s scalar) scalar {
	v := c.Variable(name)
	Check(value.CheckAssign(s.typ, v.Type))
	c.assigns = true
	return scalar{s.traits, func(e *env) value.Value {
		result := s.eval(e)
		e.Values[v.Index] = Must(value.Assign(result, v.Type))
		return result
	}}
}

// IsTemporary reports whether the name is that of a temporary table.
func IsTemporary(name syntax.Name) bool { return strings.HasPrefix(name.Object, "#") }

// Find looks for a table, module or sequence, and returns nil if there is none.
func Find(host Host, name syntax.Name) *catalog.Object {
	if IsTemporary(name) {
		return host.Temporary(name.Object)
	}
	if name.Database != "" && !strings.EqualFold(name.Database, host.Database().Name) {
		Refuse("the cross-database name " + name.String())
	}
	return Must(host.Find(catalog.ObjectKey(name.Schema, name.Object)))
}

// Resolve is Find for a query or call, in which a synonym stands for its base object.
func Resolve(host Host, name syntax.Name) *catalog.Object {
	object := Find(host, name)
	if object == nil || object.Kind != catalog.Synonym {
		return object
	}
	base := Find(host, syntax.Name{Database: object.BaseName[0], Schema: object.BaseName[1], Object: object.BaseName[2]})
	if base != nil && base.Kind == catalog.Synonym {
		Fail(470, "The synonym \"%s\" referenced synonym \"%s\". Synonym chaining is not allowed.", name, base.FullName())
	}
	return base
}

// Require is Resolve for an object that must be one of the kinds.
func Require(host Host, name syntax.Name, kinds ...catalog.Kind) *catalog.Object {
	object := Resolve(host, name)
	if object == nil || !slices.Contains(kinds, object.Kind) {
		Fail(208, "Invalid object name '%s'.", name)
	}
	return object
}

// ResolveType gives a declared type, with its alias or table type if it has one.
func ResolveType(host Host, name syntax.TypeName, defaultLength int) (value.Type, *catalog.Object) {
	if name.Name.Schema == "" || strings.EqualFold(name.Name.Schema, "sys") {
		builtin, found, err := value.ParseType(name.Name.Object, name.Args, name.Max, defaultLength)
		if Check(err); found {
			return builtin, nil
		}
	}
	declared := Must(host.Find(catalog.TypeKey(name.Name.Schema, name.Name.Object)))
	if declared == nil {
		Fail(2715, "Cannot find data type %s.", name.Name)
	}
	return declared.Base.Type, declared
}

// ParseModule parses a module's definition, which is one statement.
func ParseModule(module *catalog.Object) syntax.Statement {
	return Must(syntax.Parse(module.Definition))[0]
}
