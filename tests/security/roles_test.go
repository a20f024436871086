package security_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/install"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

const notGranted = 51020

// withQueues gives a database with three services that have no handler, and one message in Theirs.
func withQueues(t *testing.T, needed testdb.Capability) *testdb.DB {
	testdb.Require(t, needed)
	d := testdb.New(t)
	for _, name := range []string{"Mine", "Ours", "Theirs"} {
		d.Run(`EXEC broker.DeclareQueue @p1; EXEC broker.DeclareService @p1, @p1, N'DEFAULT';`, name)
	}
	d.Run(work + `
		GO
		EXEC broker.MakeAsync N'dbo.Work';
		EXEC broker.Enqueue N'Theirs', N'secret';`)
	return d
}

func runner(d *testdb.DB) string {
	return testdb.Value[string](d, `SELECT CONCAT(N'broker._Run_', QueueId) FROM broker.Queues WHERE Name = N'dbo.Work'`)
}

func (u user) mayExecute(procedure string) bool {
	return testdb.Value[int](u, `SELECT COALESCE(HAS_PERMS_BY_NAME(@p1, N'OBJECT', N'EXECUTE'), 0)`, procedure) == 1
}

const (
	receiveTheirs = `EXEC broker.ReceiveOne N'Theirs'`
	declareQueue  = `EXEC broker.DeclareQueue N'New'`
	pauseQueue    = `EXEC broker.PauseQueue N'Theirs'`
	readMessages  = `SELECT Body FROM broker.Messages`
	changeHandler = `UPDATE broker._Queues SET Handler = N'[dbo].[Other]'`
	grantOneself  = `INSERT INTO broker._Grants (QueueId, Permission, Principal) VALUES (1, 'SEND', N'public')`
)

