package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/tablebroker/tablebroker/internal/sandbox/catalog"
	"github.com/tablebroker/tablebroker/internal/sandbox/metadata"
	"github.com/tablebroker/tablebroker/internal/sandbox/plan"
	"github.com/tablebroker/tablebroker/internal/sandbox/value"
)

// version is @@VERSION. Clients look for "Tablebroker sandbox" in it.
const version = "Tablebroker sandbox: a stand-in for SQL Server, for trials and tests"

var identityType = value.DecimalType(38, 0)

func function(typ value.Type, minArgs, maxArgs int, call func(*Session, []value.Value) value.Value) metadata.Function {
	return metadata.Function{Type: typ, MinArgs: minArgs, MaxArgs: maxArgs, Call: func(s metadata.Session, args []value.Value) (value.Value, error) {
		return call(s.(*Session), args), nil
	}}
}

func property(typ value.Type, get func(*Session) value.Value) metadata.Function {
	return function(typ, 0, 0, func(s *Session, _ []value.Value) value.Value { return get(s) })
}

func number[N int | int32 | int64](typ value.Type, get func(*Session) N) metadata.Function {
	return property(typ, func(s *Session) value.Value { return value.NewBigInt(int64(get(s))) })
}

func fixed(v value.Value) metadata.Function {
	return property(v.Type, func(*Session) value.Value { return v })
}

func name(text string) value.Value { return value.NewText(value.SysnameType, text) }

func errorPart(typ value.Type, get func(*value.Error) value.Value) metadata.Function {
	return property(typ, func(s *Session) value.Value {
		if caught := s.caught(); caught != nil {
			return get(caught)
		}
		return value.Value{}
	})
}

var sessionFunctions = map[string]metadata.Function{
	"@@ROWCOUNT":             number(value.IntType, func(s *Session) int64 { return s.rowCount }),
	"ROWCOUNT_BIG":           number(value.BigIntType, func(s *Session) int64 { return s.rowCount }),
	"@@ERROR":                number(value.IntType, func(s *Session) int { return s.lastError }),
	"@@TRANCOUNT":            number(value.IntType, func(s *Session) int { return s.transaction.count }),
	"CURRENT_TRANSACTION_ID": number(value.BigIntType, func(s *Session) int64 { return s.transaction.id }),
	"XACT_STATE":             number(value.SmallIntType, (*Session).transactionState),
	"@@SPID":                 number(value.SmallIntType, (*Session).ID),
	"@@FETCH_STATUS":         number(value.IntType, func(s *Session) int { return s.fetchStatus }),
	"@@NESTLEVEL":            number(value.IntType, func(s *Session) int { return s.request.frame.depth }),
	"@@LOCK_TIMEOUT":         number(value.IntType, func(s *Session) int64 { return s.settings.lockTimeout }),
	"@@OPTIONS":              number(value.IntType, func(s *Session) int { return s.settings.bits() }),
	"@@PROCID":               number(value.IntType, (*Session).moduleID),
	"TRIGGER_NESTLEVEL":      number(value.IntType, (*Session).triggerDepth),
	"@@IDENTITY":             property(identityType, func(s *Session) value.Value { return s.lastIdentity }),
	"SCOPE_IDENTITY":         property(identityType, func(s *Session) value.Value { return s.request.frame.lasting().identity }),
	"CONTEXT_INFO":           property(value.VarBinaryType(128), func(s *Session) value.Value { return s.contextInfo }),
	"APP_NAME":               property(value.SysnameType, func(s *Session) value.Value { return value.NewString(s.client.Application) }),
	"HOST_NAME":              property(value.SysnameType, func(s *Session) value.Value { return value.NewString(s.client.Host) }),

	"ERROR_NUMBER":   errorPart(value.IntType, func(e *value.Error) value.Value { return value.NewInt(e.Number) }),
	"ERROR_SEVERITY": errorPart(value.IntType, func(e *value.Error) value.Value { return value.NewInt(e.Severity) }),
	"ERROR_STATE":    errorPart(value.IntType, func(e *value.Error) value.Value { return value.NewInt(e.State) }),
	"ERROR_LINE":     errorPart(value.IntType, func(e *value.Error) value.Value { return value.NewInt(e.Line) }),
	"ERROR_MESSAGE":  errorPart(value.NVarCharType(4000), func(e *value.Error) value.Value { return value.NewString(e.Message) }),
	"ERROR_PROCEDURE": errorPart(value.SysnameType, func(e *value.Error) value.Value {
		if e.Procedure == "" {
			return value.Value{}
		}
		return value.NewString(e.Procedure)
	}),

	"SESSION_CONTEXT":      function(value.NVarCharType(4000), 1, 1, func(s *Session, args []value.Value) value.Value { return s.context[args[0].Text()].value }),
	"SQL_VARIANT_PROPERTY": function(value.SysnameType, 2, 2, variantProperty),
	"APPLOCK_MODE":         function(value.NVarCharType(32), 3, 3, (*Session).appLockMode),
	"APPLOCK_TEST":         function(value.SmallIntType, 4, 4, (*Session).appLockTest),
	"CURSOR_STATUS":        function(value.SmallIntType, 2, 2, (*Session).cursorStatus),

	"@@VERSION":       fixed(value.NewString(version)),
	"@@SERVERNAME":    fixed(name("sandbox")),
	"@@LANGUAGE":      fixed(name("us_english")),
	"@@DATEFIRST":     fixed(value.NewInteger(value.TinyIntType, 7)),
	"@@MAX_PRECISION": fixed(value.NewInteger(value.TinyIntType, 38)),
	"SUSER_SNAME":     fixed(name(Login)),
	"SUSER_NAME":      fixed(name(Login)),
	"SYSTEM_USER":     fixed(name(Login)),
	"ORIGINAL_LOGIN":  fixed(name(Login)),
	"USER":            fixed(name(catalog.DefaultSchema)),
	"CURRENT_USER":    fixed(name(catalog.DefaultSchema)),
	"SESSION_USER":    fixed(name(catalog.DefaultSchema)),
}

