package async_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/sqlerror"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

// everySend makes one call, one keyed call, one one-way message and one dialog message.
const everySend = `EXEC dbo.NoteAsync N'call'; EXEC dbo.KeyedAsync N'key';
	EXEC broker.Enqueue N'Inbox', N'one-way';
	DECLARE @List broker.MessageList; INSERT INTO @List (Ordinal, Body) VALUES (1, N'many'); EXEC broker.EnqueueMany N'Inbox', @List;
	DECLARE @Handle uniqueidentifier;
	EXEC broker.BeginDialog N'Inbox', N'Inbox', @ConversationHandle = @Handle OUTPUT;
	EXEC broker.Send @Handle, @Body = N'dialog'; EXEC broker.EndConversation @Handle;`

func TestAWrapperFollowsItsQueue(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	d.Run(notes + `EXEC broker.MakeAsync N'dbo.Note';`)
	expiring := `SELECT COUNT(*) FROM broker.Messages WHERE ExpiresAt IS NOT NULL`

	d.Run(`EXEC dbo.NoteAsync N'plain'; EXEC broker.DeclareQueue N'dbo.Note', @TimeToLiveSeconds = 3600; EXEC dbo.NoteAsync N'expiring';`)
	assert.Equal(t, 1, testdb.Value[int](d, expiring))
	d.Run(`EXEC broker.DeclareQueue N'dbo.Note', @TimeToLiveSeconds = 0, @MaxMessageBytes = 10;`)
	d.Fails(51011, `EXEC dbo.NoteAsync N'too long for ten bytes';`)

	// A schema comparison would deploy the wrapper like this, with no queue behind it.
	other := testdb.New(t)
	other.Run(testdb.Value[string](d, `SELECT definition FROM sys.sql_modules WHERE object_id = OBJECT_ID(N'dbo.NoteAsync')`))
	other.Fails(51002, `EXEC dbo.NoteAsync N'nowhere to go';`)
	assert.Zero(t, testdb.Value[int](other, `SELECT COUNT(*) FROM broker._Messages`))
}

func TestASendThatFailsStopsItsCaller(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	d.Run(notes + `EXEC broker.MakeAsync N'dbo.Note'; EXEC broker.DeclareQueue N'Inbox'; EXEC broker.DeclareService N'Inbox', N'Inbox', N'DEFAULT';`)
	for _, send := range []string{`EXEC dbo.NoteAsync N'refused'`, `EXEC broker.Enqueue N'Inbox', N'refused'`} {
		// A duplicate key ends only its statement, as a lock timeout does.
		err := d.Session().Try(`DECLARE @Id bigint; EXEC dbo.NoteAsync N'in the way', @Id OUTPUT;
			UPDATE broker._Messages SET MessageId = @Id + 1 WHERE MessageId = @Id;
			` + send + `; INSERT INTO dbo.Notes (Note) VALUES (N'went on');`)
		assert.True(t, sqlerror.HasNumber(err, 2601, 2627), "%s gave %v", send, err)
		assert.Zero(t, testdb.Value[int](d, `SELECT COUNT(*) FROM dbo.Notes`), send)
		assert.Zero(t, testdb.Value[int](d, `SELECT COUNT(*) FROM broker.Messages WHERE Body LIKE N'%refused%'`), send)
	}
}

func TestANullArgumentStaysNullWhateverConcatenationDoes(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	d.Run(notes + `EXEC broker.MakeAsync N'dbo.Note';`)
	s := d.Session()
	if err := s.Try("SET CONCAT_NULL_YIELDS_NULL OFF"); err != nil {
		t.Skipf("this engine lacks the setting: %v", err)
	}
	s.Run(`EXEC dbo.NoteAsync NULL; EXEC dbo.NoteAsync N'';`)
	d.Activate()
	assert.Equal(t, []string{"(null)", ""}, takeNotes(d))
}

