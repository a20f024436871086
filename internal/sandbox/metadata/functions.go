package metadata

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tablebroker/tablebroker/internal/sandbox/catalog"
	"github.com/tablebroker/tablebroker/internal/sandbox/syntax"
	"github.com/tablebroker/tablebroker/internal/sandbox/value"
)

var (
	idType   = value.IntType
	nameType = value.SysnameType
	textType = value.NVarCharType(value.Max)
)

var functions = map[string]Function{
	"OBJECT_ID":             newFunction(idType, 1, objectID, textType, textType),
	"OBJECT_NAME":           newFunction(nameType, 1, ofObject(func(o *catalog.Object) value.Value { return text(o.Name) }), idType),
	"OBJECT_SCHEMA_NAME":    newFunction(nameType, 1, ofObject(func(o *catalog.Object) value.Value { return text(o.Schema) }), idType),
	"OBJECT_DEFINITION":     newFunction(textType, 1, ofObject(definition), idType),
	"OBJECTPROPERTY":        newFunction(idType, 2, objectProperty, idType, textType),
	"COL_LENGTH":            newFunction(value.SmallIntType, 2, columnLength, textType, textType),
	"COL_NAME":              newFunction(nameType, 2, columnName, idType, idType),
	"SCHEMA_ID":             newFunction(idType, 0, schemaIDOf, textType),
	"SCHEMA_NAME":           newFunction(nameType, 0, schemaName, idType),
	"TYPE_ID":               newFunction(idType, 1, typeID, textType),
	"TYPE_NAME":             newFunction(nameType, 1, typeName, idType),
	"DB_ID":                 newFunction(idType, 0, databaseID, textType),
	"DB_NAME":               newFunction(nameType, 0, databaseName, idType),
	"SERVERPROPERTY":        newFunction(nameType, 1, serverProperty, textType),
	"DATABASEPROPERTYEX":    newFunction(nameType, 2, databaseProperty, textType, textType),
	"USER_NAME":             newFunction(nameType, 0, userName, idType),
	"USER_ID":               newFunction(idType, 0, userID, textType),
	"DATABASE_PRINCIPAL_ID": newFunction(idType, 0, userID, textType),
	"IS_MEMBER":             newFunction(idType, 1, memberOf("db_owner"), textType),
	"IS_ROLEMEMBER":         newFunction(idType, 1, memberOf("db_owner"), textType, textType),
	"IS_SRVROLEMEMBER":      newFunction(idType, 1, memberOf("sysadmin"), textType),
	"HAS_PERMS_BY_NAME":     {Type: idType, MinArgs: 3, MaxArgs: 3, Call: hasPermission},
}

// newFunction converts the arguments to the parameters' types, and gives NULL if any is NULL.
func newFunction(result value.Type, required int, call func(Session, row) (value.Value, error), parameters ...value.Type) Function {
	return Function{Type: result, MinArgs: required, MaxArgs: len(parameters), Call: func(s Session, args row) (value.Value, error) {
		converted := make(row, len(args))
		for i, arg := range args {
			var err error
			if converted[i], err = value.Assign(arg, parameters[i]); err != nil || arg.IsNull() {
				return value.Null(result), err
			}
		}
		answer, err := call(s, converted)
		answer.Type = result
		return answer, err
	}}
}

// parseName reads a name in an argument. What is not a name finds nothing.
func parseName(arg value.Value) (syntax.Name, bool) {
	name, err := syntax.ParseName(arg.Text())
	return name, err == nil
}

func objectNamed(s Session, arg value.Value) (*catalog.Object, error) {
	name, valid := parseName(arg)
	switch {
	case !valid:
		return nil, nil
	case strings.EqualFold(name.Database, "tempdb") && strings.HasPrefix(name.Object, "#"):
		return s.Temporary(name.Object), nil
	case name.Database != "" && !strings.EqualFold(name.Database, s.Database().Name):
		return nil, value.Unsupported("names in another database")
	}
	key := catalog.ObjectKey(name.Schema, name.Object)
	if o, err := s.Find(key); o != nil || err != nil {
		return o, err
	}
	return first(objects(s), func(o *catalog.Object) bool { return o.Key() == key }), nil
}

func first(list []*catalog.Object, matches func(*catalog.Object) bool) *catalog.Object {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return list[i]
	}
	return nil
}

