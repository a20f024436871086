package metadata

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/tablebroker/tablebroker/internal/sandbox/catalog"
	"github.com/tablebroker/tablebroker/internal/sandbox/value"
)

// The catalog keeps constraints inside their tables. Here they are objects too.
const (
	primaryKey        catalog.Kind = "PK"
	uniqueKey         catalog.Kind = "UQ"
	foreignKey        catalog.Kind = "F"
	checkConstraint   catalog.Kind = "C"
	defaultConstraint catalog.Kind = "D"
)

var kindDescriptions = map[catalog.Kind]string{
	catalog.UserTable: "USER_TABLE", catalog.View: "VIEW", catalog.Procedure: "SQL_STORED_PROCEDURE",
	catalog.ScalarFunction: "SQL_SCALAR_FUNCTION", catalog.InlineFunction: "SQL_INLINE_TABLE_VALUED_FUNCTION",
	catalog.Trigger: "SQL_TRIGGER", catalog.SequenceObject: "SEQUENCE_OBJECT", catalog.Synonym: "SYNONYM",
	primaryKey: "PRIMARY_KEY_CONSTRAINT", uniqueKey: "UNIQUE_CONSTRAINT", foreignKey: "FOREIGN_KEY_CONSTRAINT",
	checkConstraint: "CHECK_CONSTRAINT", defaultConstraint: "DEFAULT_CONSTRAINT",
}

// objects lists what sys.objects shows, or just the given kinds.
func objects(s Session, kinds ...catalog.Kind) []*catalog.Object {
	var all []*catalog.Object
	hasConstraints := kinds == nil || slices.Contains(kinds, primaryKey) || slices.Contains(kinds, checkConstraint)
	for _, o := range s.Database().Objects() {
		if kindDescriptions[o.Kind] == "" {
			continue
		}
		if all = append(all, o); hasConstraints {
			all = append(all, constraints(o)...)
		}
	}
	return slices.DeleteFunc(all, func(o *catalog.Object) bool { return kinds != nil && !slices.Contains(kinds, o.Kind) })
}

func constraints(table *catalog.Object) []*catalog.Object {
	if table.Kind != catalog.UserTable {
		return nil
	}
	var found []*catalog.Object
	add := func(kind catalog.Kind, name string) {
		found = append(found, newConstraint(table, kind, name, ""))
	}
	for _, index := range table.Table.Indexes {
		if index.PrimaryKey {
			add(primaryKey, index.Name)
		} else if index.Constraint {
			add(uniqueKey, index.Name)
		}
	}
	for _, key := range table.Table.ForeignKeys {
		add(foreignKey, key.Name)
	}
	for _, check := range table.Table.Checks {
		add(checkConstraint, check.Name)
	}
	for _, column := range table.Table.Columns {
		if column.Default != "" {
			found = append(found, newDefault(table, column))
		}
	}
	return found
}

func newConstraint(table *catalog.Object, kind catalog.Kind, name, definition string) *catalog.Object {
	// A hash lasts through changes to the table, and a negative ID meets no other object's.
	id := -1 - int32(crc32.ChecksumIEEE([]byte(table.FullName()+"."+name+definition))>>1)
	return &catalog.Object{
		ID: id, Kind: kind, Schema: table.Schema, Name: name, Parent: table.ID, Created: table.Created, Modified: table.Modified, Definition: definition,
	}
}

func newDefault(table *catalog.Object, column catalog.Column) *catalog.Object {
	return newConstraint(table, defaultConstraint, cmp.Or(column.DefaultName, "DF__"+table.Name+"__"+column.Name), "("+column.Default+")")
}

func schemaID(s Session, name string) value.Value {
	return idOf(s.Database().Find(catalog.SchemaKey(name)))
}

func idOf(o *catalog.Object) value.Value {
	if o == nil {
		return null
	}
	return number(o.ID)
}

func kindCode(o *catalog.Object) value.Value { return text(fmt.Sprintf("%-2s", o.Kind)) }

const objectHeader = `name sysname, object_id int, principal_id int, schema_id int, parent_object_id int, type code,
	type_desc sysname, create_date datetime, modify_date datetime, is_ms_shipped bit`

func objectRow(s Session, o *catalog.Object, more ...value.Value) row {
	return append(row{
		text(o.Name), number(o.ID), null, schemaID(s, o.Schema), number(o.Parent), kindCode(o), text(kindDescriptions[o.Kind]),
		value.NewTime(value.DateTimeType, o.Created), value.NewTime(value.DateTimeType, o.Modified), flag(false),
	}, more...)
}

// viewOfObjects has a row for each object of the given kinds.
func viewOfObjects(header string, describe func(Session, *catalog.Object) row, kinds ...catalog.Kind) View {
	return newView(header, func(s Session, emit func(row)) {
		for _, o := range objects(s, kinds...) {
			emit(describe(s, o))
		}
	})
}

