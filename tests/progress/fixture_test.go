// Package progress_test checks that a ready message never waits for unrelated work, and that none is stranded.
package progress_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/activation"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

const handlers = `
CREATE TABLE dbo.Handled (Id int IDENTITY PRIMARY KEY, Body nvarchar(100) NOT NULL);
CREATE TABLE dbo.Repaired (Body nvarchar(100) NOT NULL);
GO
CREATE PROCEDURE dbo.Handle @Body nvarchar(max), @ConversationHandle uniqueidentifier AS
BEGIN
    IF @Body LIKE N'% bad' AND NOT EXISTS (SELECT 1 FROM dbo.Repaired WHERE Body = @Body) THROW 50000, N'bad', 1;
    IF @Body LIKE N'% reply' EXEC broker.Send @ConversationHandle = @ConversationHandle, @Body = N'answer';
    IF @Body LIKE N'% end' EXEC broker.EndConversation @ConversationHandle = @ConversationHandle;
    IF @Body IS NOT NULL INSERT dbo.Handled (Body) VALUES (@Body);
END;`

// suite is a database that several subtests share, because a database is costly on Babelfish.
type suite struct {
	t            *testing.T
	d            *testdb.DB
	fixtureCount int
}

func newSuite(t *testing.T) *suite {
	t.Helper()
	t.Parallel()
	d := testdb.New(t)
	d.Run(handlers)
	return &suite{t: t, d: d}
}

// startActivator allows one reader in all, so that a reader which waits stops every queue.
func (s *suite) startActivator() { s.d.ActivateWith(activation.Config{MaxReaders: 1}) }

// runSubtest runs a subtest with the services $Handled, whose queue has a handler, and $Unread, whose queue has none.
func (s *suite) runSubtest(name string, test func(f *fixture)) {
	s.t.Run(name, func(t *testing.T) {
		s.fixtureCount++
		f := &fixture{Assertions: require.New(t), t: t, d: s.d.For(t), prefix: fmt.Sprintf("T%02d", s.fixtureCount)}
		f.run(`
			EXEC broker.DeclareQueue N'$Handled', @Procedure = N'dbo.Handle', @TransactionMode = N'BROKER';
			EXEC broker.DeclareService N'$Handled', N'$Handled', N'DEFAULT';
			EXEC broker.DeclareQueue N'$Unread';
			EXEC broker.DeclareService N'$Unread', N'$Unread', N'DEFAULT';`)
		test(f)
	})
}

// fixture runs T-SQL in which $ stands for a prefix of its own.
type fixture struct {
	*require.Assertions
	t      *testing.T
	d      *testdb.DB
	prefix string
}

func (f *fixture) expand(text string) string { return strings.ReplaceAll(text, "$", f.prefix) }

func (f *fixture) run(script string, args ...any) { f.d.Run(f.expand(script), args...) }

func (f *fixture) queryCount(query string, args ...any) int {
	return testdb.Value[int](f.d, f.expand(query), args...)
}

func (f *fixture) waitForCount(expected int, query string, args ...any) {
	testdb.WaitFor(f.d, expected, f.expand(query), args...)
}

// openTransaction runs a script in a transaction that stays open on a connection of its own.
func (f *fixture) openTransaction(script string) *testdb.Session {
	session := f.d.Session()
	session.Run("BEGIN TRANSACTION;")
	session.Run(f.expand(script))
	return session
}

// enqueueMany sends count messages. keyExpression gives each one's ordering key from its number, i.
func (f *fixture) enqueueMany(service, body, keyExpression string, count, timeToLiveSeconds int) {
	f.run(fmt.Sprintf(`
		DECLARE @Messages broker.MessageList;
		WITH Digits AS (SELECT d FROM (VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)) AS v (d))
		INSERT @Messages (Ordinal, Body, OrderingKey)
		SELECT i, N'%s', %s FROM (SELECT a.d + 10 * b.d + 100 * c.d + 1000 * e.d AS i FROM Digits AS a, Digits AS b, Digits AS c, Digits AS e) AS n WHERE i < %d;
		EXEC broker.EnqueueMany N'%s', @Messages, @TimeToLiveSeconds = %d;`, body, keyExpression, count, service, timeToLiveSeconds))
}

// beginDialog begins a dialog, and returns the initiator's handle as a T-SQL literal.
func (f *fixture) beginDialog(from, to, options string) string {
	return "'" + testdb.Value[string](f.d, f.expand(`
		DECLARE @Handle uniqueidentifier;
		EXEC broker.BeginDialog @FromService = N'`+from+`', @ToService = N'`+to+`', @ConversationHandle = @Handle OUTPUT`+options+`;
		SELECT CAST(@Handle AS nvarchar(36));`)) + "'"
}

// receiveBody returns the body that ReceiveOne takes from the queue, or "" if it takes none.
func (f *fixture) receiveBody(target testdb.Target, queue string) string {
	return strings.TrimPrefix(testdb.Value[string](target, f.expand(`
		DECLARE @Body broker.LongText;
		EXEC broker.ReceiveOne @Queue = N'`+queue+`', @Body = @Body OUTPUT;
		SELECT COALESCE(@Body, N'');`)), f.prefix+" ")
}

func (f *fixture) waitUntilHandled(body string) {
	f.waitForCount(1, `SELECT COUNT(*) FROM dbo.Handled WITH (READPAST, READCOMMITTEDLOCK) WHERE Body = N'$ `+body+`'`)
}

func (f *fixture) listHandled() []string {
	return testdb.Column[string](f.d, f.expand(`SELECT SUBSTRING(Body, 5, 100) FROM dbo.Handled WITH (NOLOCK) WHERE Body LIKE N'$ %' ORDER BY Id`))
}

// waitUntilErrored also waits for the commit, since the views show open transactions.
func (f *fixture) waitUntilErrored(body string, errorNumber, count int) {
	f.waitForCount(count, `SELECT COUNT(*) FROM broker.ErroredMessages AS v
		JOIN broker._Errored AS e WITH (READPAST, READCOMMITTEDLOCK) ON e.MessageId = v.MessageId
		WHERE v.Body = N'$ `+body+`' AND v.ErrorNumber = @p1`, errorNumber)
}

// requireProgress sends an unordered message and a keyed one to the service, and waits until both are handled.
func (f *fixture) requireProgress(service string) {
	f.run(`EXEC broker.Enqueue N'` + service + `', N'$ unordered'; EXEC broker.Enqueue N'` + service + `', N'$ keyed', @OrderingKey = N'unrelated';`)
	f.waitUntilHandled("unordered")
	f.waitUntilHandled("keyed")
}

func (f *fixture) waitUntilBlockerIsListed(blocker *testdb.Session, queue, reason string) {
	f.waitForCount(1, `SELECT SIGN(COUNT(*)) FROM broker.Blockers WHERE QueueName = N'`+queue+`' AND Reason = @p1 AND BlockingSessionId = @p2`,
		reason, testdb.Value[int](blocker, "SELECT @@SPID"))
}
