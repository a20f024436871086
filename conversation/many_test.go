package conversation_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/conversation"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

func TestEnqueueManyStoresEachItemAsGiven(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	d.Run(`EXEC broker.DeclareQueue N'Inbox', @MaxMessageBytes = 1000; EXEC broker.DeclareService N'Inbox', N'Inbox', N'DEFAULT';`)
	random := rand.New(rand.NewPCG(3, 5))
	pieces := []string{"a", " ", "'", "'); DROP TABLE x; --", "%", "%1E", "%25", "\x1e", "\x1f", ".", "é", "😀", `\`, "\n"}
	text := func() (joined string) {
		for range random.IntN(5) {
			joined += pieces[random.IntN(len(pieces))]
		}
		return joined
	}
	items := make([]conversation.Item, 1500)
	for i := range items {
		if items[i].OrderingKey = text(); i%3 == 0 {
			items[i].BinaryBody = append([]byte{byte(i)}, text()...)
		} else {
			items[i].Body = text()
		}
	}
	require.NoError(t, conversation.EnqueueMany(t.Context(), d, "Inbox", conversation.Batch{Items: items}))
	require.NoError(t, conversation.EnqueueMany(t.Context(), d, "Inbox", conversation.Batch{}))

	for expected, last := range map[error]conversation.Item{
		conversation.ErrMessageTooLarge: {Body: strings.Repeat("x", 1001)},
		conversation.ErrInvalidArgument: {OrderingKey: strings.Repeat("k", 201)},
	} {
		require.ErrorIs(t, conversation.EnqueueMany(t.Context(), d, "Inbox", conversation.Batch{Items: []conversation.Item{{Body: "good"}, last}}), expected)
	}
	assert.Equal(t, items, testdb.Rows[conversation.Item](d,
		`SELECT COALESCE(Body, N'') AS Body, BinaryBody, COALESCE(OrderingKey, N'') AS OrderingKey FROM broker.Messages ORDER BY MessageId`))
}
