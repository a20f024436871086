package brokertest_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/brokertest"
)

func TestEachDatabaseIsFreshAndHasTheBroker(t *testing.T) {
	t.Parallel()
	used, fresh := brokertest.New(t), brokertest.New(t)
	used.Run(t, "EXEC broker.DeclareQueue @Name = N'A';\nGO\nEXEC broker.DeclareQueue @Name = N'B';")

	for database, expected := range map[*brokertest.Database]int{used: 2, fresh: 0} {
		var queues int
		require.NoError(t, database.QueryRowContext(t.Context(), "SELECT COUNT(*) FROM broker.Queues;").Scan(&queues))
		require.Equal(t, expected, queues)
	}
}
