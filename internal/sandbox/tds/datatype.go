package tds

import (
	"fmt"

	"github.com/tablebroker/tablebroker/internal/sandbox/value"
)

// Codes of the types that need more than a table entry.
const (
	typeNull  = 0x1F
	typeTable = 0xF3
)

// defaultCollation is SQL_Latin1_General_CP1_CI_AS. Clients take a varchar's code page from it.
var defaultCollation = []byte{0x09, 0x04, 0xD0, 0x00, 0x34}

// typeCodes has the nullable form of each kind. Kinds that share a code differ in size.
var typeCodes = [...]byte{
	value.Binary: 0xAD, value.VarBinary: 0xA5, value.Char: 0xAF, value.VarChar: 0xA7, value.NChar: 0xEF, value.NVarChar: 0xE7,
	value.UniqueIdentifier: 0x24, value.Bit: 0x68, value.TinyInt: 0x26, value.SmallInt: 0x26, value.Int: 0x26, value.BigInt: 0x26,
	value.SmallMoney: 0x6E, value.Money: 0x6E, value.Decimal: 0x6A, value.Numeric: 0x6C, value.Real: 0x6D, value.Float: 0x6D,
	value.Time: 0x29, value.Date: 0x28, value.SmallDateTime: 0x6F, value.DateTime: 0x6F, value.DateTime2: 0x2A, value.DateTimeOffset: 0x2B,
	value.XML: 0xF1,
}

// Clients may also send the forms that cannot be NULL, and text, ntext and image.
var (
	fixedKinds = map[byte]value.Kind{
		0x30: value.TinyInt, 0x32: value.Bit, 0x34: value.SmallInt, 0x38: value.Int, 0x7F: value.BigInt, 0x3B: value.Real, 0x3E: value.Float,
		0x7A: value.SmallMoney, 0x3C: value.Money, 0x3A: value.SmallDateTime, 0x3D: value.DateTime,
	}
	oldLargeKinds = map[byte]value.Kind{0x22: value.VarBinary, 0x23: value.VarChar, 0x63: value.NVarChar}
)

// chunked is the countSize of a value that comes in pieces.
const chunked = 8

// wireType is a type, and how its values are framed. The zero wireType is a NULL that takes no bytes.
type wireType struct {
	value.Type
	countSize int // The bytes that count a value's bytes, or 0 if its size is fixed.
}

func framed(t value.Type) wireType {
	switch {
	case t.Kind == value.Untyped:
		return wireType{value.IntType, 1}
	case t.Size() == value.Max:
		return wireType{t, chunked}
	case t.Kind.HasLength():
		return wireType{t, 2}
	}
	return wireType{t, 1}
}

// describe writes a column's or an output parameter's user type, flags and type.
func (e *encoder) describe(t value.Type, nullable bool) {
	t = framed(t).Type
	flags := 0
	if nullable {
		flags = flagNullable
	}
	e.int(4, 0)
	e.int(2, flags)
	e.bytes(typeCodes[t.Kind])
	switch {
	case t.Kind.HasLength():
		if e.int(2, t.Size()); t.Kind.IsString() {
			e.bytes(defaultCollation...)
		}
	case t.Kind == value.XML:
		e.bytes(0) // No schema.
	case t.Kind.HasFraction():
		e.int(1, t.Scale)
	case t.Kind.IsDecimal():
		e.bytes(byte(t.Size()), byte(t.Precision), byte(t.Scale))
	case t.Kind != value.Date:
		e.int(1, t.Size())
	}
}

// wireType reads what follows a type's code.
func (d *decoder) wireType(code byte) wireType {
	if kind, found := fixedKinds[code]; found || code == typeNull {
		return wireType{Kind: kind}
	}
	if kind, found := oldLargeKinds[code]; found {
		d.bytes(4)
		d.skipCollation(kind)
		return wireType{value.Type{Kind: kind, Length: value.Max}, 4}
	}
	var kinds []value.Kind
	for kind := value.Binary; kind <= value.XML; kind++ {
		if typeCodes[kind] == code {
			kinds = append(kinds, kind)
		}
	}
	if kinds == nil {
		d.fail(value.Unsupported(fmt.Sprintf("parameters of TDS type 0x%02X, such as sql_variant", code)))
		return wireType{}
	}
	t := d.dataType(kinds)
	if t.Precision > 38 || t.Kind.IsDecimal() && t.Precision < max(1, t.Scale) || t.Kind.HasFraction() && t.Scale > 7 || t.Size() > 8000 {
		d.fail(malformed("a parameter has an invalid length, precision or scale"))
		return wireType{}
	}
	return framed(t)
}

func (d *decoder) dataType(kinds []value.Kind) value.Type {
	t := value.Type{Kind: kinds[0]}
	switch {
	case t.Kind.HasLength():
		size := d.int(2)
		if t.Length = max(1, size/value.Type{Kind: t.Kind, Length: 1}.Size()); size == 0xFFFF {
			t.Length = value.Max
		}
		d.skipCollation(t.Kind)
	case t.Kind == value.XML:
		if d.int(1) != 0 {
			d.fail(value.Unsupported("XML schema collections"))
		}
	case t.Kind.HasFraction():
		t.Scale = d.int(1)
	case t.Kind.IsDecimal():
		d.bytes(1)
		t.Precision, t.Scale = d.int(1), d.int(1)
	case t.Kind != value.Date:
		size := d.int(1)
		for _, t.Kind = range kinds {
			if t.Size() == size {
				break
			}
		}
	}
	return t
}

func (d *decoder) skipCollation(kind value.Kind) {
	if kind.IsString() {
		d.bytes(len(defaultCollation))
	}
}
