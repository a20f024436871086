package value

import (
	"encoding/binary"
	"encoding/hex"
	"strings"
	"uuid"
)

// DefaultStyle is the style of CAST, and of CONVERT without one.
const DefaultStyle = -1

type conversion int

const (
	forbidden conversion = iota
	explicitOnly
	implicit
)

// conversionBetween is the chart in Microsoft's page on CAST and CONVERT.
func conversionBetween(from, to Kind) conversion {
	switch {
	case from == Untyped || from == to:
		return implicit
	case from == XML && to.HasLength(), to.IsBinary() && (from.IsString() || from.IsTemporal()),
		from.IsBinary() && to.IsTemporal() && !to.isOldDateTime(), from.isOldDateTime() && to.IsNumber():
		return explicitOnly
	case from.IsBinary() && to.IsFloat(), from == Date && to == Time, from == Time && to == Date:
		return forbidden
	case from.HasLength() || to.HasLength(), from.IsNumber() && (to.IsNumber() || to.isOldDateTime()), from.IsTemporal() && to.IsTemporal():
		return implicit
	}
	return forbidden
}

// CheckConvert fails if CAST cannot convert between the types.
func CheckConvert(from, to Type) error {
	if conversionBetween(from.Kind, to.Kind) == forbidden {
		return Errorf(529, "Explicit conversion from data type %s to %s is not allowed.", from.Kind, to.Kind)
	}
	return nil
}

// CheckAssign fails if there is no implicit conversion between the types.
func CheckAssign(from, to Type) error {
	switch conversionBetween(from.Kind, to.Kind) {
	case forbidden:
		return Errorf(206, "Operand type clash: %s is incompatible with %s", from.Kind, to.Kind)
	case explicitOnly:
		return Errorf(257, "Implicit conversion from data type %s to %s is not allowed. Use the CONVERT function to run this query.", from.Kind, to.Kind)
	default:
		return nil
	}
}

// Convert is CAST and CONVERT.
func Convert(v Value, to Type, style int) (Value, error) {
	if err := CheckConvert(v.Type, to); err != nil {
		return Null(to), err
	}
	return convert(v, to, style)
}

// Assign converts implicitly. Like assignment to a variable, it cuts a long string without a word.
func Assign(v Value, to Type) (Value, error) {
	if err := CheckAssign(v.Type, to); err != nil {
		return Null(to), err
	}
	return convert(v, to, DefaultStyle)
}

// Truncates reports whether [Assign] would cut off more than padding, which a column refuses.
func Truncates(v Value, to Type) bool {
	if !to.Kind.HasLength() || !v.Type.Kind.HasLength() || to.Length == Max || len(v.text) <= to.Length {
		return false
	}
	whole, _ := convert(v, Type{Kind: to.Kind.varying(), Length: Max}, DefaultStyle)
	whole.text = strings.TrimRight(whole.text, to.Kind.padding())
	return whole.length() > to.Length
}

func convert(v Value, to Type, style int) (Value, error) {
	switch {
	case v.IsNull():
		return Null(to), nil
	case v.Type == to:
		return v, nil
	case to.Kind.IsString():
		return toString(v, to, style)
	case to.Kind.IsBinary():
		return toBinary(v, to, style)
	case to.Kind.IsNumber():
		return toNumber(v, to)
	case to.Kind.IsTemporal():
		return toTemporal(v, to, style)
	case to.Kind == XML:
		return toXML(v)
	}
	return toGUID(v)
}

func toString(v Value, to Type, style int) (Value, error) {
	text, err := format(v, to.Kind, style)
	if err != nil {
		return Null(to), err
	}
	if !to.Kind.IsUnicode() {
		text = narrow(text)
	}
	if from := v.Type.Kind; to.Length != Max && len(text) > to.Length {
		switch {
		case from.IsInteger() && from != BigInt && !to.Kind.IsUnicode():
			text = "*"
		case from == UniqueIdentifier && !to.Kind.IsUnicode():
			return Null(to), Errorf(8170, "Insufficient result space to convert uniqueidentifier value to char.")
		case from.IsNumber() || from == UniqueIdentifier:
			return Null(to), overflow(from.String(), to.Kind)
		case from == XML && Len16(text) > to.Length:
			return Null(to), Errorf(6354, "Target string size is too small to represent the XML instance")
		case from.IsBinary() && style > 0:
			text = text[:to.Length/2*2]
		}
	}
	return fitText(to, text)
}

// format writes a value as text of the given kind.
func format(v Value, to Kind, style int) (string, error) {
	switch from := v.Type.Kind; {
	case from.IsNumber():
		return formatNumber(v, style), nil
	case from.IsTemporal():
		return formatTime(v, style)
	case from == UniqueIdentifier:
		return strings.ToUpper(v.GUID().String()), nil
	case !from.IsBinary():
		return v.text, nil
	case style <= 0:
		return FromBytes(Type{Kind: to}, v.Bytes()).text, nil
	case style > 2:
		return "", badStyle(style, from, to)
	}
	digits := strings.ToUpper(hex.EncodeToString(v.Bytes()))
	if style == 1 {
		return "0x" + digits, nil
	}
	return digits, nil
}

func badStyle(style int, from, to Kind) *Error {
	return Errorf(9809, "The style %d is not supported for conversions from %s to %s.", style, from, to)
}

func badConversion(from, to Kind) *Error {
	return Errorf(8114, "Error converting data type %s to %s.", from, to)
}

func toBinary(v Value, to Type, style int) (Value, error) {
	switch from := v.Type.Kind; {
	case from.IsString() && style > 2:
		return Null(to), badStyle(style, from, to.Kind)
	case from.IsString() && style > 0:
		digits, prefixed := strings.CutPrefix(strings.ToLower(v.text), "0x")
		bytes, err := hex.DecodeString(digits)
		if err != nil || prefixed != (style == 1) {
			return Null(to), badConversion(from, to.Kind)
		}
		return fitText(to, string(bytes))
	case from == XML:
		return fitText(to, string(EncodeUTF16(byteOrderMark+v.text)))
	case from.HasLength() || from == UniqueIdentifier:
		return fitText(to, string(v.Bytes()))
	case !from.IsInteger() && from != Float:
		return Null(to), Unsupported("converting " + from.String() + " to " + to.Kind.String())
	}
	size := v.Type.Size()
	if to.Kind == Binary || to.Length != Max && to.Length < size {
		size = to.Length
	}
	bytes := binary.BigEndian.AppendUint64(nil, uint64(v.number))[8-v.Type.Size():]
	return NewText(to, string(lastBytes(bytes, size))), nil
}

// lastBytes cuts or pads on the left, as conversions between numbers and binaries do.
func lastBytes(bytes []byte, n int) []byte {
	return append(make([]byte, max(0, n-len(bytes))), bytes[max(0, len(bytes)-n):]...)
}

func toGUID(v Value) (Value, error) {
	if v.Type.Kind.IsBinary() {
		return FromBytes(GUIDType, append(v.Bytes(), make([]byte, 16)...)), nil
	}
	// Whatever follows the 36 characters is ignored.
	const written = 36
	if text := strings.TrimPrefix(v.text, "{"); len(text) >= written {
		if id, err := uuid.Parse(text[:written]); err == nil {
			return NewGUID(id), nil
		}
	}
	return Null(GUIDType), Errorf(8169, "Conversion failed when converting from a character string to uniqueidentifier.")
}

// ParseBinary reads a literal's hex digits, of which there is an even number.
func ParseBinary(digits string) Value {
	bytes, _ := hex.DecodeString(digits)
	return NewBinary(bytes)
}
