package sandbox

import (
	"context"
	"database/sql"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/sandbox"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

func TestListensOnLoopbackUnlessToldOtherwise(t *testing.T) {
	t.Parallel()
	for _, listen := range []string{"", ":0"} {
		require.True(t, start(t, sandbox.Config{Listen: listen}).Bound().IP.IsLoopback())
	}
	_, err := sandbox.Start(sandbox.Config{Listen: "14333"})
	require.ErrorContains(t, err, "host:port")
}

func TestLogin(t *testing.T) {
	t.Parallel()
	const password = "p@ss; wörd/Ж"
	server := start(t, sandbox.Config{Password: password})
	ping := func(user, password, options string) error {
		dsn := url.URL{Scheme: "sqlserver", User: url.UserPassword(user, password), Host: server.Addr().String(), RawQuery: options}
		return open(t, dsn.String()).PingContext(t.Context())
	}
	require.NoError(t, ping("SA", password, ""))
	requireNumber(t, 18456, ping("sa", strings.ToUpper(password), ""))
	requireNumber(t, 18456, ping("sa", "", ""))
	requireNumber(t, 18456, ping("other", password, ""))
	requireNumber(t, 4060, ping("sa", password, "database=missing"))
	require.ErrorContains(t, ping("sa", password, "encrypt=true"), "certificate")
}

func TestEveryKindOfEncryptionAndPacketSize(t *testing.T) {
	t.Parallel()
	base, _, _ := strings.Cut(start(t, sandbox.Config{}).DSN(""), "?")
	text := strings.Repeat("many packets ", 10_000)
	for _, encryption := range []string{"encrypt=disable", "encrypt=false", "encrypt=true"} {
		for _, size := range []string{"512", "32767"} {
			pool := open(t, base+"?TrustServerCertificate=true&"+encryption+"&packet+size="+size)
			require.Equal(t, text, scalar[string](t, pool, "SELECT @p1", text))
		}
	}
}

func TestDriverTransactions(t *testing.T) {
	t.Parallel()
	pool := fresh(t, "CREATE TABLE t (n int)")
	for n, end := range []func(*sql.Tx) error{(*sql.Tx).Rollback, (*sql.Tx).Commit} {
		tx, err := pool.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelReadCommitted})
		require.NoError(t, err)
		exec(t, tx, "INSERT t VALUES (@p1)", n)
		require.Equal(t, 1, scalar[int](t, tx, "SELECT @@TRANCOUNT"))
		require.NoError(t, end(tx))
	}
	require.Equal(t, "1", scalar[string](t, pool, "SELECT STRING_AGG(n, ',') FROM t"))
}

func TestPoolResetsAConnection(t *testing.T) {
	t.Parallel()
	pool := fresh(t)
	pool.SetMaxOpenConns(1)
	session := scalar[int](t, pool, "CREATE TABLE #left (n int); BEGIN TRANSACTION; SELECT @@SPID")
	require.Equal(t, session, scalar[int](t, pool, "SELECT @@SPID WHERE @@TRANCOUNT = 0 AND OBJECT_ID('tempdb..#left') IS NULL"))
}

// whileRunning starts a batch that never ends, and returns once it is under way.
func whileRunning(ctx context.Context, t *testing.T, pool *sql.DB, conn *sql.Conn, endless string) <-chan error {
	exec(t, pool, "DROP TABLE IF EXISTS Started; CREATE TABLE Started (n int)")
	outcome := make(chan error, 1)
	go func() {
		_, err := conn.ExecContext(ctx, "BEGIN TRANSACTION; INSERT Started VALUES (1); "+endless)
		outcome <- err
	}()
	testdb.WaitUntil(t, "the batch to start", func() bool { return scalar[int](t, pool, "SELECT COUNT(*) FROM Started WITH (NOLOCK)") == 1 })
	return outcome
}

func connect(t *testing.T, pool *sql.DB) *sql.Conn {
	conn, err := pool.Conn(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func TestCancelStopsTheBatchButNotTheTransaction(t *testing.T) {
	t.Parallel()
	pool := fresh(t)
	conn := connect(t, pool)
	for _, endless := range []string{"WAITFOR DELAY '01:00'", "DECLARE @n int; WHILE 1 = 1 SET @n = 1"} {
		ctx, cancel := context.WithCancel(t.Context())
		outcome := whileRunning(ctx, t, pool, conn, endless)
		cancel()
		require.ErrorIs(t, <-outcome, context.Canceled)
		require.Equal(t, 1, scalar[int](t, conn, "SELECT @@TRANCOUNT"))
		exec(t, conn, "ROLLBACK")
	}
}

func TestCloseEndsRunningBatches(t *testing.T) {
	t.Parallel()
	server := start(t, sandbox.Config{})
	pool := open(t, server.DSN(""))
	outcome := whileRunning(t.Context(), t, pool, connect(t, pool), "WAITFOR DELAY '01:00'")
	require.NoError(t, server.Close())
	require.Error(t, <-outcome)
}

func TestRefusedRequestsLeaveTheConnectionUsable(t *testing.T) {
	t.Parallel()
	conn := connect(t, fresh(t))
	_, err := conn.ExecContext(t.Context(), "SELECT 1", make([]any, 2101)...)
	requireNumber(t, 8003, err)
	_, err = conn.ExecContext(t.Context(), "sp_execute", 99)
	requireNumber(t, 8179, err)
	require.Equal(t, 1, scalar[int](t, conn, "SELECT 1"))
}

func TestPreparedStatements(t *testing.T) {
	t.Parallel()
	conn := connect(t, fresh(t))
	var handle, doubled int32
	exec(t, conn, "sp_prepexec", sql.Named("handle", sql.Out{Dest: &handle}), "@n int, @doubled int OUTPUT", "SET @doubled = 2 * @n",
		sql.Named("n", 4), sql.Named("doubled", sql.Out{Dest: &doubled}))
	require.EqualValues(t, 8, doubled)
	exec(t, conn, "sp_execute", handle, sql.Named("n", 5), sql.Named("doubled", sql.Out{Dest: &doubled}))
	require.EqualValues(t, 10, doubled)
	exec(t, conn, "sp_unprepare", handle)
	_, err := conn.ExecContext(t.Context(), "sp_execute", handle)
	requireNumber(t, 8179, err)
}
