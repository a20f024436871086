package value

import (
	"math"
	"strings"
)

// Aggregate is an aggregate function, resolved for the types of its arguments.
type Aggregate struct {
	Type Type
	New  func() Accumulator
}

// Accumulator aggregates the rows of one group.
type Accumulator interface {
	Add(args []Value) error
	Result() (Value, error)
}

// BuiltinAggregate resolves an aggregate by its name in any letter case. COUNT(*) has no arguments.
func BuiltinAggregate(name string, args []Type) (a Aggregate, found bool, err error) {
	name = strings.ToLower(name)
	expectedCount, t := 1, append(args, IntType)[0]
	valid := t.Kind.IsNumber() && t.Kind != Bit
	switch name {
	case "count", "count_big":
		expectedCount, valid, t = min(len(args), 1), true, map[string]Type{"count": IntType, "count_big": BigIntType}[name]
		a.New = func() Accumulator { return &counter{t: t} }
	case "min", "max":
		valid = t.Kind != Bit && t.Kind != XML
		a.New = func() Accumulator {
			return &extreme{best: Null(t), direction: map[string]int{"min": -1, "max": 1}[name]}
		}
	case "sum", "avg":
		if t, _ = widestDecimal([]Type{aNumber(t)}); name == "avg" && t.Kind.IsDecimal() {
			t.Scale = max(t.Scale, 6)
		}
		a.New = func() Accumulator { return &total{sum: Null(t), average: name == "avg"} }
	case "stdev", "stdevp", "var", "varp":
		t = FloatType
		a.New = func() Accumulator { return &spread{root: name[0] == 's', sample: !strings.HasSuffix(name, "p")} }
	case "string_agg":
		if expectedCount, valid = 2, true; !t.Kind.IsString() {
			t = NVarCharType(4000)
		}
		t, _ = longString([]Type{t})
		a.New = func() Accumulator { return &joiner{t: t} }
	default:
		return a, false, nil
	}
	if a.Type = t; len(args) != expectedCount {
		err = Errorf(174, "The %s function requires %d argument(s).", name, expectedCount)
	} else if !valid {
		err = invalidOperand(args[0], name)
	}
	return a, true, err
}

type counter struct {
	t     Type
	count int64
}

func (c *counter) Add(args []Value) error {
	if len(args) == 0 || !args[0].IsNull() {
		c.count++
	}
	return nil
}

func (c *counter) Result() (Value, error) { return fitInteger(c.t, c.count) }

type extreme struct {
	best      Value
	direction int
}

func (e *extreme) Add(args []Value) error {
	order, err := Compare(args[0], e.best)
	if !args[0].IsNull() && (e.best.IsNull() || order == e.direction) {
		e.best = args[0]
	}
	return err
}

func (e *extreme) Result() (Value, error) { return e.best, nil }

type total struct {
	sum     Value
	count   int64
	average bool
}

func (s *total) Add(args []Value) (err error) {
	if !args[0].IsNull() {
		s.count++
		s.sum, err = s.apply("+", args[0])
	}
	return err
}

func (s *total) Result() (Value, error) {
	if s.average && s.count > 0 {
		return s.apply("/", NewBigInt(s.count))
	}
	return s.sum, nil
}

func (s *total) apply(op string, operand Value) (Value, error) {
	switch t := s.sum.Type; {
	case t.Kind.IsInteger():
		return integerOperation(op, t, s.sum.number, operand.number)
	case t.Kind.IsFloat():
		return floatOperation(op, t, s.sum.Float(), operand.Decimal().InexactFloat64())
	default:
		return exactOperation(op, t, s.sum.exact, operand.Decimal())
	}
}

// spread is the variance or its root, by Welford's method.
type spread struct {
	count, mean, squares float64
	root, sample         bool
}

func (s *spread) Add(args []Value) error {
	if !args[0].IsNull() {
		s.count++
		deviation := args[0].Decimal().InexactFloat64() - s.mean
		s.mean += deviation / s.count
		s.squares += deviation * deviation * (s.count - 1) / s.count
	}
	return nil
}

func (s *spread) Result() (Value, error) {
	divisor := s.count
	if s.sample {
		divisor--
	}
	switch {
	case divisor <= 0:
		return Null(FloatType), nil
	case s.root:
		return fitFloat(FloatType, math.Sqrt(s.squares/divisor))
	}
	return fitFloat(FloatType, s.squares/divisor)
}

type joiner struct {
	t     Type
	parts []string
}

func (j *joiner) Add(args []Value) error {
	item, err := Assign(args[0], Type{Kind: j.t.Kind, Length: Max})
	if !item.IsNull() {
		j.parts = append(j.parts, args[1].text, item.text)
	}
	return err
}

func (j *joiner) Result() (Value, error) {
	if j.parts == nil {
		return Null(j.t), nil
	}
	text := join(j.t.Kind, j.parts[1:]...)
	if j.t.Length != Max && Len16(text) > j.t.Length {
		return Null(j.t), Errorf(9829, "STRING_AGG aggregation result exceeded the limit of 8000 bytes. Use LOB types to avoid result truncation.")
	}
	return fitText(j.t, text)
}
