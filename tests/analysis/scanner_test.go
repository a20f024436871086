package analysis_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/testdb"
	"github.com/tablebroker/tablebroker/internal/tsql"
)

type scannedToken struct {
	Line  int
	Token string
}

// The scanner does not join an N to its string, or the characters of an operator or a decimal.
var scannerPiece = regexp.MustCompile(`\d+|.`)

// lexTokens gives what the scanner must find, or false for text that the two read differently by design.
func lexTokens(text string) ([]scannedToken, bool) {
	tokens, err := tsql.Lex(text)
	if err != nil || !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\ufeff") {
		return nil, false
	}
	var expected []scannedToken
	for _, token := range tsql.Code(tokens) {
		pieces := []string{token.Text}
		switch token.Kind {
		case tsql.String:
			if body, isUnicode := strings.CutPrefix(token.Text, "N"); isUnicode {
				pieces = []string{"N", body}
			}
		case tsql.QuotedName:
		case tsql.Word, tsql.Variable:
			if len(token.Text) > 128 || strings.Contains(token.Text, "$(") {
				return nil, false
			}
		default:
			// SQLCMD lines, money, floats, binaries and symbols beyond ASCII have no part in the analysis.
			if token.Kind == tsql.Command || len(token.Text) > 128 ||
				strings.ContainsFunc(token.Text, func(r rune) bool { return r > '~' || r == '$' || unicode.IsLetter(r) }) {
				return nil, false
			}
			pieces = scannerPiece.FindAllString(token.Text, -1)
		}
		for _, piece := range pieces {
			expected = append(expected, scannedToken{token.Line, piece})
		}
	}
	return expected, true
}

// FuzzScanTokens compares the scanner in T-SQL with the lexer in Go.
func FuzzScanTokens(f *testing.F) {
	for _, text := range []string{"", "a", "--", "'", "1ROLLBACK", "'a''' [b]]] \"c\"\"\"", "/*/ */ a /**/ b /* /* */ -- */ c", "a\r\nb\rc\nd", "'%1F\x1f%25'"} {
		f.Add(text)
	}
	// Long texts put every kind of token across the borders of the scanner's window and page.
	random := rand.New(rand.NewPCG(*seed, 1))
	fragments := []string{
		" word ", " @v ", " #t ", " é ", " 12 ", " 1.5 ", "<>", "(", ";", " - ", " / ", "\t", "\u00a0", "\n", "\r\n", " 'it''s\r\n--' ", " N'😀' ", " [a]]/*] ", ` "q""" `,
		"-- ' \n", "/* a /* ' \n */ */", strings.Repeat(" ", 700), " '" + strings.Repeat("😀''", 1200) + "' ", "/*" + strings.Repeat("/**/\r\n", 150) + "*/",
	}
	for range 12 {
		var text strings.Builder
		for range 150 {
			text.WriteString(fragments[random.IntN(len(fragments))])
		}
		_, isComparable := lexTokens(text.String())
		require.True(f, isComparable)
		f.Add(text.String())
	}

	d := testdb.New(f)
	f.Fuzz(func(t *testing.T, text string) {
		scanned := testdb.Rows[scannedToken](d.For(t), `DECLARE @Tokens nvarchar(max) = broker._ScanTokens(@p1, 0);
			SELECT Line, broker._Unescape(Token) AS Token FROM broker._ListTokens(@Tokens) ORDER BY Ordinal`, strings.ReplaceAll(text, "\x00", " "))
		if expected, isComparable := lexTokens(text); isComparable {
			require.Equal(t, expected, scanned)
		}
	})
}
