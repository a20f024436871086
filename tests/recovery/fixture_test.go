// Package recovery_test checks that work resumes after faults of connections, clocks and activators.
package recovery_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/microsoft/go-mssqldb/msdsn"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/activation"
	"github.com/tablebroker/tablebroker/internal/db"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

const lease = 2 * time.Second

// testQueue is a queue, a service and a schema of one name, for which $ stands in its scripts.
type testQueue struct {
	*testdb.DB
	t    *testing.T
	name string
	// activatorDSN has the login that activators use.
	activatorDSN string
}

type queueTests map[string]func(*testing.T, testQueue)

func runQueueTests(t *testing.T, d *testdb.DB, activatorDSN string, tests queueTests) {
	for name, test := range tests {
		// Babelfish lets concurrent grants collide, so the queues are created in sequence.
		q := testQueue{DB: d, name: "q" + strings.ToLower(rand.Text()[:8]), activatorDSN: activatorDSN}
		q.runScript(`CREATE SCHEMA $;
			GO
			CREATE TABLE $.Handled (Body nvarchar(200) NOT NULL);
			CREATE TABLE $.Barrier (PassCount int NOT NULL);
			INSERT INTO $.Barrier VALUES (0);
			GRANT SELECT, INSERT ON $.Handled TO public;
			EXEC broker.DeclareQueue N'$'; EXEC broker.DeclareService N'$', N'$', N'DEFAULT';`)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			q.DB, q.t = d.For(t), t
			test(t, q)
		})
	}
}

// restrictActivator returns the DSN of a login that has only the activator's role. The sandbox
// has no permissions, so there it hides other sessions, as SQL Server does from such a login.
func restrictActivator(t *testing.T, d *testdb.DB) string {
	if !testdb.Has(t, testdb.Permissions) {
		d.Run(`ALTER VIEW broker._OtherSessions AS SELECT 0 AS SessionId, 0 AS IsWaitingForClient WHERE 1 = 0;`)
		return d.DSN
	}
	login, password := d.Name+"_activator", "Tests-"+rand.Text()
	d.Run("CREATE LOGIN " + login + " WITH PASSWORD = '" + password + "';")
	t.Cleanup(func() {
		testdb.WaitUntil(t, "the login's sessions have ended", func() bool { return d.Try("DROP LOGIN "+login+";") == nil })
	})
	d.Run("CREATE USER " + login + " FOR LOGIN " + login + "; ALTER ROLE broker_activator ADD MEMBER " + login + ";")
	return d.As(login, password).DSN
}

func (q testQueue) expand(script string) string { return strings.ReplaceAll(script, "$", q.name) }

func (q testQueue) runScript(script string, args ...any) { q.Run(q.expand(script), args...) }

// declareProcedure gives the queue a procedure that records its @Body, and then runs statements.
func (q testQueue) declareProcedure(transactionMode, statements string) {
	q.runScript(`CREATE PROCEDURE $.Handle @Body nvarchar(200) AS INSERT INTO $.Handled VALUES (@Body); ` + statements + `
		GO
		GRANT EXECUTE ON $.Handle TO public; GRANT SELECT, UPDATE ON $.Barrier TO public;
		EXEC broker.DeclareQueue N'$', @Procedure = N'$.Handle', @HandlerTimeoutSeconds = 0, @TransactionMode = N'` + transactionMode + `';`)
}

func (q testQueue) send(bodies ...string) {
	for _, body := range bodies {
		q.runScript(`EXEC broker.Enqueue N'$', @p1;`, body)
	}
}

func (q testQueue) waitUntilHandled(body string) {
	q.t.Helper()
	testdb.WaitFor(q, 1, q.expand(`SELECT COUNT(*) FROM $.Handled WITH (READPAST, READCOMMITTEDLOCK) WHERE Body = @p1`), body)
}

func (q testQueue) getHandled() []string {
	return testdb.Column[string](q, q.expand(`SELECT Body FROM $.Handled ORDER BY Body`))
}

// getErrored returns the body, error number and attempts of each errored message.
func (q testQueue) getErrored() []string {
	return testdb.Column[string](q, `SELECT CONCAT(Body, N' ', ErrorNumber, N' ', Attempts) FROM broker.ErroredMessages WHERE QueueName = @p1 ORDER BY MessageId`, q.name)
}

func (q testQueue) waitUntilEmpty() {
	q.t.Helper()
	testdb.WaitFor(q, 0, `SELECT (SELECT COUNT(*) FROM broker.Messages WHERE QueueName = @p1)
		+ (SELECT COUNT(*) FROM broker._Leases WITH (NOLOCK) WHERE QueueId = (SELECT QueueId FROM broker.Queues WHERE Name = @p1))`, q.name)
}

const passBarrier = `UPDATE $.Barrier SET PassCount = PassCount + 1;`

// barrier is an open transaction that blocks passBarrier.
type barrier struct {
	queue     testQueue
	session   *testdb.Session
	sessionID int
}

func (q testQueue) closeBarrier() barrier {
	session := q.Session()
	session.Run(q.expand(`BEGIN TRANSACTION; ` + passBarrier))
	return barrier{q, session, testdb.Value[int](session, `SELECT @@SPID`)}
}

func (b barrier) waitForHandler() { b.queue.WaitUntilBlockedBy(b.sessionID) }

func (b barrier) open() { b.session.Run(`COMMIT;`) }

func (q testQueue) recordBody(ctx context.Context, tx *sql.Tx, message activation.Message) error {
	_, err := tx.ExecContext(ctx, q.expand(`INSERT INTO $.Handled VALUES (@p1)`), message.Body)
	return err
}

// startActivator serves only this queue, with handler unless that is nil.
func (q testQueue) startActivator(handler activation.Handler) {
	q.startActivatorAt(q.activatorDSN, handler)
}

func (q testQueue) startActivatorAt(dsn string, handler activation.Handler) {
	target := *q.DB
	target.DSN = dsn
	target.ActivateWith(activation.Config{Name: q.name, Queues: []string{q.name}, Lease: lease}, func(a *activation.Activator) {
		if handler != nil {
			a.Handle(q.name, handler)
		}
	})
}

func (q testQueue) startProxiedActivator(handler activation.Handler) *proxy {
	server, err := msdsn.Parse(q.activatorDSN)
	require.NoError(q.t, err)
	p := startProxy(q.t, net.JoinHostPort(server.Host, strconv.FormatUint(cmp.Or(server.Port, 1433), 10)))
	host, port, err := net.SplitHostPort(p.listener.Addr().String())
	require.NoError(q.t, err)
	dsn, err := db.WithOptions(q.activatorDSN, map[string]string{"server": host, "port": port, "encrypt": "disable"})
	require.NoError(q.t, err)
	q.startActivatorAt(dsn, handler)
	// This runs before the activator is stopped, so that it does not wait for silent connections.
	q.t.Cleanup(p.close)
	return p
}
