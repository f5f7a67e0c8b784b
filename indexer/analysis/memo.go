package analysis

import (
	"encoding/binary"
	"math"
	"math/bits"
	"math/rand/v2"
)

const (
	minMemo, maxMemo = 1 << 10, 1 << 18
	// lookAhead is how many keys are looked up together.
	lookAhead = 64
	// oneWord marks a slot's terms as the number of its only term, where otherwise
	// they are an offset into memo.terms.
	oneWord = 1 << 31
)

// pair is up to sixteen bytes of text, padded with zeros.
type pair struct{ low, high uint64 }

func loadPair(text []byte) pair {
	return pair{binary.LittleEndian.Uint64(text), binary.LittleEndian.Uint64(text[8:])}
}

func storePair(to *[16]byte, p pair) {
	binary.LittleEndian.PutUint64(to[:], p.low)
	binary.LittleEndian.PutUint64(to[8:], p.high)
}

func (p pair) lowered() pair { return pair{p.low | 0x20*lowBits, p.high | 0x20*lowBits} }

// firstBytes[n] masks the first n bytes of a pair.
var firstBytes = func() (masks [17]pair) {
	var ones [32]byte
	for n := range masks {
		masks[n] = loadPair(ones[:])
		ones[n] = 0xFF
	}
	return masks
}()

// eightAt returns the eight bytes of text from an offset on, padded with zeros.
func eightAt(text []byte, offset int) (x uint64) {
	if offset+8 <= len(text) {
		return binary.LittleEndian.Uint64(text[offset : offset+8])
	}
	for i := len(text) - 1; i >= offset; i-- {
		x = x<<8 | uint64(text[i])
	}
	return x
}

// lowest returns the first n bytes of x, or all eight. A mask from a table would take a branch for min(n, 8).
func lowest(x uint64, n int) uint64 { return x &^ (math.MaxUint64 << (8 * uint(n))) }

// chunkKey returns text[start:end], which is at most sixteen bytes.
func chunkKey(text []byte, start, end int) pair {
	if start+16 > len(text) {
		var padded [16]byte
		copy(padded[:], text[start:end])
		return loadPair(padded[:])
	}
	return loadPair(text[start:]).first(end - start)
}

func (p pair) first(n int) pair { return pair{p.low & firstBytes[n].low, p.high & firstBytes[n].high} }

// memo counts short chunks by their raw bytes and remembers their terms, so
// that folding and splitting are paid once for each spelling, not each use.
type memo struct {
	seed    pair
	slots   []memoSlot
	filled  int
	fetched uint32   // keeps locate's reads from being compiled away
	touched []uint32 // the slots whose count is not zero
	terms   []uint32 // for each slot: its length in words, its number of terms, and those
}

type memoSlot struct {
	key          pair
	count, terms uint32
}

// makeRoom grows the memo, or empties one that may grow no more. No slot has a count.
func (m *memo) makeRoom() {
	if len(m.slots) < maxMemo {
		m.resize(min(len(m.slots)*4, maxMemo))
		return
	}
	clear(m.slots)
	m.filled, m.terms = 0, m.terms[:0]
}

func (m *memo) resize(size int) {
	old := m.slots
	m.seed = pair{rand.Uint64(), rand.Uint64()} //nolint:gosec // only spreads keys over slots
	m.slots = emptySlots[memoSlot](size)
	for _, slot := range old {
		if slot.key.low != 0 {
			m.slots[m.find(slot.key, home(slot.key, m.seed, len(m.slots)))] = slot
		}
	}
}

// home returns where the search for a key starts, among a power of two slots.
func home(key, seed pair, slots int) uint32 {
	high, low := bits.Mul64(key.low^seed.low, key.high^seed.high)
	return uint32((high^low)*0x9E3779B97F4A7C15>>32) & uint32(slots-1)
}

// locate works out where the search for each key starts, and reads that slot. With
// no branch between them, the reads miss the processor's cache together, not in turn.
func (m *memo) locate(keys []pair, homes *[lookAhead]uint32) {
	seed, slots, fetched := m.seed, m.slots, uint32(0)
	for n, key := range keys {
		i := home(key, seed, len(slots))
		homes[n%lookAhead], fetched = i, fetched+slots[i].count
	}
	m.fetched = fetched
}

// find returns the slot from i on that has key, or the empty one where it belongs.
func (m *memo) find(key pair, i uint32) uint32 {
	mask := uint32(len(m.slots) - 1)
	for m.slots[i].key != key && m.slots[i].key.low != 0 {
		i = (i + 1) & mask
	}
	return i
}
