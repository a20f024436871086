package session_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/dbinfo"
	"github.com/tablebroker/tablebroker/internal/session"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

func TestBabelfishIsResetOnlyIfACallLeftState(t *testing.T) {
	if testdb.Engine(t) != dbinfo.Babelfish {
		t.Skip("other engines reset the session after every call")
	}
	pool, err := session.NewPool(testdb.Empty(t).DSN)
	require.NoError(t, err)
	for statement, expectsReset := range map[string]bool{
		"SELECT 1;":              false,
		"SET CONTEXT_INFO 0x41;": true,
		"EXEC sp_getapplock ''reset test'', ''Exclusive'', ''Session'';": true,
	} {
		s, err := pool.Open(t.Context())
		require.NoError(t, err)
		t.Cleanup(s.Close)
		// A reset undoes this setting, which does not count as a change itself.
		_, err = s.ExecContext(t.Context(), "DECLARE @Setting varchar(9) = pg_catalog.set_config('lock_timeout', '777', 'false'); EXEC ('"+statement+"');")
		require.NoError(t, err)
		require.True(t, s.Changed())

		require.NoError(t, s.ResetIfChanged(t.Context()))

		var lockTimeout string
		var lockCount int
		require.NoError(t, s.QueryRowContext(t.Context(), `SELECT CAST(pg_catalog.current_setting('lock_timeout') AS varchar(20)), COUNT(*) FROM pg_catalog.pg_locks
			WHERE pid = @@SPID AND CAST(locktype AS varchar(64)) = 'advisory' AND CAST(mode AS varchar(64)) = 'ExclusiveLock'`).Scan(&lockTimeout, &lockCount))
		require.Equal(t, expectsReset, lockTimeout != "777ms", statement)
		require.Zero(t, lockCount, statement)
		require.False(t, s.Changed())
	}
}
