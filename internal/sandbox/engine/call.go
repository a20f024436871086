package engine

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/tablebroker/tablebroker/internal/sandbox/catalog"
	"github.com/tablebroker/tablebroker/internal/sandbox/plan"
	"github.com/tablebroker/tablebroker/internal/sandbox/store"
	"github.com/tablebroker/tablebroker/internal/sandbox/syntax"
	"github.com/tablebroker/tablebroker/internal/sandbox/value"
)

const maxNesting = 32

var longText = value.NVarCharType(value.Max)

// argument is what a caller passes for one parameter.
type argument struct {
	plan.Argument
	name    string
	receive func(value.Value) // Set for OUTPUT. It gets a value of the argument's type.
	rows    *TableArgument    // From the client.
}

func (c compiler) execute(st *syntax.Execute) action {
	name := func(*frame) syntax.Name { return st.Procedure }
	if st.ProcedureVariable != "" {
		text := c.ScalarAs(&syntax.Variable{Name: st.ProcedureVariable}, longText)
		name = func(f *frame) syntax.Name { return procedureName(text(&f.Frame).Text()) }
	}
	args := make([]func(*frame) argument, len(st.Args))
	for i, arg := range st.Args {
		args[i] = c.argument(arg)
	}
	var status *plan.Variable
	if st.ReturnVariable != "" {
		status = new(c.Variable(st.ReturnVariable))
	}
	return func(f *frame) func() flow {
		s, passed := f.session, make([]argument, len(args))
		for i, arg := range args {
			passed[i] = arg(f)
		}
		callee := s.prepareCall(name(f), passed)
		s.request.count = s.rowCount
		return func() flow {
			return s.call(callee, func(returned int32) {
				if status != nil {
					f.Values[status.Index] = plan.Must(value.Assign(value.NewInt(int(returned)), status.Type))
				}
				if f.outer && s.request.capture == nil {
					s.send(func(sink Sink) { sink.ReturnStatus(returned) })
				}
			})
		}
	}
}

func (c compiler) argument(arg syntax.Argument) func(*frame) argument {
	if _, is := arg.Value.(*syntax.Default); is {
		return func(*frame) argument { return argument{name: arg.Name, Default: true} }
	}
	var v plan.Variable
	if variable, is := arg.Value.(*syntax.Variable); is {
		v = c.Variables[strings.ToLower(variable.Name)]
	} else if arg.Output {
		plan.Fail(179, "Cannot use the OUTPUT option when passing a constant to a stored procedure.")
	}
	if v.Table != nil {
		return func(f *frame) argument {
			return argument{name: arg.Name, Table: f.Table(v), Shape: v.Table.Table}
		}
	}
	eval := c.Scalar(arg.Value)
	return func(f *frame) argument {
		passed := argument{name: arg.Name, Value: eval(&f.Frame)}
		if arg.Output {
			passed.receive = func(result value.Value) { f.Values[v.Index] = result }
		}
		return passed
	}
}

func (c compiler) executeString(st *syntax.ExecuteString) action {
	parts := c.scalars(st.Parts)
	return func(f *frame) func() flow {
		var text strings.Builder
		for _, part := range parts(f) {
			text.WriteString(plan.Must(value.Assign(part, longText)).Text())
		}
		callee := f.session.dynamicFrame("", text.String(), nil)
		return func() flow { return f.session.call(callee, func(int32) {}) }
	}
}

func failNoProcedure(name string) { plan.Fail(2812, "Could not find stored procedure '%s'.", name) }

// prepareCall finds a procedure and binds its arguments.
func (s *Session) prepareCall(name syntax.Name, args []argument) *frame {
	if schema := strings.ToLower(name.Schema); schema == "" || schema == "sys" || schema == catalog.DefaultSchema {
		if strings.EqualFold(name.Object, "sp_executesql") {
			return s.executeSQL(args)
		}
		if p := s.systemProgram(strings.ToLower(name.Object)); p != nil {
			return s.callFrame(p, args)
		}
	}
	procedure := plan.Resolve(s, name)
	if procedure == nil {
		failNoProcedure(name.String())
	} else if procedure.Kind != catalog.Procedure {
		plan.Fail(2809, "The request for procedure '%s' failed because it is not a procedure.", name)
	}
	return s.callFrame(s.moduleProgram(procedure), args)
}

