package sandbox

import (
	"errors"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/sqlconn"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

func accounts(t *testing.T) *testdb.DB {
	t.Parallel()
	d := testdb.Empty(t)
	d.Run("CREATE TABLE Accounts (Id int PRIMARY KEY, Balance int NOT NULL); INSERT Accounts VALUES (1, 100), (2, 100);")
	return d
}

// blocked starts a script, and returns once it waits for a lock.
func blocked(d *testdb.DB, session *testdb.Session, script string) <-chan error {
	id := testdb.Value[int](session, "SELECT @@SPID")
	outcome := make(chan error, 1)
	go func() { outcome <- session.Try(script) }()
	d.WaitUntilBlocked(id)
	return outcome
}

func balances(d *testdb.DB) []int {
	return testdb.Column[int](d, "SELECT Balance FROM Accounts ORDER BY Id")
}

func TestWriteTransactionsOverlap(t *testing.T) {
	d := accounts(t)
	first, second := d.Session(), d.Session()
	first.Run("BEGIN TRANSACTION; UPDATE Accounts SET Balance = 1 WHERE Id = 1; INSERT Accounts VALUES (3, 3);")
	second.Run("BEGIN TRANSACTION; UPDATE Accounts SET Balance = 2 WHERE Id = 2; INSERT Accounts VALUES (4, 4); COMMIT;")
	first.Run("ROLLBACK")
	require.Equal(t, []int{100, 2, 4}, balances(d))
}

func TestSecondWriterOfARowWaitsAndSeesTheFirst(t *testing.T) {
	d := accounts(t)
	first := d.Session()
	first.Run("BEGIN TRANSACTION; UPDATE Accounts SET Balance = Balance + 1 WHERE Id = 1;")
	second := blocked(d, d.Session(), "UPDATE Accounts SET Balance = Balance * 2 WHERE Id = 1;")
	first.Run("COMMIT")
	require.NoError(t, <-second)
	require.Equal(t, []int{202, 100}, balances(d))
}

func TestSecondInserterOfAKeyWaitsForTheOutcome(t *testing.T) {
	d := accounts(t)
	first := d.Session()
	first.Run("BEGIN TRANSACTION; INSERT Accounts VALUES (3, 1);")
	second := blocked(d, d.Session(), "INSERT Accounts VALUES (3, 2);")
	first.Run("ROLLBACK")
	require.NoError(t, <-second)

	first.Run("BEGIN TRANSACTION; INSERT Accounts VALUES (4, 1);")
	second = blocked(d, d.Session(), "INSERT Accounts VALUES (4, 2);")
	first.Run("COMMIT")
	requireNumber(t, 2627, <-second)
}

func TestDeadlockHasOneVictim(t *testing.T) {
	d := accounts(t)
	first, second := d.Session(), d.Session()
	first.Run("BEGIN TRANSACTION; UPDATE Accounts SET Balance = 1 WHERE Id = 1;")
	second.Run("BEGIN TRANSACTION; UPDATE Accounts SET Balance = 2 WHERE Id = 2;")
	waiting := blocked(d, first, "UPDATE Accounts SET Balance = 1 WHERE Id = 2; COMMIT;")
	secondErr, firstErr := second.Try("UPDATE Accounts SET Balance = 2 WHERE Id = 1; COMMIT;"), <-waiting
	requireNumber(t, 1205, errors.Join(firstErr, secondErr))
	if firstErr == nil {
		require.Equal(t, []int{1, 1}, balances(d))
	} else {
		require.Equal(t, []int{2, 2}, balances(d))
	}
}

func TestReadPastSkipsRowsUnderUpdateLocks(t *testing.T) {
	d := accounts(t)
	testdb.Require(t, testdb.TableHints)
	const next = "BEGIN TRANSACTION; SELECT TOP (1) Id FROM Accounts WITH (UPDLOCK, READPAST, ROWLOCK) ORDER BY Id;"
	for _, expected := range [][]int{{1}, {2}, nil} {
		require.Equal(t, expected, testdb.Column[int](d.Session(), next))
	}
}

func TestLostConnectionRollsBackAndFreesLocks(t *testing.T) {
	d := accounts(t)
	lost := d.Session()
	lost.Run("BEGIN TRANSACTION; UPDATE Accounts SET Balance = 0 WHERE Id = 1;")
	waiting := blocked(d, d.Session(), "UPDATE Accounts SET Balance = Balance + 1 WHERE Id = 1;")
	sqlconn.Discard(lost.Conn.Conn)
	require.NoError(t, <-waiting)
	require.Equal(t, []int{101, 100}, balances(d))
}

func TestConcurrentTransfersLoseNoUpdate(t *testing.T) {
	d := accounts(t)
	const writers, transfers = 4, 25
	failures := make([]error, writers)
	var running sync.WaitGroup
	for i := range writers {
		running.Go(func() {
			for range transfers {
				failures[i] = errors.Join(failures[i], d.Try(`BEGIN TRANSACTION;
					UPDATE Accounts SET Balance = Balance - 1 WHERE Id = 1;
					UPDATE Accounts SET Balance = Balance + 1 WHERE Id = 2; COMMIT;`))
			}
		})
	}
	running.Wait()
	require.NoError(t, errors.Join(failures...))
	require.Equal(t, []int{100 - writers*transfers, 100 + writers*transfers}, balances(d))
}
