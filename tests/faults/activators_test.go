//go:build unix

package faults_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/tablebroker/tablebroker/activation"
	"github.com/tablebroker/tablebroker/internal/dbinfo"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

const (
	// embeddedVariable makes the test binary a Go program that embeds an activator for this connection string.
	embeddedVariable = "FAULT_SUITE_DSN"
	leaseVariable    = "FAULT_SUITE_LEASE"
	// readersEach is too few for one activator to hold every slot, so all three have work to lose, and ported loops must give way.
	readersEach = 5
)

// activator is a process with a route of its own.
type activator struct {
	*testdb.Process
	route    *route
	embedded bool
	pid      int
}

// startActivators starts two Go programs and one `activator run`. The first is never killed, so its leaks add up.
func (r *harness) startActivators() {
	for _, embedded := range []bool{true, true, false} {
		a := &activator{route: r.database.route(r.disconnectTrigger), embedded: embedded}
		r.activators = append(r.activators, a)
		r.start(a)
	}
	r.waitForHeartbeats()
	r.requireProgress("at the start")
}

func (r *harness) start(a *activator) {
	lease := "3s" // A server may take a second to warm a new connection.
	if testdb.Engine(r.t) == dbinfo.Sandbox {
		lease = "1s"
	}
	cmd := exec.Command(testdb.Binary(r.t), "run", "--lease", lease, "--max-readers", strconv.Itoa(readersEach))
	cmd.Env = []string{"BROKER_DSN=" + a.route.dsn}
	if a.embedded {
		self, err := os.Executable()
		require.NoError(r.t, err)
		cmd = exec.Command(self)
		cmd.Env = []string{embeddedVariable + "=" + a.route.dsn, leaseVariable + "=" + lease}
	}
	a.Process = testdb.Start(r.t, cmd)
	a.pid = cmd.Process.Pid
}

// activatorStatus is what the database knows of an activator.
type activatorStatus struct {
	IsAlive bool
	Readers int
}

func (r *harness) getStatus(a *activator) activatorStatus {
	found := rows[activatorStatus](r, `SELECT IsAlive, Readers FROM broker.Activators WHERE Name LIKE @p1`, fmt.Sprintf("%%:%d", a.pid))
	return append(found, activatorStatus{})[0]
}

func (r *harness) waitForHeartbeats() {
	for _, a := range r.activators {
		r.waitUntil("an activator's heartbeat", func() bool { return r.getStatus(a).IsAlive })
	}
}

func (r *harness) findBusiest(candidates []*activator) (chosen *activator) {
	most := -1
	for _, a := range candidates {
		if readers := r.getStatus(a).Readers; readers > most {
			chosen, most = a, readers
		}
	}
	return chosen
}

// waitForTakeover waits until the others have taken a silent activator's slots. A Go handler's
// slot is left out: its transaction spans round trips, and holds the reader's row while the connection lives.
func (r *harness) waitForTakeover(a *activator) {
	r.waitUntil("a takeover", func() bool {
		return !r.getStatus(a).IsAlive && r.count(`SELECT COUNT(*) FROM broker._ExpiredReaders AS r
			JOIN broker._Queues AS q ON q.QueueId = r.QueueId WHERE q.HandlerKind IS NOT NULL`) == 0
	})
}

// countLogged counts a text in the running activators' logs.
func (r *harness) countLogged(text string) (times int) {
	for _, a := range r.activators {
		times += strings.Count(a.Stderr(), text)
	}
	return times
}

func (r *harness) stopActivators() {
	r.waitForHeartbeats()
	// The ported loop waits with no timeout, so it keeps its slots until the signal.
	r.waitUntil("idle readers to give up their slots", func() bool {
		return r.count(`SELECT SUM(Readers) FROM broker.QueueStatus WHERE QueueName <> @p1`, portedLoop.name) == 0
	})
	for _, a := range r.activators {
		a.Signal(syscall.SIGTERM)
		assert.Zero(r.t, a.Wait().Code, "an activator failed, or leaked goroutines or connections")
	}
}

// runEmbedded serves until SIGTERM, and then fails if a goroutine or a socket is left.
func runEmbedded(dsn string) error {
	lease, err := time.ParseDuration(os.Getenv(leaseVariable))
	if err != nil {
		return err
	}
	embedded, err := activation.New(dsn, activation.Config{Lease: lease, MaxReaders: readersEach, Logger: zerolog.New(os.Stderr).With().Timestamp().Logger()})
	if err != nil {
		return err
	}
	embedded.Handle(goHandled.name, func(ctx context.Context, tx *sql.Tx, message activation.Message) error {
		_, err := tx.ExecContext(ctx, "dbo.Handle", sql.Named("Body", message.Body), sql.Named("Attempt", message.Attempt))
		return err
	})
	inherited := openSockets()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	err = embedded.Run(ctx)
	if leaked := openSockets() - inherited; leaked > 0 {
		err = errors.Join(err, fmt.Errorf("%d connections are still open", leaked))
	}
	return errors.Join(err, goleak.Find())
}

func openSockets() (count int) {
	descriptors, _ := filepath.Glob("/dev/fd/*") // The pattern is well formed.
	for _, path := range descriptors {
		if info, err := os.Stat(path); err == nil && info.Mode()&os.ModeSocket != 0 {
			count++
		}
	}
	return count
}
