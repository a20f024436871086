package metadata

import (
	"strings"

	"github.com/tablebroker/tablebroker/internal/sandbox/catalog"
	"github.com/tablebroker/tablebroker/internal/sandbox/value"
)

type row = []value.Value

var columnTypes = map[string]value.Type{
	"bit": value.BitType, "tinyint": value.TinyIntType, "smallint": value.SmallIntType, "int": value.IntType,
	"bigint": value.BigIntType, "datetime": value.DateTimeType, "sysname": value.SysnameType,
	"text": value.NVarCharType(value.Max), "code": {Kind: value.Char, Length: 2},
}

// newView makes a view from a header of "name type" pairs and a source that emits its rows.
func newView(header string, source func(s Session, emit func(row))) View {
	var columns []catalog.Column
	for definition := range strings.SplitSeq(header, ",") {
		words := strings.Fields(definition)
		columns = append(columns, catalog.Column{Name: words[0], Type: columnTypes[words[1]], Nullable: true})
	}
	return View{Columns: columns, Rows: func(s Session) (rows []row) {
		source(s, func(r row) {
			for i := range r {
				r[i].Type = columns[i].Type
			}
			rows = append(rows, r)
		})
		return rows
	}}
}

var null value.Value

func number[N int | int32 | int64](n N) value.Value { return value.NewBigInt(int64(n)) }
func flag(set bool) value.Value                     { return value.NewBit(set) }
func text(s string) value.Value                     { return value.NewText(value.SysnameType, s) }

func textOrNull(s string) value.Value { return when(s != "", text(s)) }

func when(known bool, v value.Value) value.Value {
	if known {
		return v
	}
	return null
}

func either(condition bool, yes, no string) value.Value {
	if condition {
		return text(yes)
	}
	return text(no)
}

var views = map[string]View{
	"sys.objects":             objectsView(),
	"sys.all_objects":         objectsView(),
	"sys.tables":              objectsView(catalog.UserTable),
	"sys.views":               objectsView(catalog.View),
	"sys.procedures":          objectsView(catalog.Procedure),
	"sys.key_constraints":     objectsView(primaryKey, uniqueKey),
	"sys.foreign_keys":        foreignKeysView,
	"sys.check_constraints":   objectsView(checkConstraint),
	"sys.default_constraints": defaultsView,
	"sys.synonyms":            synonymsView,
	"sys.security_predicates": securityPredicatesView,
	"sys.sysobjects":          oldObjectsView,
	"sys.triggers":            triggersView,
	"sys.sequences":           sequencesView,
	"sys.sql_modules":         modulesView,
	"sys.all_sql_modules":     modulesView,
	"sys.columns":             columnsView,
	"sys.all_columns":         columnsView,
	"sys.parameters":          parametersView,
	"sys.all_parameters":      parametersView,
	"sys.indexes":             indexesView,
	"sys.index_columns":       indexColumnsView,
	"sys.types":               typesView,
	"sys.table_types":         tableTypesView,
	"sys.schemas":             schemasView,
	"sys.databases":           databasesView,
	"sys.database_principals": principalsView,

	"information_schema.tables":   standardTablesView,
	"information_schema.columns":  standardColumnsView,
	"information_schema.routines": standardRoutinesView,
}