func (s *Session) executeSQL(args []argument) *frame {
	var texts [2]string
	for i, arg := range args[:min(len(args), len(texts))] {
		if kind := arg.Value.Type.Kind; !kind.IsUnicode() && kind != value.Untyped {
			plan.Fail(214, "Procedure expects parameter '%s' of type 'ntext/nchar/nvarchar'.", []string{"@statement", "@params"}[i])
		}
		texts[i] = arg.Value.Text()
	}
	return s.dynamicFrame(texts[1], texts[0], args[min(len(args), len(texts)):])
}

// dynamicFrame prepares dynamic SQL. A fault in its text is raised in its own scope, where the caller can catch it.
func (s *Session) dynamicFrame(parameters, text string, args []argument) *frame {
	var p *program
	err := plan.Catch(func() { p = s.batchProgram(parameters, text) })
	if _, blocked := errors.AsType[*store.BlockedError](err); blocked {
		plan.Raise(err)
	} else if err != nil {
		return s.callFrame(&program{native: func(*frame) flow { return s.fail(err, endsScope) }}, nil)
	}
	return s.callFrame(p, args)
}

func (s *Session) callFrame(p *program, args []argument) *frame {
	f := s.newFrame(p, s.request.frame)
	if f.depth = 1; f.caller != nil {
		f.depth += f.caller.depth
	}
	if f.depth > maxNesting {
		plan.Fail(217, "Maximum stored procedure, function, trigger, or view nesting level exceeded (limit %d).", maxNesting)
	}
	err := plan.Catch(func() { f.bind(args) })
	if sqlError, is := errors.AsType[*value.Error](err); is {
		if p.module != nil {
			sqlError.Procedure = p.module.FullName()
		}
		err = argumentError{sqlError}
	}
	plan.Check(err)
	return f
}

func (f *frame) bind(args []argument) {
	parameters, name := f.program.parameters, "sp_executesql"
	if f.program.module != nil {
		name = f.program.module.Name
	}
	if len(args) > len(parameters) {
		plan.Fail(8144, "Procedure or function %s has too many arguments specified.", name)
	}
	given := make([]*argument, len(parameters))
	for i, arg := range args {
		position := i
		if arg.name != "" {
			position = slices.IndexFunc(parameters, func(p parameter) bool { return strings.EqualFold(p.Name, arg.name) })
		}
		if position < 0 {
			plan.Fail(8145, "%s is not a parameter for procedure %s.", arg.name, name)
		} else if given[position] != nil {
			plan.Fail(8143, "Parameter '%s' was supplied multiple times.", parameters[position].Name)
		}
		given[position] = &args[i]
	}
	for i := range parameters {
		p, arg := &parameters[i], cmp.Or(given[i], &argument{Default: true})
		switch {
		case p.Table != nil:
			f.bindTable(p, arg)
		case !arg.Default:
			f.bindScalar(p, arg, arg.Value)
		case p.fallback != nil:
			f.bindScalar(p, arg, *p.fallback)
		case f.program.module == nil:
			plan.Fail(8178, "The parameterized query expects the parameter '%s', which was not supplied.", p.Name)
		default:
			plan.Fail(201, "Procedure or function '%s' expects parameter '%s', which was not supplied.", name, p.Name)
		}
	}
}

func (f *frame) bindScalar(p *parameter, arg *argument, v value.Value) {
	if arg.Table != nil || arg.rows != nil {
		plan.Fail(206, "Operand type clash: a table is incompatible with %s", p.Variable.Type.Kind)
	}
	f.Values[p.Index] = convertArgument(v, p.Variable.Type)
	if arg.receive == nil {
		return
	}
	if !p.Output {
		plan.Fail(8162, "The formal parameter \"%s\" was not declared as an OUTPUT parameter, but the actual parameter passed in requested output.", p.Name)
	}
	f.outputs = append(f.outputs, func() { arg.receive(convertArgument(f.Values[p.Index], arg.Value.Type)) })
}

