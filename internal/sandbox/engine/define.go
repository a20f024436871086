package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tablebroker/tablebroker/internal/sandbox/catalog"
	"github.com/tablebroker/tablebroker/internal/sandbox/plan"
	"github.com/tablebroker/tablebroker/internal/sandbox/store"
	"github.com/tablebroker/tablebroker/internal/sandbox/syntax"
	"github.com/tablebroker/tablebroker/internal/sandbox/value"
)

// define runs DDL and the statements about databases and sessions.
func (s *Session) define(statement syntax.Statement) {
	if s.defineTable(statement) || s.defineModule(statement) || s.administer(statement) {
		return
	}
	switch st := statement.(type) {
	case *syntax.CreateSchema:
		s.create(&catalog.Object{ID: s.newID(), Kind: catalog.Schema, Name: st.Name})
	case *syntax.CreateSynonym:
		synonym := s.newObject(catalog.Synonym, st.Name)
		synonym.BaseName = []string{st.Base.Database, st.Base.Schema, st.Base.Object}
		s.create(synonym)
	case *syntax.CreateSequence:
		s.createSequence(st)
	case *syntax.CreateType:
		s.createType(st)
	case *syntax.Drop:
		for _, name := range st.Names {
			s.drop(st.Kind, name, st.IfExists)
		}
	case *syntax.Permission: // The only login may do everything, whatever is granted.
	default:
		plan.Refuse(strings.TrimPrefix(fmt.Sprintf("%T", statement), "*syntax."))
	}
}

func (s *Session) newID() int32 { return int32(s.Store().NewID()) }

// newObject starts an object in a schema that must exist.
func (s *Session) newObject(kind catalog.Kind, name syntax.Name) *catalog.Object {
	if plan.IsTemporary(name) {
		plan.Refuse("the temporary object " + name.Object)
	}
	plan.Find(s, name)
	schema := plan.Must(s.Find(catalog.SchemaKey(cmp.Or(name.Schema, catalog.DefaultSchema))))
	if schema == nil {
		plan.Fail(2760, "The specified schema name \"%s\" either does not exist or you do not have permission to use it.", name.Schema)
	}
	return &catalog.Object{ID: s.newID(), Kind: kind, Schema: schema.Name, Name: name.Object}
}

func (s *Session) create(object *catalog.Object) {
	if plan.Must(s.Find(object.Key())) != nil {
		if object.Kind == catalog.AliasType || object.Kind == catalog.TableType {
			plan.Fail(219, "The type '%s' already exists, or you do not have permission to create it.", object.FullName())
		}
		failExists(object.Name)
	}
	s.replace(nil, object)
}

func failExists(name string) {
	plan.Fail(2714, "There is already an object named '%s' in the database.", name)
}

// replace changes the catalog as part of the transaction. Either object may be nil.
// Other sessions that look for the object wait until the transaction ends.
func (s *Session) replace(removed, added *catalog.Object) {
	either, database := cmp.Or(added, removed), s.database
	if plan.IsTemporary(syntax.Name{Object: either.Name}) {
		s.replaceTemporary(removed, added)
		return
	}
	plan.Check(s.tx.Lock(store.Named(database.ID, string(either.Key())), store.Exclusive, store.ForTransaction))
	var record []byte
	if added != nil {
		added.Modified = time.Now()
		added.Created = added.Modified
		if removed != nil {
			// Callers tell versions apart by modify_date, which as a datetime moves in steps of about 3 ms.
			if next := removed.Modified.Add(4 * time.Millisecond); next.After(added.Modified) {
				added.Modified = next
			}
			added.Created = removed.Created
		}
		record = plan.Must(json.Marshal(savedObject{database.ID, added}))
	}
	database.Replace(removed, added)
	s.tx.OnRollback(func() { database.Replace(added, removed) })
	s.tx.Put(store.Objects, int64(either.ID), record)
	s.transaction.changedSchema = true
}

func (s *Session) replaceTemporary(removed, added *catalog.Object) {
	owner, name := s.request.frame.lasting(), strings.ToLower(cmp.Or(added, removed).Name)
	if removed != nil {
		owner = s.temporaryScope(name)
	} else if owner.temporaries[name] != nil {
		failExists(added.Name)
	} else if owner.temporaries == nil {
		owner.temporaries = map[string]*catalog.Object{}
	}
	tables := owner.temporaries
	tables[name] = added
	s.tx.OnRollback(func() { tables[name] = removed })
}

func (s *Session) dropTemporaries(owner *scope) {
	for _, table := range owner.temporaries {
		if table != nil {
			s.Store().Forget(table.Storage)
		}
	}
}

