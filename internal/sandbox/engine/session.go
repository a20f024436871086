package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tablebroker/tablebroker/internal/sandbox/catalog"
	"github.com/tablebroker/tablebroker/internal/sandbox/plan"
	"github.com/tablebroker/tablebroker/internal/sandbox/store"
	"github.com/tablebroker/tablebroker/internal/sandbox/syntax"
	"github.com/tablebroker/tablebroker/internal/sandbox/value"
)

// Session is one connection's state. It serves one request at a time.
type Session struct {
	server         *Server
	id             int
	client         Client
	home, database *catalog.Database
	tx             *store.Tx
	transaction    transaction
	killed         chan struct{}
	memory
	request *request // Nil while idle.
}

// memory is what a connection reset clears.
type memory struct {
	settings settings
	// global has what outlives a batch: its temporary tables and identity value, and global cursors.
	global       scope
	sessionLocks map[store.Resource][]store.Mode
	context      map[string]contextEntry
	contextInfo  value.Value
	lastIdentity value.Value
	fetchStatus  int
	status
}

// status is what the last statement left for @@ROWCOUNT and @@ERROR.
type status struct {
	rowCount  int64
	lastError int
}

// request is the state of a running batch or call.
type request struct {
	cancelled <-chan struct{}
	sink      Sink
	outbox    []func()
	frame     *frame
	capture   *result // Takes result sets in the client's place.
	count     int64   // The running statement's @@ROWCOUNT.
	functions int     // How many functions are running. They hold the server until they end.
	tries     int     // How many TRY blocks are running.
	compiling bool
	thrown    thrown
	label     string // Where a GOTO is going.
}

var errInterrupted = errors.New("the request was cancelled")

// ID is @@SPID.
func (s *Session) ID() int { return s.id }

// DatabaseName names the current database.
func (s *Session) DatabaseName() string { return s.database.Name }

// Killed is closed when the server has ended the session.
func (s *Session) Killed() <-chan struct{} { return s.killed }

// Batch runs T-SQL text.
func (s *Session) Batch(ctx context.Context, text string, sink Sink) {
	s.serve(ctx.Done(), sink, func() {
		var p *program
		if err := s.perform(func() { p = s.batchProgram("", text) }); err != nil {
			s.fail(err, endsScope)
			return
		}
		s.request.frame = s.newFrame(p, nil)
		s.request.frame.outer = true
		s.runBody(s.request.frame)
	})
}

// Call runs a procedure.
func (s *Session) Call(ctx context.Context, name string, args []Argument, sink Sink) (result CallResult) {
	s.serve(ctx.Done(), sink, func() {
		var outputs []Output
		passed := make([]argument, len(args))
		for i, arg := range args {
			passed[i] = argument{name: arg.Name, Value: arg.Value, Default: arg.Default, rows: arg.Table}
			if arg.Output {
				passed[i].receive = func(v value.Value) { outputs = append(outputs, Output{i, arg.Name, v}) }
			}
		}
		var callee *frame
		if err := s.perform(func() { callee = s.prepareCall(procedureName(name), passed) }); err != nil {
			s.fail(err, endsStatement)
			return
		}
		s.call(callee, func(status int32) {
			slices.SortFunc(outputs, func(a, b Output) int { return a.Position - b.Position })
			result = CallResult{Returned: true, Status: status, Outputs: outputs}
		})
	})
	return result
}

func procedureName(text string) syntax.Name {
	name, err := syntax.ParseName(text)
	if err != nil {
		failNoProcedure(text)
	}
	return name
}

// Reset makes a pooled connection like a new one. As on SQL Server, the isolation level stays.
func (s *Session) Reset(keepTransaction bool, sink Sink) {
	s.serve(nil, sink, func() {
		if !keepTransaction {
			s.rollback()
		}
		s.forget(s.settings.Isolation)
		if !slices.Contains(s.Databases(), s.home) {
			s.kill()
		}
		s.use(s.home)
	})
}

// Close rolls back and ends the session.
func (s *Session) Close() {
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	s.kill()
}

// kill ends the session now if it is idle, and otherwise when its request next gives way.
func (s *Session) kill() {
	if !isClosed(s.killed) {
		close(s.killed)
	}
	if s.request == nil && s.server.sessions[s.id] == s {
		s.tx.StopWaiting()
		s.tx.Rollback()
		s.tx.ReleaseAll(store.ForRetry)
		s.forget(plan.ReadCommitted)
		delete(s.server.sessions, s.id)
	}
}