func hasID(id value.Value) func(*catalog.Object) bool {
	return func(o *catalog.Object) bool { return int64(o.ID) == id.Int() }
}

func objectID(s Session, args row) (value.Value, error) {
	o, err := objectNamed(s, args[0])
	if o == nil || len(args) > 1 && !strings.EqualFold(strings.TrimRight(args[1].Text(), " "), string(o.Kind)) {
		return null, err
	}
	return number(o.ID), nil
}

// ofObject makes a function of the object whose ID is the first argument.
func ofObject(describe func(*catalog.Object) value.Value) func(Session, row) (value.Value, error) {
	return func(s Session, args row) (value.Value, error) {
		o := s.Database().ByID(int32(args[0].Int())) //nolint:gosec // It was converted to int.
		if args[0].Int() < 0 {
			o = first(objects(s), hasID(args[0]))
		}
		if o == nil || kindDescriptions[o.Kind] == "" {
			return null, nil
		}
		return describe(o), nil
	}
}

var kindProperties = map[string][]catalog.Kind{
	"istable": {catalog.UserTable}, "isusertable": {catalog.UserTable}, "isview": {catalog.View}, "isprocedure": {catalog.Procedure},
	"istrigger": {catalog.Trigger}, "isscalarfunction": {catalog.ScalarFunction}, "isinlinefunction": {catalog.InlineFunction},
	"istablefunction": {catalog.InlineFunction}, "isprimarykey": {primaryKey}, "isforeignkey": {foreignKey},
	"isconstraint": {primaryKey, uniqueKey, foreignKey, checkConstraint, defaultConstraint}, "ismsshipped": {}, "isencrypted": {},
	"tableismemoryoptimized": {},
}

func objectProperty(s Session, args row) (value.Value, error) {
	kinds, err := property(kindProperties, args[1])
	if err != nil {
		return null, err
	}
	return ofObject(func(o *catalog.Object) value.Value {
		return flag(slices.Contains(kinds, o.Kind) || strings.EqualFold(args[1].Text(), "IsEncrypted") && slices.Contains(o.Options, "ENCRYPTION"))
	})(s, args)
}

func columnLength(s Session, args row) (value.Value, error) {
	o, err := objectNamed(s, args[0])
	if o == nil || o.Table == nil || o.Table.Column(args[1].Text()) == nil {
		return null, err
	}
	return number(o.Table.Column(args[1].Text()).Type.Size()), nil
}

func columnName(s Session, args row) (value.Value, error) {
	return ofObject(func(o *catalog.Object) value.Value {
		if id := args[1].Int(); o.Table != nil && id >= 1 && id <= int64(len(o.Table.Columns)) {
			return text(o.Table.Columns[id-1].Name)
		}
		return null
	})(s, args)
}

func schemaIDOf(s Session, args row) (value.Value, error) {
	if len(args) == 0 {
		return schemaID(s, catalog.DefaultSchema), nil
	}
	o, err := s.Find(catalog.SchemaKey(args[0].Text()))
	return idOf(o), err
}

func schemaName(s Session, args row) (value.Value, error) {
	if len(args) == 0 {
		return text(catalog.DefaultSchema), nil
	}
	if o := s.Database().ByID(int32(args[0].Int())); o != nil && o.Kind == catalog.Schema { //nolint:gosec // It was converted to int.
		return text(o.Name), nil
	}
	return null, nil
}

func typeID(s Session, args row) (value.Value, error) {
	name, valid := parseName(args[0])
	if !valid {
		return null, nil
	}
	o, err := s.Find(catalog.TypeKey(name.Schema, name.Object))
	if strings.EqualFold(cmp.Or(name.Schema, "sys"), "sys") {
		o = cmp.Or(first(builtInTypes, func(t *catalog.Object) bool { return strings.EqualFold(t.Name, name.Object) }), o)
	}
	return idOf(o), err
}

func typeName(s Session, args row) (value.Value, error) {
	if o := first(types(s), hasID(args[0])); o != nil {
		return text(o.Name), nil
	}
	return null, nil
}

// hasPermission allows everything on what exists.
func hasPermission(s Session, args row) (value.Value, error) {
	if !strings.EqualFold(args[1].Text(), "OBJECT") {
		return value.NewInt(1), nil
	}
	o, err := objectNamed(s, args[0])
	return value.NewInteger(idType, flag(o != nil).Int()), err
}
