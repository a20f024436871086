package sandbox

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/dbinfo"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

const noWait = "SET LOCK_TIMEOUT 0; "

// sandboxAccounts is for tests of what SQL Server does only under some of its settings or plans.
func sandboxAccounts(t *testing.T) *testdb.DB {
	if testdb.Engine(t) != dbinfo.Sandbox {
		t.Skip("this test is of the sandbox's own locking")
	}
	return accounts(t)
}

func TestWhatAReadSeesOfAnOpenTransaction(t *testing.T) {
	d := sandboxAccounts(t)
	d.Session().Run("BEGIN TRANSACTION; UPDATE Accounts SET Balance = 1 WHERE Id = 1; INSERT Accounts VALUES (3, 3);")
	for hint, expected := range map[string]int{"READCOMMITTED": 200, "NOLOCK": 104, "READPAST": 100} {
		require.Equal(t, expected, testdb.Value[int](d, "SELECT SUM(Balance) FROM Accounts WITH ("+hint+")"), hint)
	}
	d.Fails(1222, noWait+"SELECT Balance FROM Accounts WITH (READCOMMITTEDLOCK) WHERE Id = 3")
	d.Fails(650, "SELECT Balance FROM Accounts WITH (READPAST, HOLDLOCK)")

	d.Run("ALTER DATABASE CURRENT SET READ_COMMITTED_SNAPSHOT OFF")
	d.Fails(1222, noWait+"SELECT Balance FROM Accounts WHERE Id = 1")
	require.Equal(t, 100, testdb.Value[int](d, noWait+"SELECT Balance FROM Accounts WHERE Id = 2"))
}

func TestHoldLockKeepsAMissingKeyMissing(t *testing.T) {
	d := sandboxAccounts(t)
	d.Session().Run("BEGIN TRANSACTION; SELECT Balance FROM Accounts WITH (UPDLOCK, HOLDLOCK) WHERE Id = 7;")
	d.Fails(1222, noWait+"INSERT Accounts VALUES (7, 0)")
	d.Fails(1222, noWait+"SELECT Balance FROM Accounts WITH (UPDLOCK, HOLDLOCK) WHERE Id = 7")
	d.Run(noWait + "INSERT Accounts VALUES (8, 0)")
}

func TestSnapshotSeesThePastAndCannotChangeIt(t *testing.T) {
	d := sandboxAccounts(t)
	reader := d.Session()
	const sum = "SELECT SUM(Balance) FROM Accounts"
	reader.Fails(3952, "SET TRANSACTION ISOLATION LEVEL SNAPSHOT; "+sum)
	d.Run("ALTER DATABASE CURRENT SET ALLOW_SNAPSHOT_ISOLATION ON")
	reader.Run("BEGIN TRANSACTION; " + sum)
	d.Run("DELETE Accounts WHERE Id = 1; UPDATE Accounts SET Balance = 5; INSERT Accounts VALUES (1, 1);")
	require.Equal(t, 200, testdb.Value[int](reader, sum))
	reader.Fails(3960, "UPDATE Accounts SET Balance = 0 WHERE Id = 2")
	require.Equal(t, 6, testdb.Value[int](reader, sum))
	d.Session().Fails(3951, "BEGIN TRANSACTION; "+sum+"; SET TRANSACTION ISOLATION LEVEL SNAPSHOT; "+sum)
}

func TestWaiterDoesNotKeepARowThatNoLongerMatches(t *testing.T) {
	d := sandboxAccounts(t)
	first := d.Session()
	first.Run("BEGIN TRANSACTION; UPDATE Accounts SET Balance = 0 WHERE Id = 2;")
	second := blocked(d, d.Session(), `BEGIN TRANSACTION; DECLARE @rows int = 0;
		UPDATE Accounts SET Balance = 7, @rows += 1 WHERE Balance = 100; IF @rows <> 1 THROW 50000, 'counted twice', 1;`)
	first.Run("COMMIT")
	require.NoError(t, <-second)
	d.Run(noWait + "UPDATE Accounts SET Balance = 3 WHERE Id = 2")
}

func TestLowPriorityLosesADeadlock(t *testing.T) {
	d := sandboxAccounts(t)
	low, normal := d.Session(), d.Session()
	low.Run("SET DEADLOCK_PRIORITY LOW; BEGIN TRANSACTION; UPDATE Accounts SET Balance = 1 WHERE Id = 1;")
	normal.Run("BEGIN TRANSACTION; UPDATE Accounts SET Balance = 2 WHERE Id = 2;")
	victim := blocked(d, low, "UPDATE Accounts SET Balance = 1 WHERE Id = 2;")
	normal.Run("UPDATE Accounts SET Balance = 2 WHERE Id = 1; COMMIT;")
	requireNumber(t, 1205, <-victim)
	require.Equal(t, []int{2, 2}, balances(d))
}

func TestSchemaChangesAndWritersWaitForEachOther(t *testing.T) {
	d := sandboxAccounts(t)
	first, second := d.Session(), d.Session()
	first.Run("BEGIN TRANSACTION; INSERT Accounts VALUES (3, 3);")
	altered := blocked(d, second, "BEGIN TRANSACTION; ALTER TABLE Accounts ADD Owner int NULL;")
	first.Run("COMMIT")
	require.NoError(t, <-altered)

	const count = noWait + "SELECT COUNT(*) FROM Accounts"
	require.Equal(t, 3, testdb.Value[int](second, count))
	first.Fails(1222, count)
	second.Run("ROLLBACK")
	require.Equal(t, 3, testdb.Value[int](first, count))
}

func TestApplicationLocks(t *testing.T) {
	d := sandboxAccounts(t)
	first, second := d.Session(), d.Session()
	lock := func(on *testdb.Session, arguments string) int {
		return testdb.Value[int](on, "DECLARE @r int; EXEC @r = sp_getapplock 'a', "+arguments+", 0; SELECT @r;")
	}
	require.Equal(t, -999, lock(first, "'Shared', 'Transaction'"))
	first.Run("BEGIN TRANSACTION")
	require.Equal(t, 0, lock(first, "'Shared', 'Transaction'"))
	require.Equal(t, -1, lock(second, "'Exclusive', 'Session'"))
	require.Equal(t, 0, lock(second, "'Shared', 'Session'"))
	first.Run("COMMIT")
	require.Equal(t, 0, lock(second, "'Exclusive', 'Session'"))

	const release = "EXEC sp_releaseapplock 'a', 'Session'"
	second.Run(release)
	waiter := blocked(d, first, "EXEC sp_getapplock 'a', 'Shared', 'Session'")
	second.Run(release)
	require.NoError(t, <-waiter)
	second.Fails(1223, release)
}

func TestKillRollsBackIdleAndWaitingSessions(t *testing.T) {
	d := sandboxAccounts(t)
	idle, waiting := d.Session(), d.Session()
	kill := func(session *testdb.Session) string {
		return fmt.Sprint("KILL ", testdb.Value[int](session, "SELECT @@SPID"))
	}
	killIdle, killWaiting := kill(idle), kill(waiting)
	idle.Run("BEGIN TRANSACTION; UPDATE Accounts SET Balance = 1 WHERE Id = 1;")
	outcome := blocked(d, waiting, "BEGIN TRANSACTION; DELETE Accounts WHERE Id = 2; DELETE Accounts; COMMIT;")
	d.Run(killWaiting)
	require.Error(t, <-outcome)
	d.Run(killIdle + "; UPDATE Accounts SET Balance += 1;")
	require.Equal(t, []int{101, 101}, balances(d))
}
