package value

import (
	"bytes"
	"math/big"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"
)

const trials = 2000

var sampleTypes = []Type{
	BitType, TinyIntType, SmallIntType, IntType, BigIntType, {Kind: SmallMoney}, {Kind: Money}, {Kind: Real}, FloatType,
	DecimalType(38, 10), DecimalType(38, 38), DecimalType(5, 0), GUIDType,
	{Kind: Date}, {Kind: Time, Scale: 3}, {Kind: SmallDateTime}, DateTimeType, preciseType, zonedType,
	{Kind: Char, Length: 6}, VarCharType(Max), NVarCharType(6), {Kind: NVarChar, Length: 6, Collation: CaseSensitive},
	{Kind: NVarChar, Length: 6, Collation: BinaryOrder}, {Kind: Binary, Length: 4}, VarBinaryType(Max),
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomText(random *rand.Rand, longest int, pieces ...string) string {
	var text strings.Builder
	for range random.IntN(longest + 1) {
		text.WriteString(pick(random, pieces...))
	}
	return text.String()
}

// randomValue draws until it has a value that fits the type. One in twenty is NULL.
func randomValue(random *rand.Rand, t Type) Value {
	for random.IntN(20) > 0 {
		var source Value
		switch n := random.Int64() >> random.IntN(64) * pick[int64](random, 1, -1); {
		case t.Kind.IsNumber():
			source = NewDecimal(DecimalType(38, 19), decimal.New(n, -random.Int32N(20)))
		case t.Kind.IsTemporal():
			zone, _ := offsetZone(random.IntN(1681) - 840)
			source = NewTime(zonedType, timeOf(random.Int64N(3652059*ticksPerDay)).In(zone))
		case t.Kind.IsString():
			source = NewString(randomText(random, 4, "a", "A", "b", "é", "É", " ", "_", "1", "\x00", "Ж", "😀", "%", "[", "]"))
		default:
			source = NewBinary([]byte(randomText(random, 16, "\x00", "\x01", "\xFF")))
		}
		if v, err := Convert(source, t, DefaultStyle); err == nil {
			return v
		}
	}
	return Null(t)
}

func compared(t *testing.T, a, b Value) int {
	t.Helper()
	order, err := Compare(a, b)
	require.NoError(t, err)
	return order
}

func TestKeysSortAsValuesCompare(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 5 * trials {
		kind := pick(random, sampleTypes...)
		a, b := randomValue(random, kind), randomValue(random, kind)
		order := compared(t, a, b)
		if kind.Kind.IsNumber() && a.present && b.present {
			require.Equal(t, a.Decimal().Cmp(b.Decimal()), order, "%s: %s and %s", kind, a, b)
		}
		require.Equal(t, order, bytes.Compare(a.AppendKey(nil), b.AppendKey(nil)), "%s: %q and %q", kind, a, b)
		if order < 0 {
			require.Negative(t, bytes.Compare(NewInt(9).AppendKey(a.AppendKey(nil)), Value{}.AppendKey(b.AppendKey(nil))), "a later column decided")
		}
	}
}

func TestCellsLoseNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range trials {
		v := randomValue(random, pick(random, sampleTypes...))
		back := FromCell(v.Type, v.Cell())
		require.Equal(t, v.String(), back.String())
		require.Zero(t, compared(t, v, back))
	}
}

func TestValuesSurviveAsText(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for range 2 * trials {
		v := randomValue(random, pick(random, sampleTypes...))
		style := 2
		if v.Type.Kind.IsTemporal() {
			style = pick(random, 109, 113, 121, 126)
		} else if v.Type.Kind.IsFloat() {
			style = 3
		}
		text, err := Convert(v, NVarCharType(Max), style)
		require.NoError(t, err)
		back, err := Convert(text, v.Type, style)
		require.NoError(t, err, "%s in style %d: %s", v.Type, style, text)
		require.Zero(t, compared(t, v, back), "%s in style %d: %s came back as %s", v.Type, style, text, back)
	}
}

func TestAnyCodeUnitsSurvive(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for range trials {
		raw := []byte(randomText(random, 6, "a\x00", "\x3D\xD8", "\x00\xDE", "\xFF\xD7", "\xFD\xFF", "\xE9\x00"))
		v := NewString(DecodeUTF16(raw))
		require.Equal(t, string(raw), string(v.Bytes()))
		require.Equal(t, len(raw)/2, v.length())
		cut := random.IntN(v.length() + 1)
		require.Equal(t, v.text, join(NVarChar, v.slice(0, cut), v.slice(cut, v.length())))
		require.Equal(t, v.text, unquoteJSON(quoteJSON(v.text)))
	}
	for b := range 256 {
		require.Equal(t, []byte{byte(b)}, EncodeCodePage(DecodeCodePage([]byte{byte(b)})))
	}
}

func apply(op string, operands ...Value) (Value, error) {
	f, err := Operator(op, operands[0].Type, operands[1].Type)
	if err != nil {
		return Value{}, err
	}
	return f.Call(operands)
}

