package kv

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/dgraph-io/badger/v4"

	"inseam/storage/model"
)

// checked is the user meta byte of a value that is stored as its length, its bytes,
// and the CRC-32C of its key and bytes. Values of format 1 are stored bare.
const checked = 1

// frameSize is the most that this adds to a value.
const frameSize = 3 + 4

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(k, value []byte) uint32 {
	return crc32.Update(crc32.Checksum(k, castagnoli), castagnoli, value)
}

func newEntry(k, value []byte) *badger.Entry {
	stored := binary.AppendUvarint(make([]byte, 0, len(value)+frameSize), uint64(len(value)))
	stored = binary.LittleEndian.AppendUint32(append(stored, value...), checksum(k, value))
	return badger.NewEntry(k, stored).WithMeta(checked)
}

// cutValue returns the checked value that data starts with, and how many bytes it
// takes there, which is 0 if there is no such value.
func cutValue(k, data []byte) (value []byte, size int) {
	length, start := binary.Uvarint(data)
	if start <= 0 || length > MaxValue || start+int(length)+4 > len(data) {
		return nil, 0
	}
	end := start + int(length)
	if checksum(k, data[start:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, 0
	}
	return data[start:end:end], end + 4
}

// valueOf returns an item's value, copied into buffer if that is large enough.
func valueOf(item *badger.Item, buffer []byte) (value, grown []byte, err error) {
	stored, err := item.ValueCopy(buffer)
	if err != nil || item.UserMeta() == 0 {
		return stored, stored, err
	}
	value, size := cutValue(item.Key(), stored)
	if size == 0 {
		return nil, stored, model.ErrDamaged
	}
	return value, stored, nil
}

// catchDamage is deferred around calls to Badger, which panics on damaged files.
func catchDamage(err *error) {
	if recover() != nil {
		*err = model.ErrDamaged
	}
}
