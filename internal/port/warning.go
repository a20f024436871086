package port

import (
	"strings"

	"github.com/tablebroker/tablebroker/internal/tsql"
)

var statementKeywords = tsql.Words("; SELECT INSERT UPDATE DELETE SET DECLARE EXEC EXECUTE IF WHILE BEGIN END PRINT RAISERROR THROW RETURN GOTO COMMIT ROLLBACK")

// checkErrorTest warns if the statement after a Broker statement reads @@ERROR, which expects the batch to go on after an error.
func (s *statement) checkErrorTest() {
	next := s.pos
	for s.token(next).Is(";") {
		next++
	}
	for i := next + 1; len(s.steps) > 0 && i < len(s.code) && !statementKeywords[s.keys[i]]; i++ {
		if strings.EqualFold(s.code[i].Text, "@@ERROR") {
			s.script.warn(s.code[i], "this test of @@ERROR will not see an error of the Broker statement before it: the broker's procedures throw, "+
				"which ends the batch. Put the statement in BEGIN TRY, and this branch in BEGIN CATCH")
			return
		}
		if s.ahead(i - s.pos).Is("CONVERSATION") { // Another Broker statement has begun.
			return
		}
	}
}

// noteBinaryBody remembers the variable if the cursor is at the message_body of "@variable = message_body", and the variable is binary.
func (w *walk) noteBinaryBody() {
	if w.atBodyColumn() && w.ahead(-1).Is("=") && w.classOfVariable(w.ahead(-2)) == binaryBody {
		w.binaryBodies[strings.ToLower(w.ahead(-2).Text)] = true
	}
}

// checkBodyConversion warns if a body's bytes are read as Unicode or xml outside a RECEIVE, where the translation cannot pass the text instead.
func (w *walk) checkBodyConversion() {
	isBinaryVariable := w.ahead(0).Kind == tsql.Variable && w.binaryBodies[strings.ToLower(w.ahead(0).Text)]
	// The translation's own conversion follows message_text.
	if !isBinaryVariable && (!w.atBodyColumn() || w.ahead(-4).Text == textColumn.name) {
		return
	}
	first := 0
	if w.ahead(-1).Is(".") {
		first = -2
	}
	if class := w.classOfDestination(first); class == unicodeBody || class == xmlBody {
		w.warn(w.ahead(0), "on Babelfish this conversion of "+w.ahead(0).Text+" loses the characters outside the server's code page, and fails for xml. "+
			"There, convert message_body in the RECEIVE itself, or read message_text in broker.QueueContents")
	}
}
