package async_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

func TestEqualValuesAreOneOrderingKey(t *testing.T) {
	t.Parallel()
	shared := testdb.New(t)
	shared.Run(notes)

	for i, example := range []struct {
		declaration string
		arguments   []string
		expected    []string
	}{
		{"nvarchar(20)", []string{"N'Acme'", "N'ACME  '", "N'acme'", "N'Acme 2'", "N'JOSÉ'", "N'josé'", "N'Jose'"}, []string{"acme", "acme 2", "josé", "jose"}},
		{"varchar(3)", []string{"'abcd'", "'ABCE'"}, []string{"abc"}},
		{"decimal(5, 2)", []string{"1.5", "1.50", "1.499"}, []string{"1.50"}},
		{"datetimeoffset(0)", []string{"'2024-02-03T12:00:00+02:00'", "'2024-02-03T10:00:00Z'"}, nil},
		{"float", []string{"0e0", "-0e0"}, nil},
	} {
		t.Run(example.declaration, func(t *testing.T) {
			d, name := shared.For(t), fmt.Sprint("dbo.Keyed", i)
			defineNoter(d, name, example.declaration)
			d.Run(`EXEC broker.MakeAsync @p1, @OrderingParameter = N'@Value'`, name)
			d.Run("EXEC " + name + "Async " + strings.Join(example.arguments, "; EXEC "+name+"Async "))
			keys := testdb.Column[string](d, `SELECT DISTINCT OrderingKey COLLATE Latin1_General_BIN2 FROM broker.Messages WHERE QueueName = @p1`, name)
			if example.expected == nil {
				assert.Len(t, keys, 1)
			} else {
				assert.ElementsMatch(t, example.expected, keys)
			}
		})
	}

	t.Run("random texts share a key whenever the engine holds them equal", func(t *testing.T) {
		d := shared.For(t)
		similar := [][]string{
			{"a", "A", "Ａ", "ａ", "á", "a\u0301", "Á"}, {"ß", "ss", "SS"}, {"ﬁ", "fi"}, {"σ", "Σ", "ς"}, {"я", "Я"},
			{"あ", "ア", "ｱ"}, {"が", "ガ", "ｶﾞ"}, {" ", "\u3000"}, {"", "\u200d"}, {"ա", "Ա"}, {"日"},
		}
		random, equalCount := rand.New(rand.NewPCG(3, 9)), 0
		for range 150 {
			var first, second string
			for range 1 + random.IntN(2) {
				spellings := similar[random.IntN(len(similar))]
				first, second = first+spellings[random.IntN(len(spellings))], second+spellings[random.IntN(len(spellings))]
			}
			keys := testdb.Column[string](d, `SELECT broker._FoldText(Spelling) FROM (VALUES (@p1), (@p2)) AS Pair (Spelling) WHERE @p1 = @p2`, first, second)
			if len(keys) == 2 && first != second {
				equalCount++
				assert.Equal(t, keys[0], keys[1], "%+q and %+q", first, second)
			}
		}
		assert.Greater(t, equalCount, 10)
	})

	t.Run("a call waits behind an errored call whose value differs in case", func(t *testing.T) {
		d := shared.For(t)
		d.Run(`CREATE PROCEDURE dbo.Charge @Customer nvarchar(20), @Amount int AS
			BEGIN
				IF @Amount < 0 THROW 50001, N'The amount is negative.', 1;
				EXEC dbo.Note @Customer;
			END;
			GO
			EXEC broker.MakeAsync N'dbo.Charge', @OrderingParameter = N'@Customer';
			GO
			EXEC dbo.ChargeAsync N'Acme', -1; EXEC dbo.ChargeAsync N'ACME', 1; EXEC dbo.ChargeAsync N'Other', 1;`)
		d.Activate()
		testdb.WaitFor(d, 1, `SELECT COUNT(*) FROM dbo.Notes WHERE Note = N'Other'`)
		testdb.WaitFor(d, 1, `SELECT COUNT(*) FROM broker.ErroredMessages WHERE QueueName = N'dbo.Charge'`)
		const countCharges = `SELECT COUNT(*) FROM dbo.Notes WHERE Note = N'ACME'`
		assert.Zero(t, testdb.Value[int](d, countCharges))
		d.Run(`EXEC broker.DiscardErrored @Queue = N'dbo.Charge'`)
		testdb.WaitFor(d, 1, countCharges)
	})
}
