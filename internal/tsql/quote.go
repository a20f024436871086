package tsql

import "strings"

// QuoteName returns one part of a name as a bracketed T-SQL identifier.
func QuoteName(name string) string {
	return "[" + strings.ReplaceAll(name, "]", "]]") + "]"
}

// QuoteString returns text as a T-SQL Unicode literal, for our own T-SQL and
// for names, where a parameter cannot stand. It is not for data: SQL Server
// drops a backslash at the end of a line.
func QuoteString(text string) string {
	return "N'" + strings.ReplaceAll(text, "'", "''") + "'"
}
