package session

import (
	"strings"

	"github.com/tablebroker/tablebroker/internal/tsql"
)

var (
	// plainStatementKeywords start a batch that is not the call of a procedure by its bare name.
	plainStatementKeywords = tsql.Words(`ALTER BEGIN COMMIT CREATE DECLARE DELETE DROP EXEC EXECUTE IF INSERT MERGE PRINT RAISERROR RETURN
		ROLLBACK SAVE SELECT SET THROW TRUNCATE UPDATE WAITFOR WHILE WITH ( ;`)
	sessionKeywords = tsql.Words("CURSOR DBCC OPEN SETUSER USE")
)

// effect is a set of the ways in which statements may have changed their session.
type effect uint32

const (
	// directEffect is a SET option, a cursor, a temporary table or a change of database.
	directEffect effect = 1 << iota
	// callEffect is a call of dynamic SQL, or of any procedure but the broker's own. Options and temporary
	// tables end with such a call, but context, cursors and session locks do not.
	callEffect
)

func findEffect(batch string) (found effect) {
	tokens, err := tsql.Lex(batch)
	if err != nil {
		return directEffect
	}
	code := tsql.Code(tokens)
	if len(code) > 0 && !plainStatementKeywords[code[0].Key()] && !isBrokerCall(code) {
		found = callEffect
	}
	for i, token := range code {
		following := code[i+1:]
		switch key := token.Key(); {
		case sessionKeywords[key], token.IsName() && strings.HasPrefix(token.Value(), "#"), key == "SET" && isSessionOption(following):
			found |= directEffect
		case (key == "EXEC" || key == "EXECUTE") && !isBrokerCall(following):
			found |= callEffect
		}
	}
	return found
}

// isBrokerCall reports whether code starts with [@variable =] broker.name.
func isBrokerCall(code []tsql.Token) bool {
	if len(code) > 2 && code[0].Kind == tsql.Variable && code[1].Is("=") {
		code = code[2:]
	}
	return len(code) > 2 && code[0].IsName() && strings.EqualFold(code[0].Value(), "broker") && code[1].Is(".") && code[2].IsName() &&
		(len(code) == 3 || !code[3].Is("."))
}

// isSessionOption reports whether the code after SET is an option, and not an assignment to a variable or a column.
func isSessionOption(code []tsql.Token) bool {
	return len(code) > 1 && code[0].Kind == tsql.Word && !code[1].Is(".") && (code[1].Kind != tsql.Symbol || !strings.HasSuffix(code[1].Text, "="))
}
