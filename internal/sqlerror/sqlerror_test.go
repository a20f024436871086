package sqlerror_test

import (
	"context"
	"errors"
	"net"
	"testing"

	mssql "github.com/microsoft/go-mssqldb"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/db"
	"github.com/tablebroker/tablebroker/internal/dbinfo"
	"github.com/tablebroker/tablebroker/internal/sqlerror"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

func TestCauseIsTheFirstError(t *testing.T) {
	t.Parallel()
	cause := mssql.Error{Number: 1205, Class: 13, Message: "deadlock", ProcName: "p", LineNo: 4}
	last := mssql.Error{Number: 266, Class: 16, Message: "count mismatch"}
	last.All = []mssql.Error{cause, last}

	require.EqualError(t, sqlerror.Explain(last), "deadlock (error 1205 in p, line 4)")
	require.True(t, sqlerror.HasNumber(sqlerror.Explain(last), 266))
	require.True(t, sqlerror.IsDeadlock(last))
	require.True(t, sqlerror.IsTransient(last))
	require.False(t, sqlerror.IsConnectionLost(last))
}

func TestAnOrdinaryErrorIsNotTransient(t *testing.T) {
	t.Parallel()
	_, err := testdb.Empty(t).ExecContext(t.Context(), "THROW 50007, N'no', 3;")

	cause, ok := sqlerror.Cause(err)
	require.True(t, ok)
	require.Equal(t, sqlerror.ServerError{Number: 50007, Severity: 16, State: cause.State, Message: "no", Line: 1}, cause)
	for _, err := range []error{err, nil, context.Canceled, context.DeadlineExceeded, errors.New("other")} {
		require.False(t, sqlerror.IsTransient(err), err)
	}
}

func TestAServerThatHangsUpIsALostConnection(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()

	_, err = db.Open(t.Context(), "sqlserver://u:hunter2@"+listener.Addr().String())

	require.True(t, sqlerror.IsConnectionLost(err), err)
	require.ErrorContains(t, err, listener.Addr().String())
	require.NotContains(t, err.Error(), "hunter2")
}

func TestLockTimeoutIsTransient(t *testing.T) {
	t.Parallel()
	d := testdb.Empty(t)
	d.Run("CREATE TABLE dbo.Counter (Number int); INSERT INTO dbo.Counter VALUES (0);")
	d.Session().Run("BEGIN TRANSACTION; UPDATE dbo.Counter SET Number = 1;")

	err := d.Session().Try("SET LOCK_TIMEOUT 50; UPDATE dbo.Counter SET Number = 2;")

	require.True(t, sqlerror.IsTransient(err), err)
}

func TestBabelfishReadOnlyErrorIsRecognised(t *testing.T) {
	t.Parallel()
	if testdb.Engine(t) != dbinfo.Babelfish {
		t.Skip("only Babelfish reports a read-only database without a number")
	}
	d := testdb.Empty(t)
	d.Run("CREATE TABLE dbo.Counter (Number int);")
	session := d.Session()
	session.Run("DECLARE @Setting varchar(9) = pg_catalog.set_config('default_transaction_read_only', 'on', 'false');")

	err := session.Try("INSERT INTO dbo.Counter VALUES (1);")

	require.True(t, sqlerror.IsReadOnly(err), err)
	require.False(t, sqlerror.IsReadOnly(session.Try("SELECT CAST('cannot execute INSERT in a read-only transaction' AS int);")))
}
