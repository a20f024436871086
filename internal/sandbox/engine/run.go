package engine

import (
	"slices"
	"strings"

	"github.com/tablebroker/tablebroker/internal/sandbox/catalog"
	"github.com/tablebroker/tablebroker/internal/sandbox/plan"
	"github.com/tablebroker/tablebroker/internal/sandbox/store"
	"github.com/tablebroker/tablebroker/internal/sandbox/syntax"
	"github.com/tablebroker/tablebroker/internal/sandbox/value"
)

// flow says where control goes after a statement.
type flow int

const (
	onward flow = iota
	repeating
	breaking
	jumping // To request.label.
	returning
	leavingScope // An error has ended the batch or module, and its caller goes on.
	throwing     // request.thrown is on its way to a CATCH block.
	aborting     // The request is over.
)

// frame is a running batch or module.
type frame struct {
	plan.Frame
	scope
	session *Session
	program *program
	caller  *frame
	outer   bool // It is the client's own batch, whose scope is the session's.
	depth   int  // @@NESTLEVEL.
	line    int
	tries   int
	caught  *value.Error // In a CATCH block.
	worst   int          // The highest severity of its errors.
	result  value.Value  // What RETURN gave.
	outputs []func()     // Hand OUTPUT parameters to the caller.
}

// scope is what ends with a module.
type scope struct {
	temporaries map[string]*catalog.Object
	cursors     map[string]*cursor
	identity    value.Value
}

func (s *Session) newFrame(p *program, caller *frame) *frame {
	return &frame{
		Host: s, Values: slices.Clone(p.initial), Tables: make([]*store.Table, len(p.initial)),
		session: s, program: p, caller: caller,
	}
}

// lasting is the scope of the frame's temporary tables and SCOPE_IDENTITY.
func (f *frame) lasting() *scope {
	if f.outer {
		return &f.session.global
	}
	return &f.scope
}

func (s *Session) runBody(f *frame) flow {
	if f.program.native != nil {
		return f.program.native(f)
	}
	next := s.runAll(f, f.program.body)
	if next == jumping {
		return s.fail(value.Unsupported("GOTO into a block"), endsScope)
	}
	return next
}

func (s *Session) runAll(f *frame, statements []syntax.Statement) flow {
	for i := 0; i < len(statements); i++ {
		next := s.run(f, statements[i])
		if next == jumping {
			i = slices.IndexFunc(statements, func(statement syntax.Statement) bool {
				label, is := statement.(*syntax.Label)
				return is && strings.EqualFold(label.Name, s.request.label)
			})
		}
		if next != onward && (next != jumping || i < 0) {
			return next
		}
	}
	return onward
}

func (s *Session) run(f *frame, statement syntax.Statement) flow {
	switch st := statement.(type) {
	case nil, *syntax.Label, *syntax.DeclareTable:
		return onward
	case *syntax.Block:
		return s.runAll(f, st.Body)
	case *syntax.TryCatch:
		return s.tryCatch(f, st)
	case *syntax.Break:
		return breaking
	case *syntax.Continue:
		return repeating
	case *syntax.While:
		next := repeating
		for next == repeating {
			next = s.step(f, st)
		}
		if next == breaking {
			return onward
		}
		return next
	}
	return s.step(f, statement)
}

// step runs a statement that has an action.
func (s *Session) step(f *frame, statement syntax.Statement) flow {
	r := s.request
	if f.line = statement.StartLine(); r.functions == 0 {
		s.giveWay(func() {})
	}
	var rest func() flow
	err := s.Interrupted()
	if err == nil {
		err = s.perform(func() {
			r.count = 0
			act := s.actionFor(f.program, statement)
			s.beginImplicitly(statement)
			rest = act(f)
		})
	}
	reach := endsStatement
	if r.compiling {
		reach = endsScope
	}
	if saveErr := s.autocommit(); err == nil {
		err = saveErr
	}
	if err != nil {
		return s.fail(err, reach)
	}
	if s.status = (status{rowCount: r.count}); rest != nil {
		return rest()
	}
	return onward
}

func (s *Session) tryCatch(f *frame, block *syntax.TryCatch) flow {
	r := s.request
	f.tries, r.tries = f.tries+1, r.tries+1
	next := s.runAll(f, block.Try)
	f.tries, r.tries = f.tries-1, r.tries-1
	if next != throwing || r.thrown.escapes == f {
		return next
	}
	previous := f.caught
	f.caught = r.thrown.sqlError
	defer func() { f.caught = previous }()
	return s.runAll(f, block.Catch)
}

// caught is the error of the innermost running CATCH block, or nil.
func (s *Session) caught() *value.Error {
	for f := s.request.frame; f != nil; f = f.caller {
		if f.caught != nil {
			return f.caught
		}
	}
	return nil
}
