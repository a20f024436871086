package operations_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/console"
	"github.com/tablebroker/tablebroker/internal/inspect"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

// withManyErrored has more errored messages than one search reads. They are filed as a set, which no activator would do in time.
func withManyErrored(t *testing.T) *testdb.DB {
	t.Helper()
	d := withShop(t)
	declare(d, "Many")
	d.Run(`DECLARE @Digits TABLE (N int);
		DECLARE @List broker.MessageList;
		INSERT INTO @Digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9), (10);
		INSERT INTO @List (Ordinal, Body)
		SELECT N, CONCAT(N'Order [', N, N']')
		FROM (SELECT a.N + 11 * b.N + 121 * c.N + 1331 * e.N AS N FROM @Digits AS a, @Digits AS b, @Digits AS c, @Digits AS e) AS Numbers WHERE N < 10100;
		EXEC broker.EnqueueMany N'Many', @List;
		INSERT INTO broker._Errored (MessageId, QueueId, Position, IsRefused, ErrorNumber, ErrorMessage, ErroredAt, Service)
		SELECT MessageId, QueueId, Position, 0, 50001 + MessageId % 3, N'Failed.', SYSUTCDATETIME(), N'Many' FROM broker._Messages;
		UPDATE broker._Messages SET StorageState = 1;`)
	return d
}

func TestPagesListEveryMatchOnce(t *testing.T) {
	t.Parallel()
	d := withManyErrored(t)
	database := open(t, d)
	all := testdb.Rows[struct {
		ID, Number int64
		Body       string
	}](d, `SELECT MessageId AS ID, ErrorNumber AS Number, Body FROM broker.ErroredMessages ORDER BY MessageId DESC`)
	random := rand.New(rand.NewPCG(8, 8))

	for _, search := range []inspect.Search{
		{Text: "ORDER [7]"}, {Text: "00]"}, {Text: "%"},
		{Queue: "Many", ErrorNumber: 50002},
		{ErrorNumber: 50003, Text: "[1"},
		{Before: all[len(all)-3].ID},
	} {
		var expected, got []int64
		for _, m := range all {
			if (search.ErrorNumber == 0 || m.Number == search.ErrorNumber) && (search.Before == 0 || m.ID < search.Before) &&
				strings.Contains(strings.ToLower(m.Body), strings.ToLower(search.Text)) {
				expected = append(expected, m.ID)
			}
		}
		for page := search; ; {
			list, err := console.ListErrored(t.Context(), database, page, 1+len(expected)/3+random.IntN(3), func(int, int64) {})
			require.NoError(t, err)
			for _, m := range list.Messages {
				got = append(got, m.MessageID)
			}
			if page.Before = list.NextBefore; page.Before == 0 {
				break
			}
		}
		assert.Equal(t, expected, got, "%+v", search)
	}
}
