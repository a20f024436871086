package tsql_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/tsql"
)

func TestSplit(t *testing.T) {
	// Each batch is shown as line, count and text.
	for script, expected := range map[string][]string{
		"":                            nil,
		"GO\n-- only a comment\ngo":   nil,
		"a\nGO\nb":                    {"1 1 a\n", "3 1 b"},
		"a\r\n go 3 -- c\r\n\r\nb":    {"1 3 a\r\n ", "3 1 \r\nb"},
		"a\rGo\rb\r":                  {"1 1 a\r", "3 1 b\r"},
		"a\nGO /* c\n */\nb":          {"1 1 a\n", "2 1 /* c\n */\nb"},
		"a GO\nGO TO\nGOTO x\n[GO]":   {"1 1 a GO\nGO TO\nGOTO x\n[GO]"},
		"'\nGO\n' /* /* */\nGO\n*/ b": {"1 1 '\nGO\n' /* /* */\nGO\n*/ b"},
	} {
		batches, err := tsql.Split(script)
		require.NoError(t, err)
		var got []string
		for _, batch := range batches {
			got = append(got, fmt.Sprintf("%d %d %s", batch.Line, batch.Repeat, batch.Text))
		}
		require.Equal(t, expected, got, "%q", script)
	}
}

func TestSplitRefusesABadCount(t *testing.T) {
	for _, count := range []string{"0", "1.5", "99999999999"} {
		_, err := tsql.Split("a\nGO " + count)
		require.ErrorContains(t, err, "line 2: the count after GO")
	}
}

func FuzzSplit(f *testing.F) {
	f.Add("a\r\nGO 2 -- c\r\n'\nGO\n'\ngo /* \n */ b")
	f.Fuzz(func(t *testing.T, script string) {
		batches, err := tsql.Split(script)
		if err != nil {
			return
		}
		end := 0
		for _, batch := range batches {
			require.GreaterOrEqual(t, batch.Offset, end)
			end = batch.Offset + len(batch.Text)
			require.Equal(t, script[batch.Offset:end], batch.Text)
			require.Equal(t, tsql.LineBreaks(script[:batch.Offset])+1, batch.Line)
			again, err := tsql.Split(batch.Text)
			require.NoError(t, err)
			require.Equal(t, []tsql.Batch{{Text: batch.Text, Line: 1, Repeat: 1}}, again)
		}
	})
}
