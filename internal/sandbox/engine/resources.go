package engine

import (
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	"github.com/tablebroker/tablebroker/internal/sandbox/catalog"
	"github.com/tablebroker/tablebroker/internal/sandbox/metadata"
	"github.com/tablebroker/tablebroker/internal/sandbox/plan"
	"github.com/tablebroker/tablebroker/internal/sandbox/store"
	"github.com/tablebroker/tablebroker/internal/sandbox/value"
)

// resourceViews list what all sessions hold, by the name as it is written: database, schema and view.
var resourceViews = map[string]metadata.View{
	"tempdb.sys.objects": {
		Columns: []catalog.Column{{Name: "name", Type: value.SysnameType}, {Name: "object_id", Type: value.IntType}},
		Rows:    collectFromSessions((*Session).listTemporaryTables),
	},
	// It has only the application locks that are granted.
	".sys.dm_tran_locks": {
		Columns: []catalog.Column{
			{Name: "resource_type", Type: value.SysnameType}, {Name: "resource_database_id", Type: value.IntType},
			{Name: "resource_description", Type: value.SysnameType}, {Name: "request_status", Type: value.SysnameType},
			{Name: "request_session_id", Type: value.IntType},
		},
		Rows: collectFromSessions((*Session).listApplicationLocks),
	},
}

func collectFromSessions(listRows func(*Session) []plan.Row) func(metadata.Session) []plan.Row {
	return func(reader metadata.Session) (rows []plan.Row) {
		sessions := reader.(*Session).server.sessions
		for _, id := range slices.Sorted(maps.Keys(sessions)) {
			rows = append(rows, listRows(sessions[id])...)
		}
		return rows
	}
}

// listTemporaryTables pads each name to 128 characters, as SQL Server does.
func (s *Session) listTemporaryTables() (rows []plan.Row) {
	tables := slices.Collect(maps.Values(s.global.temporaries))
	if s.request != nil {
		for f := s.request.frame; f != nil; f = f.caller {
			tables = slices.AppendSeq(tables, maps.Values(f.temporaries))
		}
	}
	for _, table := range tables {
		if table != nil {
			padding := strings.Repeat("_", max(0, 116-len([]rune(table.Name))))
			rows = append(rows, plan.Row{name(fmt.Sprintf("%s%s%012X", table.Name, padding, table.ID)), value.NewInt(int(table.ID))})
		}
	}
	return rows
}

// listApplicationLocks describes each lock as principal:[the first 32 characters of its name]:(hash).
func (s *Session) listApplicationLocks() (rows []plan.Row) {
	for _, locks := range []map[store.Resource][]store.Mode{s.sessionLocks, s.transaction.locks} {
		for resource := range locks {
			databaseID, key := resource.GetName()
			lockName := key[strings.LastIndexByte(key, 0)+1:]
			description := fmt.Sprintf("0:[%.32s]:(%08x)", lockName, crc32.ChecksumIEEE([]byte(lockName)))
			rows = append(rows, plan.Row{name("APPLICATION"), value.NewInt(int(databaseID)), name(description), name("GRANT"), value.NewInt(s.id)})
		}
	}
	return rows
}
