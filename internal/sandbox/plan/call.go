package plan

import (
	"slices"
	"strings"

	"github.com/tablebroker/tablebroker/internal/sandbox/catalog"
	"github.com/tablebroker/tablebroker/internal/sandbox/metadata"
	"github.com/tablebroker/tablebroker/internal/sandbox/syntax"
	"github.com/tablebroker/tablebroker/internal/sandbox/value"
)

func (c *Compiler) call(call *syntax.Call, sc *scope) scalar {
	name := strings.ToUpper(call.Name.String())
	switch {
	case call.Over != nil:
		return c.window(name, call, sc)
	case aggregates[name]:
		return c.aggregate(name, call, sc)
	case call.Star || call.Distinct || call.WithinGroup != nil:
		Refuse("the aggregate " + name)
	case call.Name.Schema != "":
		return c.userCall(call, sc)
	}
	if name == "COALESCE" || name == "ISNULL" || name == "NULLIF" {
		defer c.barSequences(true)()
	}
	args := c.scalars(sc, call.Args...)
	if name == "SQL_VARIANT_PROPERTY" && len(args) == 2 {
		args[0] = c.variant(call.Args[0], sc)
	}
	if name == "ISNULL" && len(args) == 2 {
		if args[0].typ.Kind != value.Untyped {
			args[1] = args[1].as(args[0].typ)
		}
		return coalesce(args)
	} else if name == "COALESCE" {
		return coalesce(args)
	}
	if function, found := c.Host.Function(name); found {
		return c.hostCall(name, function, args)
	}
	function, found, err := value.Builtin(name, typesOf(args))
	if Check(err); !found {
		Fail(195, "'%s' is not a built-in function that the sandbox recognizes.", call.Name)
	}
	result := c.apply(function, args)
	if result.json = name == "JSON_QUERY"; len(args) == 0 && function.Type != value.GUIDType {
		// As on SQL Server, the clock and RAND() are read once for all rows.
		eval := result.eval
		once := c.memoize(nil, func(e *env) *cached { return &cached{values: Row{eval(e)}} })
		result.eval = func(e *env) value.Value { return once(e).values[0] }
	}
	return result
}

// coalesce does not compute the arguments that it does not need.
func coalesce(args []scalar) scalar {
	if len(args) < 2 {
		Fail(189, "The coalesce function requires 2 or more arguments.")
	}
	t := unify(args)
	t.nullable = !slices.ContainsFunc(args, func(s scalar) bool { return !s.nullable })
	return scalar{t, func(e *env) (v value.Value) {
		for _, arg := range args {
			if v = arg.eval(e); !v.IsNull() {
				break
			}
		}
		return v
	}}
}

func (c *Compiler) hostCall(name string, function metadata.Function, args []scalar) scalar {
	if len(args) < function.MinArgs || len(args) > function.MaxArgs {
		Fail(189, "The %s function requires %d to %d arguments.", strings.ToLower(name), function.MinArgs, function.MaxArgs)
	}
	c.volatile = true
	return computed(function.Type, func(e *env) value.Value {
		return Must(value.Convert(Must(function.Call(e.Host, evalAll(e, args))), function.Type, value.DefaultStyle))
	})
}

func (c *Compiler) userCall(call *syntax.Call, sc *scope) scalar {
	function := Resolve(c.Host, call.Name)
	if function == nil || function.Kind != catalog.ScalarFunction {
		Fail(4121, "Cannot find either column \"%s\" or the user-defined function or aggregate \"%s\", or the name is ambiguous.", call.Name.Schema, call.Name)
	}
	checkArgumentCount(call.Name, len(call.Args), len(function.Parameters)-1)
	args := make([]func(*env) Argument, len(call.Args))
	for i, arg := range call.Args {
		args[i] = c.argument(arg, function.Parameters[i+1], sc)
	}
	c.volatile = true
	return computed(function.Parameters[0].Type, func(e *env) value.Value {
		passed := make([]Argument, len(args))
		for i, arg := range args {
			passed[i] = arg(e)
		}
		return e.Host.CallFunction(function, passed)
	})
}

func (c *Compiler) argument(expr syntax.Expr, parameter catalog.Parameter, sc *scope) func(*env) Argument {
	if isDefault(expr) {
		return func(*env) Argument { return Argument{Default: true} }
	}
	if parameter.ReadOnly {
		v := c.tableArgument(expr, c.Host.Database().ByID(parameter.UserType))
		return func(e *env) Argument { return Argument{Table: e.Table(v), Shape: v.Table.Table} }
	}
	passed := c.scalar(expr, sc).as(parameter.Type)
	return func(e *env) Argument { return Argument{Value: passed.eval(e)} }
}

func (c *Compiler) tableArgument(expr syntax.Expr, tableType *catalog.Object) (v Variable) {
	if variable, is := expr.(*syntax.Variable); is {
		v = c.Variables[strings.ToLower(variable.Name)]
	}
	if v.Table == nil || v.Table.Table != tableType.Table {
		Fail(206, "Operand type clash: the argument is incompatible with %s", tableType.Name)
	}
	return v
}

func isDefault(expr syntax.Expr) bool {
	_, is := expr.(*syntax.Default)
	return is
}

func checkArgumentCount(function syntax.Name, given, declared int) {
	if given < declared {
		Fail(313, "An insufficient number of arguments were supplied for the procedure or function %s.", function)
	}
	if given > declared {
		Fail(8144, "Procedure or function %s has too many arguments specified.", function)
	}
}
