package tsql_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/tsql"
)

func TestLexReadsOneToken(t *testing.T) {
	for kind, texts := range map[tsql.Kind][]string{
		tsql.Space:      {" \t\r\n", "\u00a0"},
		tsql.Comment:    {"-- it's /* open", "/* a /* b */ ' */", "/*/ */"},
		tsql.Command:    {`:setvar Name "it's"`, `:R C:\it's.sql`, "!!dir"},
		tsql.Word:       {"select", "##t", "größe", "a@b$c", "$action", "$(Db)", "x$(a-b)_$(c)"},
		tsql.QuotedName: {"[a]]b -- c]", `"a""b"`},
		tsql.Variable:   {"@a", "@@ROWCOUNT", "@$(x)"},
		tsql.Number:     {"1", "1.", ".5", "1.5e-3", "1e"},
		tsql.Money:      {"$1.50", "$.5"},
		tsql.Binary:     {"0x", "0XaF0"},
		tsql.String:     {"''", "'it''s'", "N'a\nGO\n'"},
		tsql.Symbol:     {"<>", "+=", "::", ":", "€"},
	} {
		for _, text := range texts {
			tokens, err := tsql.Lex(text)
			require.NoError(t, err)
			require.Equal(t, []tsql.Token{{Kind: kind, Text: text, Line: 1}}, tokens)
		}
	}
}

func TestLexSeparatesTokensWithoutSpaces(t *testing.T) {
	tokens, err := tsql.Lex("@a=-1AS[b]x:r--c\ry")
	require.NoError(t, err)
	texts := make([]string, len(tokens))
	for i, token := range tokens {
		texts[i] = token.Text
	}
	require.Equal(t, []string{"@a", "=", "-", "1", "AS", "[b]", "x", ":", "r", "--c", "\r", "y"}, texts)
	require.Equal(t, 2, tokens[len(tokens)-1].Line)
}

func TestValueRemovesQuotes(t *testing.T) {
	for text, expected := range map[string]string{
		"N'it''s'": "it's", "[a]]b]": "a]b", `"a""b"`: `a"b`, "'a\\\r\nb\\c'": `ab\c`, "plain": "plain",
	} {
		tokens, err := tsql.Lex(text)
		require.NoError(t, err)
		require.Equal(t, expected, tokens[0].Value())
	}
}

func TestLexNamesWhatIsUnclosed(t *testing.T) {
	for text, expected := range map[string]string{
		"a\n'b''":         "line 2: the string",
		"\r\n\r\n[a]]":    "line 3: the quoted name",
		"/* a /* b */\nc": "line 1: the comment",
	} {
		_, err := tsql.Lex(text)
		require.ErrorContains(t, err, expected)
	}
}

func FuzzLex(f *testing.F) {
	f.Add("SELECT N'a''b', [c]]], 1.e+5, $1, 0xF /* /* */ */ -- d\r\n:setvar a b\n$(a)x")
	f.Fuzz(func(t *testing.T, script string) {
		tokens, err := tsql.Lex(script)
		if err != nil {
			var unclosed *tsql.UnclosedError
			require.ErrorAs(t, err, &unclosed)
			return
		}
		var joined strings.Builder
		for _, token := range tokens {
			require.Equal(t, joined.Len(), token.Offset)
			require.Equal(t, tsql.LineBreaks(joined.String())+1, token.Line)
			require.LessOrEqual(t, len(token.Value()), len(token.Text))
			joined.WriteString(token.Text)
		}
		require.Equal(t, script, joined.String())
	})
}