func TestLikeAgreesWithRegularExpressions(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	asRegexp := strings.NewReplacer("%", ".*", "_", ".")
	for range 5 * trials {
		text, pattern := randomText(random, 6, "a", "B", "c"), randomText(random, 4, "A", "b", "%", "_", "[a-b]", "[^c]")
		got, err := apply("LIKE", NewString(text), NewString(pattern))
		require.NoError(t, err)
		require.Equal(t, regexp.MustCompile("(?i)^"+asRegexp.Replace(pattern)+"$").MatchString(text), got.Int() == 1, "%q LIKE %q", text, pattern)
	}
}

func TestIntegerArithmeticIsExactOrOverflows(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	exact := map[string]func(z, x, y *big.Int) *big.Int{"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul, "/": (*big.Int).Quo, "%": (*big.Int).Rem}
	least, greatest := BigInt.Bounds()
	operand := func() int64 { return pick(random, least, greatest, -1, 1, random.Int64()>>random.IntN(63)|1) }
	for range trials {
		op, a, b := pick(random, "+", "-", "*", "/", "%"), operand(), operand()
		expected := exact[op](new(big.Int), big.NewInt(a), big.NewInt(b))
		got, err := apply(op, NewBigInt(a), NewBigInt(b))
		require.Equal(t, expected.IsInt64(), err == nil, "%d %s %d", a, op, b)
		if err == nil {
			require.Equal(t, expected.Int64(), got.Int())
		}
	}
}

func TestDateDiffUndoesDateAdd(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	for range trials {
		part := NewString(pick(random, "year", "quarter", "month", "week", "day", "hour", "minute", "second", "ms", "mcs"))
		start := NewTime(preciseType, time.Unix(random.Int64N(2e9), random.Int64N(1e9)).UTC())
		amount := random.IntN(2001) - 1000
		end, err := dateAdd(preciseType, []Value{part, NewInt(amount), start})
		require.NoError(t, err)
		difference, err := dateDiff(IntType, []Value{part, start, end})
		require.NoError(t, err)
		require.EqualValues(t, amount, difference.Int(), "%s from %s to %s", part, start, end)
	}
}

// requireSound fails unless the outcome is a numbered error or a value that fits the promised type.
func requireSound(t *testing.T, promised Type, v Value, err error, context ...any) {
	t.Helper()
	if err != nil {
		require.IsType(t, &Error{}, err, context...)
		return
	}
	require.Equal(t, promised, v.Type, context...)
	if promised.Kind.HasLength() && promised.Length != Max {
		require.LessOrEqual(t, v.length(), promised.Length, context...)
	}
	if v.present {
		require.Equal(t, v.String(), FromCell(promised, v.Cell()).String(), context...)
	}
}

func TestEveryFunctionIsSoundForAnyArguments(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	check := func(name string, count int, resolve func([]Type) (Function, error)) {
		args, types := make([]Value, count), make([]Type, count)
		for i := range args {
			args[i] = pick(random, randomValue(random, pick(random, sampleTypes...)), randomValue(random, TinyIntType), NewString(pick(random, "day", "ns", "$", "[1]", "UTC")), Value{})
			if args[i].Type.Length == Max {
				args[i].Type.Length = 100 // REPLICATE would build 256 MB.
			}
			types[i] = args[i].Type
		}
		f, err := resolve(types)
		var v Value
		if err == nil {
			v, err = f.Call(args)
		}
		requireSound(t, f.Type, v, err, "%s %v %q", name, types, args)
	}
	for range 300 {
		for _, family := range families {
			for name, b := range family {
				check(name, max(0, len(b.takes)-random.IntN(b.optional+1)), func(types []Type) (Function, error) { return b.resolve(name, types) })
			}
		}
		for _, op := range []string{"+", "-", "*", "/", "%", "&", "LIKE", "AT TIME ZONE"} {
			for range 10 {
				check(op, 2, func(types []Type) (Function, error) { return Operator(op, types...) })
			}
		}
	}
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{"-1.5e3", "2024-02-29T23:59:59.9999999+14:00", "Jan 2 06 3PM", `{"a":[1,"\ud83d"]}`, "$.a[1]", "<a b='1'/>", "[a]].b].c", "%*.*s[a-"} {
		f.Add(seed, `{"a":[1,2]}`, 103)
	}
	f.Fuzz(func(t *testing.T, first, second string, style int) {
		a, b := NewString(DecodeUTF16(EncodeUTF16(strings.ToValidUTF8(first, "")))), NewString(strings.ToValidUTF8(second, ""))
		for _, to := range append([]Type{{Kind: XML}}, sampleTypes...) {
			v, err := Convert(a, to, style%130)
			requireSound(t, to, v, err, to)
		}
		for _, name := range []string{"JSON_VALUE", "JSON_QUERY", "PATINDEX", "FORMATMESSAGE", "PARSENAME"} {
			for _, args := range [][]Value{{a, b}, {b, a}, {a, NewInt(1)}} {
				function, _, err := Builtin(name, []Type{args[0].Type, args[1].Type})
				require.NoError(t, err)
				v, err := function.Call(args)
				requireSound(t, function.Type, v, err, name)
			}
		}
	})
}