func variantProperty(_ *Session, args []value.Value) value.Value {
	if !strings.EqualFold(args[1].Text(), "BaseType") {
		plan.Refuse("the property " + args[1].String() + " of SQL_VARIANT_PROPERTY")
	}
	if args[0].IsNull() {
		return value.Value{}
	}
	return name(args[0].Type.Kind.String())
}

func (s *Session) transactionState() int {
	if s.transaction.doomed {
		return -1
	}
	return min(s.transaction.count, 1)
}

func (s *Session) moduleID() int32 {
	if module := s.request.frame.program.module; module != nil {
		return module.ID
	}
	return 0
}

func (s *Session) triggerDepth() (depth int) {
	for f := s.request.frame; f != nil; f = f.caller {
		if f.Trigger != nil {
			depth++
		}
	}
	return depth
}

var sessionViews = map[string]metadata.View{
	"sys.dm_exec_sessions": sessionView(
		"session_id database_id open_transaction_count transaction_isolation_level is_user_process", "login_name host_name program_name status",
		func(s *Session) ([]int, []string) {
			status := "running"
			if s.request == nil {
				status = "sleeping"
			}
			return []int{s.id, int(s.database.ID), s.transaction.count, int(s.settings.Isolation), 1}, []string{Login, s.client.Host, s.client.Application, status}
		}),
	"sys.dm_exec_requests": sessionView("session_id database_id open_transaction_count blocking_session_id", "wait_type",
		func(s *Session) ([]int, []string) {
			if s.request == nil {
				return nil, nil
			}
			blocker, waitType := 0, ""
			if blockers := s.tx.Blockers(); blockers != nil {
				blocker, waitType = blockers[0].Session, "LCK_M_X"
			}
			return []int{s.id, int(s.database.ID), s.transaction.count, blocker}, []string{waitType}
		}),
}

// sessionView has int columns and then sysname columns, which are NULL if empty, and a row for each session that describe does not leave out.
func sessionView(numberColumns, nameColumns string, describe func(*Session) ([]int, []string)) (view metadata.View) {
	for column := range strings.FieldsSeq(numberColumns) {
		view.Columns = append(view.Columns, catalog.Column{Name: column, Type: value.IntType})
	}
	for column := range strings.FieldsSeq(nameColumns) {
		view.Columns = append(view.Columns, catalog.Column{Name: column, Type: value.SysnameType})
	}
	view.Rows = func(reader metadata.Session) (rows []plan.Row) {
		sessions := reader.(*Session).server.sessions
		for _, id := range slices.Sorted(maps.Keys(sessions)) {
			var row plan.Row
			numbers, names := describe(sessions[id])
			for _, n := range numbers {
				row = append(row, value.NewInt(n))
			}
			for _, text := range names {
				if text == "" {
					row = append(row, value.Value{Type: value.SysnameType})
				} else {
					row = append(row, name(text))
				}
			}
			if row != nil {
				rows = append(rows, row)
			}
		}
		return rows
	}
	return view
}
