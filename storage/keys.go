package storage

import (
	"encoding/binary"

	"inseam/storage/model"
)

// The first byte of a key says what it holds. Numbers in keys are big-endian,
// so that they sort. These layouts are part of the store's format.
const (
	keyAudit     = 'a' // person, class, number: AuditEvent
	keyBlob      = 'b' // blob key: head; blob key, block number: block
	keyCopy      = 'c' // network, start of the digest, record id: nothing
	keyForward   = 'f' // host, path: Forward
	keyHead      = 'h' // network: its last change's number
	keyLacking   = 'k' // host, path of a record that lacks its text: record id
	keyChange    = 'l' // network, number: Change
	keyNumber    = 'm' // name: a number, such as the last id
	keyCounts    = 'n' // host, pad folder: Counts
	keyPadFile   = 'o' // host, path: PadFile
	keyPath      = 'p' // host, path: Stamp
	keyRecord    = 'r' // record id: Record
	keyTable     = 't' // table name, NUL, row key: JSON, or a Row
	keySpelling  = 'u' // host, path in NFC: the path as the host spells it
	keyVersion   = 'v' // host, path, NUL, number: Version
	keyVersionOf = 'w' // record id, number: the version's key
	keyFlush     = 'z' // nothing: written to make Badger flush, rest or move on
)

type key []byte

func newKey(kind byte) key { return append(make(key, 0, 64), kind) }

func (k key) number(n uint64) key { return binary.BigEndian.AppendUint64(k, n) }
func (k key) text(s string) key   { return append(k, s...) }
func (k key) bytes(b []byte) key  { return append(k, b...) }

// idEnd is where a key goes on after its kind and one number.
const idEnd = 9

func firstNumber(k []byte) uint64 { return binary.BigEndian.Uint64(k[1:]) }
func lastNumber(k []byte) uint64  { return binary.BigEndian.Uint64(k[len(k)-8:]) }

func pathKey(kind byte, host model.HostID, path string) key {
	return newKey(kind).number(uint64(host)).text(path)
}

func recordKey(id model.RecordID) key  { return newKey(keyRecord).number(uint64(id)) }
func numberKey(name string) key        { return newKey(keyNumber).text(name) }
func headKey(n model.NetworkID) key    { return newKey(keyHead).number(uint64(n)) }
func changesKey(n model.NetworkID) key { return newKey(keyChange).number(uint64(n)) }

func copiesKey(n model.NetworkID, d model.Digest) key {
	return newKey(keyCopy).number(uint64(n)).bytes(d[:8])
}