func (s *Session) forget(isolation plan.Isolation) {
	s.dropTemporaries(&s.global)
	s.tx.ReleaseAll(store.ForSession)
	s.memory = memory{
		settings:     settings{Settings: plan.Settings{Isolation: isolation}, lockTimeout: -1},
		sessionLocks: map[store.Resource][]store.Mode{}, context: map[string]contextEntry{}, fetchStatus: -1,
	}
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// serve runs a request with the server to itself, but for the times when it gives way.
func (s *Session) serve(cancelled <-chan struct{}, sink Sink, work func()) {
	r := &request{cancelled: cancelled, sink: sink}
	defer r.deliver()
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	s.request = r
	defer func() {
		if fault := recover(); fault != nil {
			s.sendError(withSeverity(20, value.Errorf(3624, "A fault in the sandbox has ended the session: %v", fault)))
			s.kill()
		} else if isClosed(s.killed) {
			s.sendError(withSeverity(21, value.Errorf(596, "Cannot continue the execution because the session is in the kill state.")))
		}
		if s.request = nil; isClosed(s.killed) {
			s.kill()
		}
	}()
	if isClosed(s.killed) {
		return
	}
	work()
	if r.frame = nil; s.transaction.doomed {
		if s.Interrupted() == nil {
			s.sendError(value.Errorf(3998, "Uncommittable transaction is detected at the end of the batch. The transaction is rolled back."))
		}
		s.rollback()
	} else if s.transaction.count == 0 {
		s.rollback()
	}
}

// send queues output, which is written only while the server is free for others.
func (s *Session) send(write func(Sink)) {
	sink := s.request.sink
	s.request.outbox = append(s.request.outbox, func() { write(sink) })
}

func (r *request) deliver() {
	for _, write := range r.outbox {
		write()
	}
	r.outbox = nil
}

// Interrupted is not nil once the request is cancelled or the session killed.
func (s *Session) Interrupted() error {
	if isClosed(s.request.cancelled) || isClosed(s.killed) {
		return errInterrupted
	}
	return nil
}

// giveWay lets other sessions run, at least while meanwhile does.
func (s *Session) giveWay(meanwhile func()) {
	r := s.request
	s.server.mu.Unlock()
	defer s.server.mu.Lock()
	r.deliver()
	meanwhile()
}

// sleep gives way until the signal, an interruption or the limit. A negative limit is none.
func (s *Session) sleep(signal <-chan struct{}, limit time.Duration) error {
	var expired <-chan time.Time
	if limit >= 0 {
		expired = time.After(limit)
	}
	cancelled := s.request.cancelled
	s.giveWay(func() {
		select {
		case <-signal:
		case <-expired:
		case <-cancelled:
		case <-s.killed:
		}
	})
	return s.Interrupted()
}

// waitForLock returns nil once the lock is the session's for a retry.
func (s *Session) waitForLock(blocked *store.BlockedError, milliseconds int64) error {
	if milliseconds != 0 {
		s.tx.DeadlockPriority = s.settings.deadlockPriority
		wait := s.tx.Wait(blocked)
		err := s.sleep(wait.Over, time.Duration(milliseconds)*time.Millisecond)
		timedOut := s.tx.StopWaiting()
		if err == nil && wait.Victim {
			err = withSeverity(13, value.Errorf(deadlock, "Transaction (Process ID %d) was deadlocked on lock resources with another process and has been chosen as the deadlock victim. Rerun the transaction.", s.id))
		}
		if err != nil || !timedOut {
			return err
		}
	}
	return value.Errorf(lockTimeout, "Lock request time out period exceeded.")
}

// perform does work atomically. If a lock blocks it, it is undone, and done again after the wait.
func (s *Session) perform(work func()) error {
	if s.request.functions > 0 {
		return s.attempt(work)
	}
	defer s.tx.ReleaseAll(store.ForRetry)
	for {
		err := s.attempt(work)
		blocked, is := errors.AsType[*store.BlockedError](err)
		if !is {
			return err
		}
		if err := s.waitForLock(blocked, s.settings.lockTimeout); err != nil {
			return err
		}
	}
}

func (s *Session) attempt(work func()) error {
	mark := s.tx.Mark()
	s.request.compiling = false
	err := plan.Catch(work)
	if err == nil && s.transaction.doomed && s.tx.ChangedSince(mark) {
		err = doomedError()
	}
	if err != nil {
		s.tx.Undo(mark)
		return err
	}
	s.tx.SettleVariables(mark)
	return nil
}
