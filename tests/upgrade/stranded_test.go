package upgrade_test

import (
	_ "embed"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

//go:embed testdata/stranded.sql
var stranded string

func TestUpgradeRecoversStrandedMessages(t *testing.T) {
	t.Parallel()
	d := testdb.Empty(t)
	d.Run(string(decompress(t, releasedScript)))
	d.Run(stranded)

	require.Zero(t, testdb.Activator(t, "install", "--dsn", d.DSN).Code)
	d.Activate()

	testdb.WaitFor(d, 2, "SELECT COUNT(*) FROM dbo.Done WITH (NOLOCK);")
	testdb.WaitFor(d, 3, "SELECT COUNT(*) FROM broker.ErroredMessages WHERE ErrorNumber = 51107;")
	require.ElementsMatch(t, []string{"suspended key", "left in the old queue"}, testdb.Column[string](d, "SELECT Item FROM dbo.Done;"))
	require.ElementsMatch(t, []string{"without a queue", "in no view", "without a sender"}, testdb.Column[string](d, "SELECT Body FROM broker.ErroredMessages;"))
}
