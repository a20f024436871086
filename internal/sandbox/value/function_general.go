package value

import (
	"crypto/md5"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"hash"
	"hash/crc32"
	"math/bits"
	"slices"
	"strings"
	"uuid"
)

var generalFunctions = map[string]builtin{
	"NULLIF": {takes: of(anything, anything), seesNulls: true, gives: sameAs(0), call: func(_ Type, args []Value) (Value, error) {
		if order, err := Compare(args[0], args[1]); order == 0 {
			return Value{}, err
		}
		return args[0], nil
	}},
	"CHOOSE": {takes: of(anInteger, anything), repeats: true, seesNulls: true,
		gives: func(args []Type) (Type, error) { return commonToAll(args[1:]) },
		call: func(_ Type, args []Value) (Value, error) {
			if at := args[0].count(); at >= 1 && at < len(args) {
				return args[at], nil
			}
			return Value{}, nil
		}},
	"GREATEST": extremeArgument(1),
	"LEAST":    extremeArgument(-1),

	"DATALENGTH": {takes: of(anything), gives: positionIn(0), call: func(_ Type, args []Value) (Value, error) {
		switch v := args[0]; {
		case v.Type.Kind.IsUnicode() || v.Type.Kind == XML:
			return NewInt(2 * v.length()), nil
		case v.Type.Kind.HasLength():
			return NewInt(v.length()), nil
		default:
			return NewInt(v.Type.Size()), nil
		}
	}},
	"ISNUMERIC": convertsTo(Type{Kind: Money}, FloatType),
	"ISDATE":    convertsTo(DateTimeType),

	"HASHBYTES":       {takes: of(aString, aStringOrBinary), gives: always(VarBinaryType(8000)), call: hashBytes},
	"CHECKSUM":        checksum(Value.key),
	"BINARY_CHECKSUM": checksum(Value.Cell),

	"NEWID": {gives: always(GUIDType), isVolatile: true, call: func(Type, []Value) (Value, error) { return NewGUID(uuid.New()), nil }},
	"NEWSEQUENTIALID": {gives: always(GUIDType), isVolatile: true, call: func(t Type, _ []Value) (Value, error) {
		rising := uuid.NewV7()
		return FromCell(t, blob(string(rising[:]))), nil
	}},
	"CRYPT_GEN_RANDOM": {takes: of(anInteger), gives: always(VarBinaryType(8000)), isVolatile: true, call: func(t Type, args []Value) (Value, error) {
		if args[0].number < 1 || args[0].count() > t.Length {
			return Value{}, nil
		}
		bytes := make([]byte, args[0].number)
		_, _ = rand.Read(bytes) // It never fails.
		return NewBinary(bytes), nil
	}},
}

func commonToAll(args []Type) (t Type, err error) {
	for _, arg := range args {
		if t, err = Common(t, arg); err != nil {
			break
		}
	}
	return t, err
}

func extremeArgument(direction int) builtin {
	return builtin{takes: of(anything), repeats: true, seesNulls: true, gives: commonToAll, call: func(t Type, args []Value) (Value, error) {
		best := extreme{best: Null(t), direction: direction}
		for _, arg := range args {
			if err := best.Add([]Value{arg}); err != nil {
				return Value{}, err
			}
		}
		return best.Result()
	}}
}

func convertsTo(types ...Type) builtin {
	return builtin{takes: of(aString), seesNulls: true, gives: always(IntType), call: func(_ Type, args []Value) (Value, error) {
		return NewBit(strings.TrimSpace(args[0].text) != "" && slices.ContainsFunc(types, func(t Type) bool {
			_, err := convert(args[0], t, DefaultStyle)
			return err == nil
		})), nil
	}}
}

var hashes = map[string]func() hash.Hash{"MD5": md5.New, "SHA": sha1.New, "SHA1": sha1.New, "SHA2_256": sha256.New, "SHA2_512": sha512.New}

func hashBytes(_ Type, args []Value) (Value, error) {
	algorithm, found := hashes[strings.ToUpper(args[0].text)]
	if !found {
		return Value{}, Unsupported("the hash algorithm " + args[0].text)
	}
	digest := algorithm()
	digest.Write(args[1].Bytes())
	return NewBinary(digest.Sum(nil)), nil
}

// checksum is equal for equal arguments. Microsoft does not document the numbers, and these differ but for ints.
func checksum(form func(Value) Cell) builtin {
	return builtin{takes: of(anything), repeats: true, seesNulls: true, gives: always(IntType), call: func(_ Type, args []Value) (Value, error) {
		var sum uint32
		for _, arg := range args {
			if sum = bits.RotateLeft32(sum, 4) ^ crc32.ChecksumIEEE([]byte(form(arg).Bytes)) ^ uint32(arg.number); arg.Type.Size() > 4 {
				sum ^= uint32(arg.number >> 32)
			}
		}
		return NewInt(int(int32(sum))), nil
	}}
}
