//go:build unix

package faults_test

import (
	"cmp"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"

	"github.com/microsoft/go-mssqldb/msdsn"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/db"
	"github.com/tablebroker/tablebroker/internal/dbinfo"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

// restartVariable holds a shell command that kills the server of BROKER_TEST_DSN and starts it again.
const restartVariable = "BROKER_TEST_RESTART"

// database is a database with the broker installed, which is reached only through proxies.
type database struct {
	t       *testing.T
	config  msdsn.Config
	routes  []*route
	restart func() // Nil if the server cannot be killed.
}

func newDatabase(t *testing.T) *database {
	d := &database{t: t}
	if testdb.Engine(t) == dbinfo.Sandbox {
		d.startSandbox(t.TempDir())
		return d
	}
	d.moveTo(testdb.New(t).DSN)
	if command := os.Getenv(restartVariable); command != "" {
		d.restart = func() {
			outcome := testdb.Start(t, exec.Command("sh", "-c", command)).Wait()
			require.Zero(t, outcome.Code, "%s: %s", restartVariable, outcome.Stderr)
		}
	}
	return d
}

var printedDSN = regexp.MustCompile(`BROKER_DSN='(.*)'`)

// startSandbox takes a new port each time, since another program may have taken the old one.
func (d *database) startSandbox(data string) {
	cmd := exec.Command(testdb.Binary(d.t), "sandbox", "--no-activator", "--listen", "127.0.0.1:0", "--data", data)
	cmd.Env = []string{"BROKER_SANDBOX_PASSWORD=PASSWORD"}
	process := testdb.Start(d.t, cmd)
	process.WaitForOutput("Ctrl+C")
	d.moveTo(printedDSN.FindStringSubmatch(process.Stdout())[1])
	d.restart = func() {
		process.Kill()
		d.startSandbox(data)
	}
}

func (d *database) moveTo(dsn string) {
	var err error
	d.config, err = msdsn.Parse(dsn)
	require.NoError(d.t, err)
	for _, existing := range d.routes {
		existing.redirect(d.address())
	}
}

func (d *database) address() string {
	const defaultPort = 1433
	return net.JoinHostPort(d.config.Host, strconv.FormatUint(cmp.Or(d.config.Port, defaultPort), 10))
}

// route opens a new way to the database. It is not encrypted, so that the disconnectTrigger can read it.
func (d *database) route(trigger *disconnectTrigger) *route {
	opened := newRoute(d.t, d.address(), trigger)
	address := d.config.URL()
	address.Host = opened.proxy.Listen
	var err error
	opened.dsn, err = db.WithOptions(address.String(), map[string]string{"encrypt": "disable"})
	require.NoError(d.t, err)
	d.routes = append(d.routes, opened)
	return opened
}