func TestASendLeavesItsCallerAlone(t *testing.T) {
	t.Parallel()
	shared := testdb.New(t)
	shared.Run(notes + `CREATE PROCEDURE dbo.Keyed @Key nvarchar(9) AS RETURN;
		GO
		EXEC broker.MakeAsync N'dbo.Note'; EXEC broker.MakeAsync N'dbo.Keyed', @OrderingParameter = N'@Key';
		EXEC broker.DeclareQueue N'Inbox'; EXEC broker.DeclareService N'Inbox', N'Inbox', N'DEFAULT';
		CREATE TABLE dbo.Orders (Id int IDENTITY(700, 1) NOT NULL, Item int NULL);
		GO
		CREATE TRIGGER dbo.OnOrder ON dbo.Orders AFTER INSERT AS BEGIN SET NOCOUNT ON; ` + everySend + ` END;`)
	// sends runs work, and checks that it sent one of each, with only the keyed call given a key.
	sends := func(t *testing.T, work func(*testdb.Session)) {
		d := shared.For(t)
		before := testdb.Value[int](d, `SELECT COALESCE(MAX(MessageId), 0) FROM broker.Messages`)
		work(d.Session())
		assert.Equal(t, 6, testdb.Value[int](d, `SELECT COUNT(*) FROM broker.Messages WHERE MessageId > @p1`, before))
		assert.Equal(t, []string{"key"}, testdb.Column[string](d, `SELECT OrderingKey FROM broker.Messages WHERE MessageId > @p1 AND OrderingKey IS NOT NULL`, before))
	}

	for _, setting := range []string{
		"TRANSACTION ISOLATION LEVEL READ UNCOMMITTED", "TRANSACTION ISOLATION LEVEL REPEATABLE READ", "TRANSACTION ISOLATION LEVEL SERIALIZABLE",
		"TRANSACTION ISOLATION LEVEL SNAPSHOT", "XACT_ABORT ON; SET LOCK_TIMEOUT 0; SET TEXTSIZE 100; SET ROWCOUNT 1", "CONCAT_NULL_YIELDS_NULL OFF", "DATEFORMAT ydm",
		"ARITHABORT OFF", "ANSI_WARNINGS OFF",
	} {
		t.Run("SET "+setting, func(t *testing.T) {
			if setting == "TRANSACTION ISOLATION LEVEL SNAPSHOT" && testdb.Has(t, testdb.DocumentedSemantics) {
				shared.For(t).Run(`ALTER DATABASE CURRENT SET ALLOW_SNAPSHOT_ISOLATION ON`)
			}
			sends(t, func(s *testdb.Session) {
				if err := s.Try("SET " + setting); err != nil {
					t.Skipf("this engine lacks the setting: %v", err)
				}
				s.Run("BEGIN TRANSACTION;")
				s.Run(everySend)
				assert.Equal(t, 1, testdb.Value[int](s, `SELECT @@TRANCOUNT`))
				s.Run("COMMIT")
			})
		})
	}

	t.Run("in a trigger", func(t *testing.T) {
		sends(t, func(s *testdb.Session) {
			assert.Equal(t, 700, testdb.Value[int](s, `INSERT INTO dbo.Orders (Item) VALUES (1); SELECT CAST(@@IDENTITY AS int);`))
		})
	})

	t.Run("no result set, and @@IDENTITY is kept", func(t *testing.T) {
		sends(t, func(s *testdb.Session) {
			calls := `EXEC dbo.NoteAsync N'call'; EXEC dbo.KeyedAsync N'key'; EXEC broker.Enqueue N'Inbox'; EXEC broker.Enqueue N'Inbox';
				DECLARE @Handle uniqueidentifier;
				EXEC broker.BeginDialog N'Inbox', N'Inbox', @ConversationHandle = @Handle OUTPUT; EXEC broker.Send @Handle; EXEC broker.EndConversation @Handle;`
			assert.Equal(t, "1 0", testdb.Value[string](s, `INSERT INTO dbo.Notes (Note) VALUES (NULL); `+calls+` SELECT CONCAT(@@IDENTITY, ' ', @@TRANCOUNT);`))
		})
	})

	t.Run("in a doomed transaction", func(t *testing.T) {
		d := shared.For(t)
		for _, send := range []string{`EXEC dbo.NoteAsync N'lost'`, `EXEC broker.Enqueue N'Inbox'`} {
			message := testdb.Value[string](d.Session(), `SET XACT_ABORT ON;
				BEGIN TRY BEGIN TRANSACTION; THROW 50042, N'the first fault', 1; END TRY
				BEGIN CATCH
					BEGIN TRY `+send+`; END TRY
					BEGIN CATCH DECLARE @Text nvarchar(4000) = CONCAT(ERROR_NUMBER(), N' ', ERROR_MESSAGE()); END CATCH;
					IF @@TRANCOUNT > 0 ROLLBACK;
				END CATCH;
				SELECT @Text;`)
			require.Regexp(t, `^51012 .*ROLLBACK first.*50042: the first fault`, message)
		}
	})
}