func TestRoles(t *testing.T) {
	t.Parallel()
	d := withQueues(t, testdb.Permissions)

	t.Run("a user in no role can do nothing", func(t *testing.T) {
		newUser(t, d, "").isDenied(`EXEC broker.Enqueue N'Ours'`, `EXEC dbo.WorkAsync N'a'`, receiveTheirs, readMessages)
	})

	t.Run("a sender sends to its queues and reads nothing", func(t *testing.T) {
		d := d.For(t)
		u := newUser(t, d, `EXEC broker.GrantQueue N'Ours', N'SEND', N'$'; GRANT EXECUTE ON dbo.WorkAsync TO $;`)
		u.Run(`EXEC broker.Enqueue N'Ours', N'a', @OrderingKey = N'k', @DeduplicationKey = N'once';
			DECLARE @Messages broker.MessageList;
			INSERT INTO @Messages (Ordinal, Body, OrderingKey) VALUES (1, N'b', N'k'), (2, N'c', NULL);
			EXEC broker.EnqueueMany N'Ours', @Messages;
			EXEC dbo.WorkAsync N'd';`)
		assert.True(t, u.mayExecute("broker._EnqueuePacked"))
		assert.Equal(t, 4, testdb.Value[int](d, `SELECT COUNT(*) FROM broker.Messages WHERE SenderLogin = @p1`, u.name))
		assert.Contains(t, u.Fails(notGranted, `EXEC broker.Enqueue N'Theirs'`), "GrantQueue")
		u.isDenied(receiveTheirs, readMessages, `SELECT Body FROM broker._Messages`, `SELECT Body FROM broker._MessageDetails`,
			`DELETE FROM broker._Messages`, `EXEC dbo.Work N'a'`, declareQueue, pauseQueue, changeHandler, grantOneself)
		assert.False(t, u.mayExecute(runner(d)))

		d.Run(`EXEC broker.RevokeQueue N'Ours', N'SEND', @p1`, u.name)
		u.Fails(notGranted, `EXEC broker.Enqueue N'Ours'`)
	})

	t.Run("publishing needs a grant on every subscriber's queue", func(t *testing.T) {
		d := d.For(t)
		u := newUser(t, d, `EXEC broker.GrantQueue N'Ours', N'SEND', N'$'; EXEC broker.DeclareTopic N'News'; EXEC broker.Subscribe N'News', N'Ours';`)
		u.Run(`EXEC broker.Publish N'News', N'first'`)
		d.Run(`EXEC broker.Subscribe N'News', N'Theirs'`)
		u.Fails(notGranted, `EXEC broker.Publish N'News', N'second'`)
		assert.Equal(t, []string{"first"}, testdb.Column[string](d, readMessages+` WHERE SenderLogin = @p1`, u.name))
	})

	t.Run("a reader holds dialogs from its own queue only", func(t *testing.T) {
		d := d.For(t)
		u := newUser(t, d, `CREATE ROLE clerks; ALTER ROLE clerks ADD MEMBER $; EXEC broker.GrantQueue N'Mine', N'RECEIVE', N'clerks';`)
		const converse = `DECLARE @Dialog uniqueidentifier;
			EXEC broker.BeginDialog @p1, @p2, @ConversationHandle = @Dialog OUTPUT;
			EXEC broker.Send @Dialog, @Body = N'hello';
			EXEC broker.EndConversation @Dialog;`
		u.Fails(notGranted, converse, "Mine", "Ours")
		assert.Contains(t, u.Fails(notGranted, converse, "Mine", "NotYetDeclared"), "does not exist")
		d.Run(`EXEC broker.GrantQueue N'Ours', N'SEND', N'clerks'; EXEC broker.Enqueue N'Mine', N'for you';`)
		u.Run(converse, "Mine", "Ours")
		assert.Equal(t, "for you", testdb.Value[string](u, `DECLARE @Body nvarchar(max); EXEC broker.ReceiveOne N'Mine', @Body = @Body OUTPUT; SELECT @Body;`))

		u.Fails(notGranted, converse, "Theirs", "Ours")
		u.Fails(notGranted, receiveTheirs)
		u.Fails(notGranted, `EXEC broker.Receive N'Ours'`)
		u.Fails(notGranted, `DECLARE @Group uniqueidentifier; EXEC broker.GetConversationGroup N'Theirs', @Group OUTPUT;`)
		other := testdb.Value[string](d, `DECLARE @Dialog uniqueidentifier;
			EXEC broker.BeginDialog N'Theirs', N'Ours', @ConversationHandle = @Dialog OUTPUT; SELECT CAST(@Dialog AS nvarchar(36));`)
		for _, call := range []string{`Send @Dialog`, `EndConversation @Dialog`, `EndConversation @Dialog, @WithCleanup = 1`, `BeginConversationTimer @Dialog, 1`} {
			u.Fails(notGranted, `DECLARE @Dialog uniqueidentifier = '`+other+`'; EXEC broker.`+call)
		}
		u.isDenied(readMessages, `SELECT * FROM broker.QueueContents`, declareQueue, pauseQueue, changeHandler, grantOneself)
		assert.False(t, u.mayExecute(runner(d)))
	})

	t.Run("an operator watches and recovers, and declares nothing", func(t *testing.T) {
		d := d.For(t)
		u := newUser(t, d, `ALTER ROLE broker_operator ADD MEMBER $;
			DECLARE @Id bigint;
			EXEC broker.Enqueue N'Mine', N'a', @OrderingKey = N'k', @MessageId = @Id OUTPUT; EXEC broker._MoveToErrored @Id, 1, N'One.', @BlocksPartition = 1;
			EXEC broker.Enqueue N'Mine', N'b', @OrderingKey = N'k', @MessageId = @Id OUTPUT; EXEC broker._MoveToErrored @Id, 2, N'Two.';`)
		for _, view := range testdb.Column[string](d, `SELECT name FROM sys.views WHERE schema_id = SCHEMA_ID(N'broker') AND LEFT(name, 1) <> N'_'`) {
			u.Run(`SELECT * FROM broker.` + view)
		}
		u.Run(pauseQueue + `; EXEC broker.ResumeQueue N'Theirs'; EXEC broker.Diagnose; EXEC broker.FindErrored; EXEC broker.PeekQueue N'Mine';
			EXEC broker.RetryErrored @ErrorNumber = 2; EXEC broker.DiscardErrored @ErrorNumber = 1;`)
		assert.Empty(t, testdb.Column[string](u, `SELECT Body FROM broker.ErroredMessages`))
		u.isDenied(`EXEC broker.Enqueue N'Ours'`, receiveTheirs, declareQueue, changeHandler, grantOneself, `EXEC broker.GrantQueue N'Ours', N'SEND', N'public'`)
		assert.False(t, u.mayExecute(runner(d)))
	})

	t.Run("an administrator declares, and needs no grant on a queue", func(t *testing.T) {
		u := newUser(t, d, `ALTER ROLE broker_admin ADD MEMBER $`)
		u.Run(declareQueue + `; EXEC broker.DeclareMessageType N'Note'; EXEC broker.DeclareContract N'Notes', @SentByAny = N'Note';
			EXEC broker.DeclareService N'New', N'New', N'Notes'; EXEC broker.GrantQueue N'New', N'SEND', N'public';
			EXEC broker.Enqueue N'New', N'a', @MessageType = N'Note';`)
		assert.Equal(t, "a", testdb.Value[string](u, readMessages+` WHERE QueueName = N'New'`))
		u.Run(`EXEC broker.ReceiveOne N'New'; EXEC broker.DropService N'New'; EXEC broker.DropQueue N'New';`)
		u.isDenied(`SELECT * FROM dbo.Done`)
	})

	t.Run("a grant to public covers every member of the role", func(t *testing.T) {
		u := newUser(t, d, `ALTER ROLE broker_sender ADD MEMBER $`)
		u.Fails(notGranted, `EXEC broker.Enqueue N'Mine'`)
		d.For(t).Run(`EXEC broker.GrantQueue N'Mine', N'SEND', N'public'`)
		u.Run(`EXEC broker.Enqueue N'Mine'`)
	})

	t.Run("a grant needs a principal that exists", func(t *testing.T) {
		assert.Contains(t, d.For(t).Fails(51001, `EXEC broker.GrantQueue N'Ours', N'SEND', N'nobody'`), "CREATE USER")
	})
}

