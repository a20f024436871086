package security_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

// Only SQL Server has ownership chaining, and these cases have not yet been run on it.
func TestOwnershipChaining(t *testing.T) {
	t.Parallel()
	d := withQueues(t, testdb.OwnershipChaining)
	internals := []string{
		`SELECT * FROM broker._Messages`, `SELECT * FROM broker._Signatures`, `DELETE FROM broker._PartitionWatermarks`,
		`EXEC broker._InsertMessage 1, N''`, `EXEC broker._SendCall NULL, NULL, NULL, NULL`,
	}

	t.Run("EXECUTE on a wrapper is enough to call it, and gives nothing else", func(t *testing.T) {
		u := newUser(t, d, `GRANT EXECUTE ON dbo.WorkAsync TO $`)
		u.Run(`EXEC dbo.WorkAsync N'a'`)
		assert.Equal(t, "WAITING", testdb.Value[string](d.For(t), `SELECT State FROM broker.Calls WHERE SenderLogin = @p1`, u.name))
		u.isDenied(`EXEC dbo.Work N'a'`, `EXEC broker.Enqueue N'Ours'`, receiveTheirs, readMessages)
		u.isDenied(internals...)
	})

	t.Run("the owner's procedure sends for a user in no role", func(t *testing.T) {
		u := newUser(t, d, `CREATE PROCEDURE dbo.Announce AS EXEC broker.Enqueue N'Ours', N'announced';
			GO
			GRANT EXECUTE ON dbo.Announce TO $`)
		u.Run(`EXEC dbo.Announce`)
		assert.Equal(t, "announced", testdb.Value[string](d.For(t), readMessages+` WHERE SenderLogin = @p1`, u.name))
	})

	t.Run("no role but the administrator's reaches the tables", func(t *testing.T) {
		for _, role := range []string{"broker_sender", "broker_reader", "broker_operator", "broker_activator"} {
			newUser(t, d, `ALTER ROLE `+role+` ADD MEMBER $`).isDenied(internals...)
		}
	})

	t.Run("an administrator who controls a schema makes its procedures async", func(t *testing.T) {
		d := d.For(t)
		u := newUser(t, d, `CREATE SCHEMA app AUTHORIZATION dbo;
			GO
			CREATE PROCEDURE app.Work @Body nvarchar(200) AS INSERT INTO dbo.Done (Body) VALUES (@Body);
			GO
			CREATE ROLE clerks; ALTER ROLE broker_admin ADD MEMBER $; GRANT CONTROL ON SCHEMA::app TO $;`)
		u.Run(`EXEC broker.MakeAsync N'app.Work'; EXEC broker.GrantQueue N'Ours', N'SEND', N'clerks';`)
		u.Run(`EXEC app.WorkAsync N'from app'`)
		newUser(t, d, `ALTER ROLE broker_activator ADD MEMBER $`).Activate()
		testdb.WaitFor(d, 1, `SELECT COUNT(*) FROM dbo.Done WHERE Body = N'from app'`)
	})

	t.Run("a wrapper of another owner needs one more grant, and none on a table", func(t *testing.T) {
		u := newUser(t, d, `CREATE USER partner WITHOUT LOGIN;
			GO
			CREATE SCHEMA partners AUTHORIZATION partner;
			GO
			CREATE PROCEDURE partners.Work @Body nvarchar(200) AS RETURN;
			GO
			EXEC broker.MakeAsync N'partners.Work'; GRANT EXECUTE ON partners.WorkAsync TO $; GRANT EXECUTE ON broker._SendCall TO $;`)
		assert.Equal(t, 7, testdb.Value[int](u, `DECLARE @Own TABLE (Id int IDENTITY(7, 1), Item int); INSERT INTO @Own (Item) VALUES (1);
			EXEC partners.WorkAsync N'a'; SELECT CAST(@@IDENTITY AS int);`))
		assert.Equal(t, 1, testdb.Value[int](d.For(t), `SELECT COUNT(*) FROM broker.Calls WHERE SenderLogin = @p1`, u.name))
	})

	t.Run("a procedure of another owner holds its queue until EXECUTE is granted", func(t *testing.T) {
		d := d.For(t)
		d.Run(`CREATE USER vendor WITHOUT LOGIN;
			GO
			CREATE SCHEMA theirs AUTHORIZATION vendor;
			GO
			CREATE PROCEDURE theirs.Work @Body nvarchar(200) AS RETURN;
			GO
			EXEC broker.DeclareQueue N'Mine', N'theirs.Work', @HistoryDays = 1; EXEC broker.Enqueue N'Mine', N'a';`)
		newUser(t, d, `ALTER ROLE broker_activator ADD MEMBER $`).Activate()
		testdb.WaitFor(d, "HELD", `SELECT State FROM broker.QueueHealth WHERE QueueName = N'Mine'`)
		d.Run(`GRANT EXECUTE ON theirs.Work TO broker_activator`)
		testdb.WaitFor(d, 1, `SELECT Attempts FROM broker.History WHERE QueueName = N'Mine'`)
	})
}