func (s *Session) createSequence(st *syntax.CreateSequence) {
	series := &catalog.Sequence{Type: value.BigIntType, Increment: *cmp.Or(st.Increment, new(int64(1))), Cycle: st.Cycle}
	if st.Type != nil {
		series.Type, _ = plan.ResolveType(s, *st.Type, 1)
	}
	least, greatest := seriesBounds(series.Type)
	series.Min, series.Max = *cmp.Or(st.Min, &least), *cmp.Or(st.Max, &greatest)
	if series.Start = *cmp.Or(st.Start, &series.Min); series.Increment < 0 {
		series.Start = *cmp.Or(st.Start, &series.Max)
	}
	if series.Increment == 0 || series.Start < series.Min || series.Start > series.Max {
		plan.Fail(11703, "The sequence object '%s' needs an increment other than zero, and a start value between its minimum and maximum.", st.Name)
	}
	sequence := s.newObject(catalog.SequenceObject, st.Name)
	sequence.Sequence, sequence.Storage = series, s.tx.CreateTable(store.Permanent, &catalog.Table{}).ID
	s.create(sequence)
}

func seriesBounds(typ value.Type) (least, greatest int64) {
	if typ.Kind.IsDecimal() && typ.Scale == 0 {
		return value.BigInt.Bounds()
	} else if !typ.Kind.IsInteger() || typ.Kind == value.Bit {
		plan.Fail(2749, "An identity column or sequence must be of data type int, bigint, smallint, tinyint, or decimal or numeric with a scale of 0.")
	}
	return typ.Kind.Bounds()
}

func (s *Session) createType(st *syntax.CreateType) {
	declared := s.newObject(catalog.AliasType, st.Name)
	if st.Table != nil {
		declared.Kind, declared.Table = catalog.TableType, &catalog.Table{}
		s.extendTable(declared, *st.Table)
	} else {
		declared.Base.Type, _ = plan.ResolveType(s, st.Base, 1)
		declared.Base.Nullable = !st.NotNull
	}
	s.create(declared)
}

var droppedKinds = map[string][]catalog.Kind{
	"TABLE": {catalog.UserTable}, "VIEW": {catalog.View}, "PROCEDURE": {catalog.Procedure}, "TRIGGER": {catalog.Trigger},
	"FUNCTION": {catalog.ScalarFunction, catalog.InlineFunction}, "SEQUENCE": {catalog.SequenceObject},
	"TYPE": {catalog.AliasType, catalog.TableType}, "SCHEMA": {catalog.Schema}, "SYNONYM": {catalog.Synonym},
}

func (s *Session) drop(kind string, name syntax.Name, ifExists bool) {
	var object *catalog.Object
	switch kind {
	case "DATABASE":
		s.dropDatabase(name.Object, ifExists)
		return
	case "SCHEMA":
		object = plan.Must(s.Find(catalog.SchemaKey(name.Object)))
	case "TYPE":
		object = plan.Must(s.Find(catalog.TypeKey(name.Schema, name.Object)))
	default:
		object = plan.Find(s, name)
	}
	switch {
	case object == nil && !ifExists:
		failCannotDrop(kind, name.String())
	case object == nil:
	case !slices.Contains(droppedKinds[kind], object.Kind):
		plan.Fail(3705, "Cannot use DROP %s with '%s' because it is another kind of object.", kind, name)
	default:
		s.checkUnused(object)
		for _, trigger := range s.database.Triggers(object) {
			s.replace(trigger, nil)
		}
		if object.Kind == catalog.Trigger {
			s.touch(s.database.ByID(object.Parent))
		}
		s.replace(object, nil)
		s.dropStorage(object)
	}
}

func failCannotDrop(kind, name string) {
	plan.Raise(withSeverity(11, value.Errorf(3701, "Cannot drop the %s '%s', because it does not exist or you do not have permission.", strings.ToLower(kind), name)))
}

func (s *Session) dropStorage(object *catalog.Object) {
	if object.Storage != 0 {
		plan.Check(s.tx.DropTable(s.Store().Table(object.Storage)))
	}
}

func (s *Session) checkUnused(object *catalog.Object) {
	if object.Kind == catalog.Schema && object.Created.IsZero() {
		plan.Fail(15150, "Cannot drop the schema '%s'.", object.Name)
	}
	if s.isReferenced(object) {
		plan.Fail(3726, "Could not drop object '%s' because it is referenced by a FOREIGN KEY constraint.", object.FullName())
	}
	for _, other := range s.database.Objects() {
		if object.Kind == catalog.Schema && other.Schema == object.Name {
			plan.Fail(3729, "Cannot drop schema '%s' because it is being referenced by object '%s'.", object.Name, other.Name)
		}
		if slices.ContainsFunc(other.Parameters, func(p catalog.Parameter) bool { return p.UserType == object.ID }) ||
			other.Table != nil && slices.ContainsFunc(other.Table.Columns, func(c catalog.Column) bool { return c.UserType == object.ID }) {
			plan.Fail(3732, "Cannot drop type '%s' because it is being referenced by object '%s'. There may be other objects that reference this type.", object.FullName(), other.Name)
		}
	}
}

// isReferenced reports whether another table has a foreign key to this one.
func (s *Session) isReferenced(table *catalog.Object) bool {
	return slices.ContainsFunc(s.database.References(table), func(r catalog.Reference) bool { return r.Child != table })
}
