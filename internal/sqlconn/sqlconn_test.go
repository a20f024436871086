package sqlconn_test

import (
	"database/sql"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/sqlconn"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

func TestWithSessionUndoesAnOpenTransaction(t *testing.T) {
	t.Parallel()
	d := testdb.Empty(t)
	d.Run("CREATE TABLE dbo.Ids (Id int PRIMARY KEY);")

	require.NoError(t, sqlconn.WithSession(t.Context(), d.DB.DB, func(conn *sql.Conn) error {
		_, err := conn.ExecContext(t.Context(), "BEGIN TRANSACTION; INSERT INTO dbo.Ids VALUES (1);")
		return err
	}))

	require.Zero(t, d.Stats().OpenConnections)
	d.Run("INSERT INTO dbo.Ids VALUES (1);")
}
