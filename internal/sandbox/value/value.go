package value

import (
	"math"
	"time"
	"uuid"

	"github.com/shopspring/decimal"
)

// Value is an immutable value with its type. The zero Value is the literal NULL.
//
// Constructors that take a Type trust that the value fits it. [Convert] checks.
type Value struct {
	Type Type

	present bool
	offset  int16           // Minutes east of UTC, in a datetimeoffset.
	number  int64           // An integer, a float's bits, or ticks since 0001-01-01 (in UTC, for a datetimeoffset).
	text    string          // A string, xml, a binary, or a uniqueidentifier in the order in which it is written.
	exact   decimal.Decimal // A decimal or money.
}

// Null is the NULL of a type.
func Null(t Type) Value { return Value{Type: t} }

// NewInteger is a value of bit or of an integer type.
func NewInteger(t Type, n int64) Value { return Value{Type: t, present: true, number: n} }

// NewInt is an int.
func NewInt(n int) Value { return NewInteger(IntType, int64(n)) }

// NewBigInt is a bigint.
func NewBigInt(n int64) Value { return NewInteger(BigIntType, n) }

// NewBit is a bit.
func NewBit(set bool) Value {
	if set {
		return NewInteger(BitType, 1)
	}
	return NewInteger(BitType, 0)
}

// NewFloat is a real or a float.
func NewFloat(t Type, f float64) Value {
	if f == 0 {
		f = 0 // T-SQL has no negative zero.
	}
	return NewInteger(t, int64(math.Float64bits(f))) //nolint:gosec // Only the bits are kept.
}

// NewDecimal is a decimal or money.
func NewDecimal(t Type, d decimal.Decimal) Value { return Value{Type: t, present: true, exact: d} }

// NewText is a value of a string, binary or xml type.
func NewText(t Type, text string) Value { return Value{Type: t, present: true, text: text} }

// NewString is an nvarchar just long enough for the text.
func NewString(text string) Value {
	return NewText(NVarCharType(0).withLength(max(1, Len16(text))), text)
}

// NewVarChar is a varchar just long enough for the text, less what its code page lacks.
func NewVarChar(text string) Value {
	text = narrow(text)
	return NewText(VarCharType(0).withLength(max(1, Len16(text))), text)
}

// NewBinary is a varbinary just long enough for the bytes.
func NewBinary(bytes []byte) Value {
	return NewText(VarBinaryType(0).withLength(max(1, len(bytes))), string(bytes))
}

// NewGUID is a uniqueidentifier.
func NewGUID(id uuid.UUID) Value { return NewText(GUIDType, string(id[:])) }

// NewTime is what the clock shows at that moment in its own zone, rounded to a temporal type.
// It is NULL if the type does not reach that far.
func NewTime(t Type, moment time.Time) Value {
	if v, ok := fitTime(t, moment); ok {
		return v
	}
	return Null(t)
}

// IsNull reports whether v is NULL. The accessors give zero for NULL.
func (v Value) IsNull() bool { return !v.present }

// Int is the value of a bit or an integer.
func (v Value) Int() int64 { return v.number }

// Float is the value of a real or a float.
func (v Value) Float() float64 { return math.Float64frombits(uint64(v.number)) } //nolint:gosec // The bits of NewFloat.

// Decimal is the value of any number.
func (v Value) Decimal() decimal.Decimal {
	switch {
	case v.Type.Kind.IsInteger():
		return decimal.NewFromInt(v.number)
	case v.Type.Kind.IsFloat():
		return decimal.NewFromFloat(v.Float())
	}
	return v.exact
}

// Text is the content of a string, a binary or xml.
func (v Value) Text() string { return v.text }

// GUID is the value of a uniqueidentifier.
func (v Value) GUID() (id uuid.UUID) {
	copy(id[:], v.text)
	return id
}

// String shows the value as error messages do.
func (v Value) String() string {
	if v.IsNull() {
		return "NULL"
	}
	style := DefaultStyle
	if v.Type.Kind.IsBinary() {
		style = 1
	}
	text, _ := format(v, NVarChar, style)
	return text
}

// withLength gives a varying type that length, or max if it is too long for any other.
func (t Type) withLength(length int) Type {
	if t.Length = length; length > t.Kind.longest() {
		t.Length = Max
	}
	return t
}
