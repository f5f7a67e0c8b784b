package kv

import "encoding/binary"

// The first byte of a key says what it holds. Numbers in keys are big-endian,
// so that they sort. These layouts are part of the store's format.
const (
	Audit     = 'a' // person, class, number: audit.Event
	Blob      = 'b' // blob key: head; blob key, number: a block of format 1
	Copy      = 'c' // network, start of the digest, record id: nothing
	Block     = 'd' // hash of the block: a block, which blobs may share
	Forward   = 'f' // host, path: Forward
	Head      = 'h' // network: its last change's number
	Lacking   = 'k' // host, path of a record that lacks its text: record id
	Change    = 'l' // network, number: Change
	Counter   = 'm' // name: a number, such as the last id
	Counts    = 'n' // host, pad folder: Counts
	PadFile   = 'o' // host, path: PadFile
	Path      = 'p' // host, path: Stamp
	Record    = 'r' // record id: Record
	Table     = 't' // table name, NUL, row key: JSON, or a codec.Value
	Spelling  = 'u' // host, path in NFC: the path as the host spells it
	Version   = 'v' // host, path, NUL, number: Version
	VersionOf = 'w' // record id, number: the version's key
	marker    = 'z' // nothing: written to make Badger flush, or start a new snapshot
)

// Key is a key, or the start of many. Its methods append to it.
type Key []byte

// NewKey starts a key of one of the kinds above.
func NewKey(kind byte) Key { return append(make(Key, 0, 64), kind) }

// CounterKey names a counter.
func CounterKey(name string) Key { return NewKey(Counter).Text(name) }

// Number appends a number.
func (k Key) Number(n uint64) Key { return binary.BigEndian.AppendUint64(k, n) }

// Text appends a string.
func (k Key) Text(s string) Key { return append(k, s...) }

// Bytes appends bytes.
func (k Key) Bytes(b []byte) Key { return append(k, b...) }

// FirstNumber reads the number after the kind.
func (k Key) FirstNumber() uint64 { return binary.BigEndian.Uint64(k[1:]) }

// Rest is what follows the first number.
func (k Key) Rest() string { return string(k[9:]) }

// LastNumber reads the number at the end.
func (k Key) LastNumber() uint64 { return binary.BigEndian.Uint64(k[len(k)-8:]) }