func convertArgument(v value.Value, to value.Type) value.Value {
	if to.Kind == value.Untyped {
		return v
	}
	plan.Check(value.CheckAssign(v.Type, to))
	converted, err := value.Assign(v, to)
	if err != nil && to.Kind != value.XML {
		plan.Fail(8114, "Error converting data type %s to %s.", v.Type.Kind, to.Kind)
	}
	return plan.Must(converted, err)
}

func (f *frame) bindTable(p *parameter, arg *argument) {
	shape := p.Table.Table
	switch {
	case arg.Default:
	case arg.Shape == shape:
		f.Tables[p.Index] = arg.Table
	case arg.rows == nil:
		plan.Fail(206, "Operand type clash: the argument for %s is incompatible with %s", p.Name, p.Parameter.Type.Name)
	case len(arg.rows.Rows) > 0:
		names, rows := sentColumns(shape, arg.rows.Rows)
		(&plan.Compiler{Host: f.session}).Fill(&f.Frame, p.Table, f.Table(p.Variable), names, rows)
	}
}

// sentColumns leaves out the columns of a table-valued parameter that the client left to their defaults.
func sentColumns(shape *catalog.Table, sent []plan.Row) (names []string, rows []plan.Row) {
	if len(sent[0]) != len(shape.Columns) {
		plan.Fail(500, "Trying to pass a table-valued parameter with %d column(s) where the corresponding user-defined table type requires %d column(s).", len(sent[0]), len(shape.Columns))
	}
	names, rows = []string{}, make([]plan.Row, len(sent))
	for i, column := range shape.Columns {
		if sent[0][i].Type.Kind != value.Untyped {
			names = append(names, column.Name)
			for n := range rows {
				rows[n] = append(rows[n], sent[n][i])
			}
		}
	}
	return names, rows
}

// enter runs a module in a scope of its own.
func (s *Session) enter(f *frame) flow {
	settings, database := s.settings, s.database
	defer func() {
		s.dropTemporaries(&f.scope)
		s.request.frame, s.settings, s.database = f.caller, settings, database
	}()
	s.request.frame = f
	s.settings.xactAbort = settings.xactAbort || f.program.is(catalog.Trigger)
	return s.runBody(f)
}

// call runs a procedure or dynamic SQL. If it comes to its end, the caller gets its outputs and status.
func (s *Session) call(f *frame, returned func(status int32)) flow {
	const highestInformation = 10
	before := s.transaction.count
	next := s.enter(f)
	if next == throwing || next == aborting {
		return next
	}
	if next != leavingScope {
		status := int32(f.result.Int())
		if f.result.IsNull() && f.worst > highestInformation {
			status = int32(highestInformation - f.worst)
		}
		if err := plan.Catch(func() {
			for _, output := range f.outputs {
				output()
			}
			returned(status)
		}); err != nil {
			return s.fail(err, endsStatement)
		}
	}
	if s.transaction.count == before || s.settings.implicitTransactions {
		return onward
	}
	mismatch := value.Errorf(266, "Transaction count after EXECUTE indicates a mismatching number of BEGIN and COMMIT statements. Previous count = %d, current count = %d.", before, s.transaction.count)
	if mismatch.State = 2; f.program.module != nil {
		mismatch.Procedure = f.program.module.FullName()
	}
	return s.fail(mismatch, endsNothing)
}

// CallFunction runs a scalar function within a statement, which gets any error that it meets.
func (s *Session) CallFunction(function *catalog.Object, args []plan.Argument) value.Value {
	passed := make([]argument, len(args))
	for i, arg := range args {
		passed[i].Argument = arg
	}
	f, r := s.callFrame(s.moduleProgram(function), passed), s.request
	f.result = value.Null(function.Parameters[0].Type)
	if slices.Contains(function.Options, "RETURNS NULL ON NULL INPUT") &&
		slices.ContainsFunc(f.Values[:len(args)], value.Value.IsNull) {
		return f.result
	}
	status, count := s.status, r.count
	r.functions++
	next := s.enter(f)
	r.functions--
	if s.status, r.count = status, count; next == aborting {
		plan.Raise(r.thrown.cause)
	}
	return f.result
}
