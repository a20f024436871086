// Package activation runs the activator: it watches the queues of one
// database, and starts readers that pass their messages to stored procedures,
// Go handlers and relays.
//
// Any number of activators may serve one database. Each queue's
// MAX_QUEUE_READERS holds across them all.
package activation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/tablebroker/tablebroker/internal/db"
	"github.com/tablebroker/tablebroker/internal/session"
)

// The values that a zero [Config] gets.
const (
	MaxReadersDefault = 64
	LeaseDefault      = 15 * time.Second
)

// Config says what an activator serves, and how. The zero value serves every
// queue that has a stored procedure.
type Config struct {
	// Queues, if not empty, limits the activator to these queues and those that it has a Go handler for.
	Queues []string
	// Name is shown in broker.Activators. It defaults to the host's name and the process id.
	Name string
	// MaxReaders caps this activator's readers over all queues. Each holds one connection.
	MaxReaders int
	// Lease is how long the activator may be silent before others take over its readers' slots,
	// and how long one of its connections may withhold a reply that the server has sent.
	Lease time.Duration
	// IdleCheck, if set, makes an idle activator close every connection and look
	// again after this long, so that a serverless database can pause.
	IdleCheck time.Duration
	// Logger gets no message bodies, and no text of handlers' errors. The zero value logs nothing.
	Logger zerolog.Logger
	// OnBatch, if set, hears of each batch, on its reader's goroutine.
	OnBatch func(Report)
}

// Report describes one batch.
type Report struct {
	Queue    string
	Handled  int // Messages whose handling was committed.
	Retried  int // Messages that failed and will be tried again.
	Errored  int // Messages that failed for the last time.
	Duration time.Duration
}

// Activator serves one database. Register handlers, then call [Activator.Run] once.
type Activator struct {
	config        Config
	id            int64
	log           zerolog.Logger
	sessions      *session.Pool
	handlers      map[string]goHandler // By the queue's name in lower case.
	relays        map[string]worker    // By destination, likewise.
	periodicTasks []PeriodicTask

	abort    context.Context
	stopNow  context.CancelFunc
	started  atomic.Bool
	ready    atomic.Bool
	draining atomic.Bool

	heartbeats heartbeatTracker
	// liveReaders has the id of each reader, from before it asks for a slot until it has ended.
	liveReaders sync.Map
	running     atomic.Int64
}

// New returns an activator for the database that dsn names. It does not connect.
func New(dsn string, config Config) (*Activator, error) {
	if config.MaxReaders < 0 || config.IdleCheck < 0 {
		return nil, errors.New("activation: MaxReaders and IdleCheck must not be negative")
	}
	if config.Lease != 0 && config.Lease < time.Second {
		return nil, errors.New("activation: Lease must be at least a second")
	}
	sessions, err := session.NewPool(dsn)
	if err != nil {
		return nil, err
	}
	host, _ := os.Hostname()
	config.Name = cmp.Or(config.Name, fmt.Sprintf("%s:%d", host, os.Getpid()))
	config.MaxReaders = cmp.Or(config.MaxReaders, MaxReadersDefault)
	config.Lease = cmp.Or(config.Lease, LeaseDefault)
	config.Queues = slices.Clone(config.Queues)
	a := &Activator{
		config:   config,
		id:       newID(),
		log:      config.Logger.With().Str("database", db.Describe(dsn)).Logger(),
		sessions: sessions,
		handlers: map[string]goHandler{},
		relays:   map[string]worker{},
	}
	sessions.CloseSilentSessions(config.Lease, func() { a.log.Warn().Msg("closed a connection that had gone silent") })
	a.abort, a.stopNow = context.WithCancel(context.Background())
	return a, nil
}

// newID is made by the client so that a request whose reply was lost can be repeated.
func newID() int64 { return 1 + rand.Int64N(1<<62) }

// Run serves the database until ctx ends, then lets running handlers finish and
// returns nil. It outlasts any outage. It returns an error only if the login is
// refused at the start, or the broker is not installed in the version that this
// package knows.
func (a *Activator) Run(ctx context.Context) error {
	if a.started.Swap(true) {
		return errors.New("activation: Run was called twice")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(a.abort, cancel)()
	defer a.stopNow()
	defer a.ready.Store(false)

	for first := true; ; first = false {
		err := a.awaitSchema(ctx, first)
		if err == nil && first {
			a.log.Info().Str("name", a.config.Name).Msg("activator started")
		}
		if err == nil {
			err = a.serve(ctx)
		}
		a.sessions.Clear()
		if ctx.Err() != nil || (err == nil && !sleep(ctx, a.config.IdleCheck)) {
			a.log.Info().Msg("activator stopped")
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// serve returns when ctx ends, when the schema changes under it, or in idle mode when there is nothing to do.
func (a *Activator) serve(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	// Heartbeats go on while readers drain.
	alive, leave := context.WithCancel(a.abort)
	var services sync.WaitGroup
	heartbeat := newHeartbeat(a, stop)
	services.Go(func() { heartbeat.run(alive) })
	services.Go(func() { heartbeat.keeper.run(alive) })

	select {
	case <-heartbeat.registered:
		newMonitor(a, heartbeat.keeper).run(ctx)
	case <-ctx.Done():
	}
	leave()
	services.Wait()
	if cause := context.Cause(ctx); errors.Is(cause, ErrSchemaVersion) {
		return cause
	}
	return nil
}

// Abort makes [Activator.Run] cancel running handlers and return. Their
// messages are rolled back, and no attempt is counted, except for a call in the OWN transaction mode.
func (a *Activator) Abort() { a.stopNow() }

// Ready reports whether the activator is running and its last heartbeat reached the database.
func (a *Activator) Ready() bool { return a.ready.Load() && !a.draining.Load() }