func TestTheActivatorNeedsOnlyItsRole(t *testing.T) {
	t.Parallel()
	d := withQueues(t, testdb.Permissions)
	u := newUser(t, d, `ALTER ROLE broker_activator ADD MEMBER $`)
	u.isDenied(declareQueue, changeHandler, grantOneself, `SELECT * FROM dbo.Done`)
	assert.True(t, u.mayExecute(runner(d)))
	d.Run(`
		CREATE PROCEDURE dbo.Many @Messages broker.MessageBatch READONLY AS INSERT INTO dbo.Done (Body) SELECT Body FROM @Messages;
		GO
		CREATE PROCEDURE dbo.Own AS
			DECLARE @Body nvarchar(max);
			EXEC broker.ReceiveOne N'Ours', @Body = @Body OUTPUT;
			IF @Body IS NOT NULL EXEC broker.Enqueue N'Mine', @Body;
		GO
		EXEC broker.DeclareQueue N'Mine', N'dbo.Many', @HistoryDays = 1, @ContextKeys = N'Tenant';
		EXEC broker.DeclareQueue N'Ours', N'dbo.Own';
		EXEC broker.Enqueue N'Ours', N'passed on';
		EXEC broker.Enqueue N'Theirs', N'brief', @TimeToLiveSeconds = 1;
		EXEC dbo.WorkAsync N'called';`)
	activator := testdb.StartActivator(t, "run", "--dsn", u.DSN)
	const state = `SELECT State FROM broker.QueueHealth WHERE QueueName = N'dbo.Work'`
	if !testdb.Has(t, testdb.OwnershipChaining) {
		testdb.WaitFor(d, "HELD", state)
		d.Run(`GRANT EXECUTE, INSERT ON SCHEMA::dbo TO broker_activator`)
	}
	testdb.WaitFor(d, 2, `SELECT COUNT(*) FROM dbo.Done WHERE Body IN (N'passed on', N'called')`)
	testdb.WaitFor(d, "brief", `SELECT Body FROM broker.ErroredMessages`)

	d.Run("DROP PROCEDURE dbo.Work; EXEC dbo.WorkAsync N'deployed again';")
	testdb.WaitFor(d, "HELD", state)
	d.Run("CREATE" + workProcedure)
	testdb.WaitFor(d, 3, `SELECT COUNT(*) FROM dbo.Done`)
	assert.NotRegexp(t, `"level":"error"|\bERR\b|housekeeping was put off|a periodic task failed|cannot (release|correct)`, activator.Stderr())
}

func TestUninstallDropsTheRolesAndInstallTakesNoOneElses(t *testing.T) {
	t.Parallel()
	d := withQueues(t, testdb.Permissions)
	const roles = `SELECT COUNT(*) FROM sys.database_principals WHERE LEFT(name, 7) = N'broker_'`
	assert.Equal(t, 5, testdb.Value[int](d, roles))
	d.Run(`CREATE ROLE clerks; EXEC broker.GrantQueue N'Mine', N'SEND', N'clerks';
		GRANT EXECUTE ON dbo.Work TO broker_activator; GRANT SELECT, INSERT ON SCHEMA::dbo TO broker_activator;`)
	require.NoError(t, install.Uninstall(t.Context(), d.DB.DB, true))
	assert.Zero(t, testdb.Value[int](d, roles))

	d.Run(`CREATE ROLE broker_admin`)
	_, err := install.Install(t.Context(), d.DB.DB)
	require.ErrorContains(t, err, "broker_admin that is not Tablebroker's")
	assert.Equal(t, 1, testdb.Value[int](d, roles))
}
