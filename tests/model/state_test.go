package model_test

import (
	"context"
	_ "embed"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tablebroker/tablebroker/internal/sqlerror"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

//go:embed testdata/schema.sql
var schema string

const (
	connectionCount = 3
	receivedQueue   = "Received"
	// Resources that stand for many.
	allDialogs = "all dialogs"
	allQueues  = "all queues"
)

// message is what the model knows of one send. Its body starts with its name.
type message struct {
	name, body string
	// stream is shared by messages that must be handled in order. It is empty for an unordered message.
	stream string
	// resource is its key or dialog.
	resource              string
	sendStep, commitStep  int
	sendIndex             int
	isUnordered           bool // Later messages were free to pass it, before its retry or since its service was dropped.
	isDiscarded           bool
	discardingTransaction *transaction
}

// precedes reports whether m must be handled before other.
func (m *message) precedes(other *message) bool {
	return m.stream != "" && m.stream == other.stream && !m.isUnordered && !other.isUnordered &&
		(m.commitStep < other.sendStep || (m.commitStep == other.commitStep && m.sendIndex < other.sendIndex))
}

// transaction is a connection's open transaction.
type transaction struct {
	session *testdb.Session
	sent    []*message
	// resources are the keys, dialogs and queues that may wait for it.
	resources []string
	onCommit  []func()
}

func (tx *transaction) lock(resources ...string) { tx.resources = append(tx.resources, resources...) }

// dialog has the handles of its initiator and its target.
type dialog struct{ handles [2]string }

type model struct {
	d       *testdb.DB
	random  *rand.Rand
	timeout time.Duration
	// expectedViolation is that of a deliberate defect. It is reported without the full wait.
	expectedViolation error

	sessions     [connectionCount]*testdb.Session
	transactions [connectionCount]*transaction
	step         int
	sendCount    int
	refusalCount int
	trace        []string

	messages        []*message
	dialogs         []dialog
	hasMovedService bool
	isPaused        map[string]bool
	snapshot        snapshot
}

func newModel(t *testing.T, seed uint64, timeout time.Duration) *model {
	t.Helper()
	m := &model{d: testdb.New(t), random: rand.New(rand.NewPCG(seed, 0)), timeout: timeout, isPaused: map[string]bool{}}
	m.d.Run(schema)
	m.d.DB = m.d.Unsafe() // A query may return columns that the model does not read.
	for i := range m.sessions {
		m.sessions[i] = m.d.Session()
		// One goroutine drives all the connections, so a call that waits for another's transaction must give up.
		m.sessions[i].Run(`SET XACT_ABORT ON; SET LOCK_TIMEOUT 200;`)
	}
	return m
}

// run takes random steps, then ends all transactions and requires that what is left can be handled.
func (m *model) run(stepCount int) error {
	for range stepCount {
		if err := m.takeStep(); err != nil {
			return err
		}
		if err := m.waitForInvariants(); err != nil {
			return err
		}
	}
	return m.drain()
}

func (m *model) takeStep() error {
	m.step++
	index := m.random.IntN(connectionCount)
	if m.transactions[index] != nil && m.random.IntN(3) == 0 {
		m.endTransaction(index, m.random.IntN(3) > 0)
		return nil
	}
	commitsAtOnce := m.transactions[index] == nil && m.random.IntN(5) >= 2
	return m.call(index, commitsAtOnce, m.pickOperation())
}

// call runs an operation in the connection's transaction, which any error rolls back.
func (m *model) call(index int, commitsAtOnce bool, apply operation) error {
	if m.transactions[index] == nil {
		m.sessions[index].Run("BEGIN TRANSACTION;")
		m.transactions[index] = &transaction{session: m.sessions[index]}
	}
	m.log("-- step %d, connection %d", m.step, index)
	err := apply(m, m.transactions[index])
	if err != nil {
		m.log("-- %v", err)
		m.refusalCount++
	}
	if err != nil || commitsAtOnce {
		m.endTransaction(index, err == nil)
	}
	if err != nil && !isDocumented(err) {
		return fmt.Errorf("step %d gave an error that is not the broker's: %w", m.step, err)
	}
	return nil
}

// isDocumented reports whether err is one of the broker's errors, a lock timeout or a deadlock.
func isDocumented(err error) bool {
	cause, ok := sqlerror.Cause(err)
	return ok && (cause.Number/1000 == 51 || cause.Number == 1222 || cause.Number == 1205 || strings.Contains(cause.Message, "lock timeout"))
}

func (m *model) endTransaction(index int, commits bool) {
	tx := m.transactions[index]
	m.transactions[index] = nil
	m.log("-- connection %d: commit = %t", index, commits)
	for _, sent := range m.messages {
		if sent.discardingTransaction == tx {
			sent.isDiscarded, sent.discardingTransaction = commits, nil
		}
	}
	if !commits {
		tx.session.Run("IF @@TRANCOUNT > 0 ROLLBACK;")
		return
	}
	tx.session.Run("COMMIT;")
	for _, sent := range tx.sent {
		sent.commitStep = m.step
	}
	m.messages = append(m.messages, tx.sent...)
	for _, apply := range tx.onCommit {
		apply()
	}
}

func (m *model) log(format string, args ...any) {
	m.trace = append(m.trace, fmt.Sprintf(format, args...))
}

func (m *model) exec(tx *transaction, format string, args ...any) error {
	m.log(format, args...)
	return tx.session.Try(fmt.Sprintf(format, args...))
}

// query returns the rows of a statement.
func query[T any](m *model, tx *transaction, format string, args ...any) (rows []T, err error) {
	m.log(format, args...)
	ctx, cancel := context.WithTimeout(context.Background(), testdb.WaitTimeout)
	defer cancel()
	err = tx.session.SelectContext(ctx, &rows, fmt.Sprintf(format, args...))
	return rows, err
}

// isLocked reports whether an open transaction may delay any of the resources.
func (m *model) isLocked(resources ...string) bool {
	return slices.ContainsFunc(m.transactions[:], func(tx *transaction) bool {
		return tx != nil && slices.ContainsFunc(resources, func(resource string) bool { return slices.Contains(tx.resources, resource) })
	})
}

func (m *model) drain() error {
	for index, tx := range m.transactions {
		if m.step++; tx != nil {
			m.endTransaction(index, true)
		}
	}
	for _, queue := range queues {
		m.d.Run(`EXEC broker.ResumeQueue @p1;`, queue)
	}
	clear(m.isPaused)
	for deadline := time.Now().Add(m.timeout); ; time.Sleep(pollInterval) {
		if err := m.waitForInvariants(); err != nil {
			return err
		}
		ready := m.findReady(true)
		if ready == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%w: no receive takes %+v", errProgress, *ready)
		}
		m.step++
		if err := m.call(0, true, receive); err != nil {
			return err
		}
	}
}
