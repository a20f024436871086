// Package tsql handles T-SQL as text: it decodes files, cuts them into tokens,
// splits them at GO and quotes names and literals. It knows no grammar.
package tsql

import (
	"slices"
	"strings"
)

// Kind is the lexical class of a token.
type Kind int

// The kinds of token.
const (
	End        Kind = iota // The zero Token. Lex never returns it.
	Space                  // White space, line breaks included.
	Comment                // A -- comment without its line break, or a /* */ comment.
	Command                // A SQLCMD line, such as :setvar, without its line break.
	Word                   // A keyword or plain name. It may hold SQLCMD $(variables).
	QuotedName             // [name] or "name".
	Variable               // @name or @@name.
	Number                 // An integer, decimal or float, without a sign.
	Money                  // $12.50
	Binary                 // 0x1F
	String                 // 'text' or N'text'.
	Symbol                 // An operator, or any other single character.
)

// Token is a piece of a script. A script is exactly its tokens' texts in order.
type Token struct {
	Kind   Kind
	Text   string
	Offset int // In bytes.
	Line   int // Counted from 1.
}

// EndOffset returns the offset of the byte after the token.
func (t Token) EndOffset() int { return t.Offset + len(t.Text) }

// IsBlank reports whether the token is white space or a comment.
func (t Token) IsBlank() bool { return t.Kind == Space || t.Kind == Comment }

// Is reports whether the token is the given keyword, in any letter case, or the given symbol.
func (t Token) Is(text string) bool {
	// Equal lengths keep Unicode folding from matching the Kelvin sign to K.
	return (t.Kind == Word || t.Kind == Symbol) && len(t.Text) == len(text) && strings.EqualFold(t.Text, text)
}

// IsUnicode reports whether the token is an N'...' string.
func (t Token) IsUnicode() bool { return t.Kind == String && t.Text[0] != '\'' }

// In a string, a backslash at the end of a line joins it to the next.
var stringEscapes = strings.NewReplacer("''", "'", "\\\r\n", "", "\\\n", "")

// Value returns a string or quoted name without its quotes and escapes, and any other token as it is.
func (t Token) Value() string {
	if t.Kind == String {
		return stringEscapes.Replace(t.Text[strings.IndexByte(t.Text, '\'')+1 : len(t.Text)-1])
	}
	if t.Kind == QuotedName {
		closer := t.Text[len(t.Text)-1:]
		return strings.ReplaceAll(t.Text[1:len(t.Text)-1], closer+closer, closer)
	}
	return t.Text
}

// Key returns a word with its ASCII letters in upper case, a symbol as it is, and nothing for any other token.
func (t Token) Key() string {
	if t.Kind != Word && t.Kind != Symbol {
		return ""
	}
	return strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' {
			return r - 'a' + 'A'
		}
		return r
	}, t.Text)
}

// Code returns the tokens that are not blank.
func Code(tokens []Token) []Token { return slices.DeleteFunc(slices.Clone(tokens), Token.IsBlank) }
