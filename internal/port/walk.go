package port

import (
	"slices"

	"github.com/tablebroker/tablebroker/internal/tsql"
)

// walk goes through a batch, with just enough context to tell a Broker statement from a name that looks like one.
type walk struct {
	*batch
	parentheses int
	cases       int
	branches    bool   // The batch so far has IF, WHILE or BEGIN, or is a module.
	schema      string // Of the module that the batch defines.
	// binaryBodies has the binary variables that a RECEIVE fills with a body, in lower case.
	binaryBodies map[string]bool
	hasEndpoint  bool // The batch mentions SERVICE_BROKER.
}

var (
	moduleKinds   = tsql.Words("PROCEDURE PROC TRIGGER FUNCTION VIEW")
	branchingKeys = tsql.Words("IF WHILE BEGIN")
)

func (b *batch) translateStatements() {
	w := &walk{batch: b, binaryBodies: map[string]bool{}, hasEndpoint: slices.Contains(b.keys, "SERVICE_BROKER")}
	if w.accept("CREATE OR ALTER", "CREATE", "ALTER") && moduleKinds[w.ahead(0).Key()] {
		if w.ahead(2).Is(".") {
			w.schema = w.ahead(1).Value()
		}
		defer func(outer bool) { w.inTransaction = outer }(w.inTransaction)
		w.branches, w.inTransaction = true, w.at("TRIGGER")
	}
	for w.pos = 0; w.pos < len(w.code); {
		if w.parentheses > 0 || w.cases > 0 || w.ahead(0).Kind != tsql.Word || w.ahead(-1).Is(".") || !w.translateOne() {
			w.step()
		}
	}
}

func (w *walk) step() {
	w.checkBodyConversion()
	switch key := w.keys[w.pos]; {
	case key == "(":
		w.parentheses++
	case key == ")":
		w.parentheses = max(0, w.parentheses-1)
	case key == ";":
		w.parentheses, w.cases = 0, 0
	case key == "CASE":
		w.cases++
	case key == "END":
		w.cases = max(0, w.cases-1)
	case w.at("BEGIN TRAN", "BEGIN TRANSACTION", "BEGIN DISTRIBUTED", "IMPLICIT_TRANSACTIONS ON"):
		w.inTransaction = true
	case key == "COMMIT" || key == "ROLLBACK":
		w.inTransaction = w.inTransaction && w.branches
	case branchingKeys[key]:
		w.branches = true
	}
	w.pos++
}

// translateOne reports whether it has dealt with a statement at the cursor, and has moved past it.
func (w *walk) translateOne() (done bool) {
	s := &statement{walk: w, start: w.pos}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case refusal:
			w.block(w.code[s.start], string(cause))
			// Going on from where the rule gave up keeps the whole walk linear.
			w.pos, done = max(w.pos, s.start+1), true
		default:
			panic(cause)
		}
	}()
	if w.at("ALTER DATABASE") {
		s.alterDatabase()
		return true
	}
	if !s.conversation() && !s.definition() && !s.permission() {
		w.pos = s.start
		return false
	}
	s.checkErrorTest()
	s.finish()
	return true
}