func objectsView(kinds ...catalog.Kind) View {
	return viewOfObjects(objectHeader, func(s Session, o *catalog.Object) row { return objectRow(s, o) }, kinds...)
}

var oldObjectsView = viewOfObjects("name sysname, id int, xtype code, type code, uid smallint, parent_obj int",
	func(s Session, o *catalog.Object) row {
		return row{text(o.Name), number(o.ID), kindCode(o), kindCode(o), schemaID(s, o.Schema), number(o.Parent)}
	})

var triggersView = viewOfObjects("name sysname, object_id int, parent_id int, type code, is_disabled bit, is_instead_of_trigger bit",
	func(_ Session, o *catalog.Object) row {
		return row{text(o.Name), number(o.ID), number(o.Parent), kindCode(o), flag(false), flag(o.InsteadOf)}
	}, catalog.Trigger)

// viewOfTables has the rows that describe emits for each table.
func viewOfTables(header string, describe func(s Session, table *catalog.Object, emit func(row))) View {
	return newView(header, func(s Session, emit func(row)) {
		for _, table := range objects(s, catalog.UserTable) {
			describe(s, table, emit)
		}
	})
}

var defaultsView = viewOfTables(objectHeader+", parent_column_id int, definition text", func(s Session, table *catalog.Object, emit func(row)) {
	for i, column := range table.Table.Columns {
		if column.Default != "" {
			constraint := newDefault(table, column)
			emit(objectRow(s, constraint, number(i+1), text(constraint.Definition)))
		}
	}
})

var foreignKeysView = viewOfTables(objectHeader+", referenced_object_id int, delete_referential_action tinyint, update_referential_action tinyint",
	func(s Session, table *catalog.Object, emit func(row)) {
		for _, key := range table.Table.ForeignKeys {
			emit(objectRow(s, newConstraint(table, foreignKey, key.Name, ""), number(key.Parent), number(flag(key.Cascade).Int()), number(0)))
		}
	})

var synonymsView = viewOfObjects(objectHeader+", base_object_name text", func(s Session, o *catalog.Object) row {
	var parts []string
	for _, part := range o.BaseName {
		if part != "" {
			parts = append(parts, "["+strings.ReplaceAll(part, "]", "]]")+"]")
		} else if parts != nil {
			parts = append(parts, "")
		}
	}
	return objectRow(s, o, text(strings.Join(parts, ".")))
}, catalog.Synonym)

// There is no CREATE SECURITY POLICY, so this view has no rows.
var securityPredicatesView = newView("object_id int, security_predicate_id int, target_object_id int, predicate_definition text", func(Session, func(row)) {})

var sequencesView = viewOfObjects(objectHeader+", start_value bigint, increment bigint, minimum_value bigint, maximum_value bigint, is_cycling bit",
	func(s Session, o *catalog.Object) row {
		q := o.Sequence
		return objectRow(s, o, number(q.Start), number(q.Increment), number(q.Min), number(q.Max), flag(q.Cycle))
	}, catalog.SequenceObject)

func definition(o *catalog.Object) value.Value {
	return when(!slices.Contains(o.Options, "ENCRYPTION"), textOrNull(o.Definition))
}

var modulesView = viewOfObjects("object_id int, definition text, uses_ansi_nulls bit, uses_quoted_identifier bit, is_schema_bound bit, execute_as_principal_id int",
	func(_ Session, o *catalog.Object) row {
		principal := when(slices.Contains(o.Options, "EXECUTE AS SELF"), number(dboID))
		if slices.Contains(o.Options, "EXECUTE AS OWNER") {
			principal = number(-2)
		}
		return row{number(o.ID), definition(o), flag(true), flag(true), flag(slices.Contains(o.Options, "SCHEMABINDING")), principal}
	}, catalog.View, catalog.Procedure, catalog.ScalarFunction, catalog.InlineFunction, catalog.Trigger)

var standardTablesView = viewOfObjects("TABLE_CATALOG sysname, TABLE_SCHEMA sysname, TABLE_NAME sysname, TABLE_TYPE sysname",
	func(s Session, o *catalog.Object) row {
		return row{text(s.Database().Name), text(o.Schema), text(o.Name), either(o.Kind == catalog.View, "VIEW", "BASE TABLE")}
	}, catalog.UserTable, catalog.View)

var standardRoutinesView = viewOfObjects(`SPECIFIC_SCHEMA sysname, SPECIFIC_NAME sysname,
	ROUTINE_CATALOG sysname, ROUTINE_SCHEMA sysname, ROUTINE_NAME sysname, ROUTINE_TYPE sysname`,
	func(s Session, o *catalog.Object) row {
		return row{
			text(o.Schema), text(o.Name), text(s.Database().Name), text(o.Schema), text(o.Name),
			either(o.Kind == catalog.Procedure, "PROCEDURE", "FUNCTION"),
		}
	}, catalog.Procedure, catalog.ScalarFunction, catalog.InlineFunction)
