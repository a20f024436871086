package engine

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tablebroker/tablebroker/internal/sandbox/catalog"
	"github.com/tablebroker/tablebroker/internal/sandbox/plan"
	"github.com/tablebroker/tablebroker/internal/sandbox/syntax"
	"github.com/tablebroker/tablebroker/internal/sandbox/value"
)

// renameColumn is sp_rename. Rows are stored by position, so only the catalog changes.
func (s *Session) renameColumn(args []value.Value) int {
	if !strings.EqualFold(args[2].Text(), "COLUMN") {
		plan.Refuse("sp_rename of anything but a COLUMN")
	}
	tableText, oldName, _ := strings.CutLast(args[0].Text(), ".")
	oldName, newName := strings.Trim(oldName, "[]"), args[1].Text()
	tableName, err := syntax.ParseName(tableText)
	if err != nil || plan.Find(s, tableName) == nil || s.tableToAlter(tableName).Table.Column(oldName) == nil {
		plan.Fail(15248, "Either the parameter @objname is ambiguous or the claimed @objtype (COLUMN) is wrong.")
	}
	old := s.tableToAlter(tableName)
	if old.Table.Column(newName) != nil && !strings.EqualFold(oldName, newName) {
		plan.Fail(15335, "Error: The new name '%s' is already in use as a COLUMN name and would cause a duplicate that is not permitted.", newName)
	}
	if isColumnInExpression(old.Table, oldName) {
		plan.Fail(15336, "Object '%s' cannot be renamed because the object participates in enforced dependencies.", args[0])
	}
	if len(old.Table.ForeignKeys) > 0 || len(s.database.References(old)) > 0 {
		plan.Refuse("sp_rename in a table that takes part in a foreign key")
	}

	table := new(*old)
	table.Table = old.Table.Clone()
	table.Table.Column(oldName).Name = newName
	rename := func(name *string) {
		if strings.EqualFold(*name, oldName) {
			*name = newName
		}
	}
	for i := range table.Table.Indexes {
		index := &table.Table.Indexes[i]
		index.Keys, index.Include = slices.Clone(index.Keys), slices.Clone(index.Include)
		for k := range index.Keys {
			rename(&index.Keys[k].Column)
		}
		for k := range index.Include {
			rename(&index.Include[k])
		}
	}
	s.replace(old, table)
	return 0
}

// isColumnInExpression reports whether a check, a computed column or an index filter names the column.
func isColumnInExpression(table *catalog.Table, column string) bool {
	isNamedIn := regexp.MustCompile(`(?i)\b` + regexp.QuoteMeta(column) + `\b`).MatchString
	return slices.ContainsFunc(table.Checks, func(c catalog.Check) bool { return isNamedIn(c.Condition) }) ||
		slices.ContainsFunc(table.Columns, func(c catalog.Column) bool { return isNamedIn(c.Computed) }) ||
		slices.ContainsFunc(table.Indexes, func(i catalog.Index) bool { return isNamedIn(i.Filter) })
}
