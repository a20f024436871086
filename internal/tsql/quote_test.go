package tsql_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/testdb"
	"github.com/tablebroker/tablebroker/internal/tsql"
)

func TestQuotedTextStaysText(t *testing.T) {
	t.Parallel()
	d := testdb.Empty(t)
	for _, text := range []string{"it's", "a]b[", "'; SELECT 1; --", "größe 😀"} {
		require.Equal(t, text, testdb.Value[string](d, "SELECT "+tsql.QuoteString(text)+";"))
	}
	require.Equal(t, testdb.Value[string](d, "SELECT QUOTENAME(@p1);", "a]; [b"), tsql.QuoteName("a]; [b"))
}
