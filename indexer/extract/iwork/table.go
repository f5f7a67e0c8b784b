package iwork

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"

	"inseam/indexer/extract/cell"
)

// table writes a table's name, if it is shown, and its cells. Rows are kept in
// tiles, and their texts in lists beside them.
func (d *document) table(model object) {
	const dataStore, name, nameShown = 4, 8, 22
	const tileStorage, plainTexts, richTexts = 3, 4, 17
	if model.number(nameShown) != 0 {
		d.w.Paragraph(string(model.get(name)))
	}
	store := model.get(dataStore)
	plain, rich := d.texts(store.get(plainTexts)), d.texts(store.get(richTexts))
	const tiles, tileRows, tileNumber, tileContent, rows, rowNumber = 1, 2, 1, 2, 5, 1
	table, storage := d.w.Table(), store.get(tileStorage)
	for tile := range storage.all(tiles) {
		first := tile.number(tileNumber) * cmp.Or(storage.number(tileRows), 256)
		for row := range d.once(tile.get(tileContent)).all(rows) {
			for column, data := range cellsOf(row) {
				table.Set(int(first+row.number(rowNumber)), column, decodeCell(data).show(plain, rich))
			}
		}
	}
	table.End()
}

// texts returns a list's texts by their keys. A long list is in segments.
func (d *document) texts(reference message) map[uint32]string {
	const entries, segments, key, plain, rich = 3, 4, 1, 3, 9
	list := d.at(reference)
	parts := []object{list}
	for segment := range list.all(segments) {
		parts = append(parts, d.once(segment))
	}
	texts := map[uint32]string{}
	for _, part := range parts {
		for entry := range part.all(entries) {
			text := string(entry.get(plain))
			if entry.get(rich) != nil {
				text = d.capture(d.once(d.at(entry.get(rich)).get(1)))
			}
			texts[uint32(entry.number(key))] = text
		}
	}
	return texts
}

// cellsOf returns the bytes from which each cell of a row starts, or nil for an
// empty one.
func cellsOf(row message) (cells [][]byte) {
	const oldData, oldOffsets, newData, newOffsets, wide = 3, 4, 6, 7, 8
	data, offsets, unit := row.get(newData), row.get(newOffsets), 1
	if data == nil {
		data, offsets = row.get(oldData), row.get(oldOffsets)
	} else if row.number(wide) != 0 {
		unit = 4
	}
	cells = make([][]byte, len(offsets)/2)
	for i := range cells {
		if offset := binary.LittleEndian.Uint16(offsets[2*i:]); offset != math.MaxUint16 {
			cells[i] = data[min(int(offset)*unit, len(data)):]
		}
	}
	return cells
}

type value struct {
	kind            byte
	number, seconds float64
	plain, rich     uint32
}

// decodeCell reads a cell: a version, a kind, flags, and a field for each flag.
// Version 5, of 2019, changed their order.
func decodeCell(data []byte) (v value) {
	if len(data) == 0 {
		return v
	}
	var padded [96]byte
	copy(padded[:], data)
	le := binary.LittleEndian
	var flags uint32
	rest := padded[12:]
	field := func(flag uint32, size int) []byte {
		if flags&flag == 0 {
			return make([]byte, size)
		}
		taken := rest[:size]
		rest = rest[size:]
		return taken
	}
	float := func(flag uint32) float64 { return math.Float64frombits(le.Uint64(field(flag, 8))) }
	skip := func(mask uint32) { rest = rest[4*bits.OnesCount32(flags&mask):] }
	v.kind = padded[1]
	if padded[0] >= 5 {
		flags = le.Uint32(padded[8:])
		v.number = decimal128(field(0x1, 16)) + float(0x2)
		v.seconds, v.plain, v.rich = float(0x4), le.Uint32(field(0x8, 4)), le.Uint32(field(0x10, 4))
		return v
	}
	if flags = le.Uint32(padded[4:]); padded[0] < 4 {
		v.kind = padded[2]
	}
	skip(0xd8e)
	v.rich = le.Uint32(field(0x200, 4))
	skip(0x3000)
	v.plain, v.number, v.seconds = le.Uint32(field(0x10, 4)), float(0x20), float(0x40)
	return v
}

// decimal128 reads the IEEE 754 decimal type, in its binary form.
func decimal128(data []byte) float64 {
	const bias = 6176
	digits := slices.Clone(data[:15])
	digits[14] &= 1
	slices.Reverse(digits)
	exponent := int(binary.LittleEndian.Uint16(data[14:])&0x7fff>>1) - bias
	number, _ := strconv.ParseFloat(new(big.Int).SetBytes(digits).String()+"e"+strconv.Itoa(exponent), 64)
	if data[15]&0x80 != 0 {
		return -number
	}
	return number
}

func (v value) show(plain, rich map[uint32]string) string {
	const number, text, date, truth, duration, richText, money = 2, 3, 5, 6, 7, 9, 10
	switch v.kind {
	case number, money:
		return cell.General(v.number)
	case text:
		return plain[v.plain]
	case richText:
		return rich[v.rich]
	case date:
		epoch := time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC).Unix()
		return strings.TrimSuffix(time.Unix(epoch+int64(v.seconds), 0).UTC().Format(time.DateTime), " 00:00:00")
	case truth:
		return strings.ToUpper(strconv.FormatBool(v.number > 0))
	case duration:
		return time.Duration(v.number * float64(time.Second)).String()
	}
	return ""
}
