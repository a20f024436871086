package engine

import (
	"errors"
	"slices"
	"strings"

	"github.com/tablebroker/tablebroker/internal/sandbox/catalog"
	"github.com/tablebroker/tablebroker/internal/sandbox/plan"
	"github.com/tablebroker/tablebroker/internal/sandbox/store"
	"github.com/tablebroker/tablebroker/internal/sandbox/syntax"
	"github.com/tablebroker/tablebroker/internal/sandbox/value"
)

// anyType is the type of a system procedure's parameter that takes its argument as it is.
const anyType = "any type"

// Return codes of sp_getapplock.
const (
	lockGranted = iota
	lockGrantedAfterWait
	lockTimedOut = -1
	lockDeadlock = -3
	lockBadCall  = -999
)

const lockOwnerParameter = "@LockOwner varchar(32) = 'Transaction'"

var systemProcedures = map[string]struct {
	parameters string
	body       func(s *Session, args []value.Value) (status int)
}{
	"sp_getapplock": {
		"@Resource nvarchar(255) = NULL, @LockMode varchar(32), " + lockOwnerParameter + ", @LockTimeout int = NULL, @DbPrincipal sysname = 'public'",
		(*Session).getAppLock,
	},
	"sp_releaseapplock":      {"@Resource nvarchar(255) = NULL, " + lockOwnerParameter + ", @DbPrincipal sysname = 'public'", (*Session).releaseAppLock},
	"sp_set_session_context": {"@key sysname, @value [" + anyType + "], @read_only bit = 0", (*Session).setContext},
	"sp_rename":              {"@objname nvarchar(1035), @newname sysname, @objtype varchar(13) = NULL", (*Session).renameColumn},
}

func (s *Session) systemProgram(name string) *program {
	procedure, found := systemProcedures[name]
	if !found {
		return nil
	}
	return s.cachedProgram(programKey{parameters: name}, func() *program {
		p := s.newProgram(&catalog.Object{Schema: "sys", Name: name}, plan.Must(syntax.ParseParameters(procedure.parameters)), nil)
		p.native = func(f *frame) flow {
			if err := plan.Catch(func() { f.result = value.NewInt(procedure.body(f.session, f.Values)) }); err != nil {
				f.result = value.NewInt(lockBadCall)
				return f.session.fail(err, endsStatement)
			}
			return onward
		}
		return p
	})
}

type contextEntry struct {
	value    value.Value
	readOnly bool
}

func (s *Session) setContext(args []value.Value) int {
	key, v := args[0], args[1]
	if key.IsNull() || v.Type.Length == value.Max {
		plan.Fail(15600, "An invalid parameter or option was specified for procedure 'sp_set_session_context'.")
	}
	if s.context[key.Text()].readOnly {
		plan.Fail(15664, "Cannot set key '%s' in the session context. The key has been set as read_only for this session.", key)
	}
	s.context[key.Text()] = contextEntry{v, args[2].Int() == 1}
	return 0
}

var lockModeNames = map[store.Mode]string{
	store.IntentShared: "IntentShared", store.Shared: "Shared", store.Update: "Update",
	store.IntentExclusive: "IntentExclusive", store.Exclusive: "Exclusive",
}

func lockMode(name value.Value) (store.Mode, bool) {
	for mode, known := range lockModeNames {
		if strings.EqualFold(known, name.Text()) {
			return mode, true
		}
	}
	return 0, false
}

// appLock is an application lock as one owner has it.
type appLock struct {
	resource store.Resource
	lifetime store.Lifetime
	held     map[store.Resource][]store.Mode // The mode of each call that is not yet released.
}

// appLock reports false if the owner is not one that can hold a lock now.
func (s *Session) appLock(principal, name, owner value.Value) (appLock, bool) {
	resource := store.Named(s.database.ID, "application\x00"+strings.ToLower(principal.Text())+"\x00"+name.Text())
	if strings.EqualFold(owner.Text(), "Session") {
		return appLock{resource, store.ForSession, s.sessionLocks}, !name.IsNull()
	}
	if s.transaction.locks == nil {
		s.transaction.locks = map[store.Resource][]store.Mode{}
	}
	return appLock{resource, store.ForTransaction, s.transaction.locks},
		!name.IsNull() && s.transaction.count > 0 && (owner.IsNull() || strings.EqualFold(owner.Text(), "Transaction"))
}

func (s *Session) getAppLock(args []value.Value) int {
	lock, valid := s.appLock(args[4], args[0], args[2])
	mode, known := lockMode(args[1])
	if !valid || !known {
		s.inform(&value.Error{State: 1, Message: "sp_getapplock needs a resource, a lock mode, and either an open transaction or @LockOwner = 'Session'."})
		return lockBadCall
	}
	timeout := s.settings.lockTimeout
	if !args[3].IsNull() {
		timeout = args[3].Int()
	}
	defer s.tx.ReleaseAll(store.ForRetry)
	for status := lockGranted; ; status = lockGrantedAfterWait {
		blocked, is := errors.AsType[*store.BlockedError](s.tx.Lock(lock.resource, mode, lock.lifetime))
		if !is {
			lock.held[lock.resource] = append(lock.held[lock.resource], mode)
			return status
		}
		err := s.waitForLock(blocked, timeout)
		if refusal, is := errors.AsType[*value.Error](err); is && refusal.Number == deadlock {
			return lockDeadlock
		} else if is {
			return lockTimedOut
		}
		plan.Check(err)
	}
}

func (s *Session) releaseAppLock(args []value.Value) int {
	lock, _ := s.appLock(args[2], args[0], args[1])
	modes := lock.held[lock.resource]
	if len(modes) == 0 {
		plan.Fail(1223, "Cannot release the application lock (Database Principal: '%s', Resource: '%s') because it is not currently held.", args[2], args[0])
	}
	// The strongest mode is kept until the last release.
	if lock.held[lock.resource] = modes[1:]; len(modes) == 1 {
		delete(lock.held, lock.resource)
		s.tx.Release(lock.resource, lock.lifetime)
	}
	return 0
}

func (s *Session) appLockMode(args []value.Value) value.Value {
	lock, _ := s.appLock(args[0], args[1], args[2])
	if modes := lock.held[lock.resource]; len(modes) > 0 {
		return value.NewString(lockModeNames[slices.Max(modes)])
	}
	return value.NewString("NoLock")
}

func (s *Session) appLockTest(args []value.Value) value.Value {
	lock, _ := s.appLock(args[0], args[1], args[3])
	mode, known := lockMode(args[2])
	if !known {
		plan.Fail(1225, "An invalid application lock mode was passed to APPLOCK_TEST.")
	}
	return value.NewBit(s.tx.Check(lock.resource, mode) == nil)
}
