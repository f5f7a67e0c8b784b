package analysis

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"slices"
)

// Spellings lists terms by number. A copy stays valid, and may be read from any
// goroutine, while its table takes more terms.
type Spellings struct {
	text []byte
	ends []uint32 // term n is text[ends[n]:ends[n+1]]
}

// Terms returns how many terms have a number.
func (s *Spellings) Terms() int { return len(s.ends) - 1 }

// Term returns the spelling of a term. The caller must not change it.
func (s *Spellings) Term(n uint32) []byte { return s.text[s.ends[n]:s.ends[n+1]] }

// table numbers distinct terms from zero. It holds no pointers for each term,
// so a million of them cost the collector nothing.
type table struct {
	Spellings
	seed    maphash.Seed
	slots   []uint64 // the hash's upper half, and the term's number plus one
	fetched uint64   // keeps fetch's reads from being compiled away
}

// newTable returns a table with room for some terms.
func newTable(terms int) table {
	const usualTerm = 16
	return table{
		Spellings: Spellings{text: make([]byte, 0, terms*usualTerm), ends: make([]uint32, 1, terms+1)},
		seed:      maphash.MakeSeed(), slots: emptySlots[uint64](max(1<<bits.Len(uint(2*terms)), 1<<10)),
	}
}

// emptySlots writes a hash table's memory once. A slot is read before it is filled, and a
// new page that is read first faults twice, and interrupts the other cores the second time.
func emptySlots[T any](size int) []T {
	slots := make([]T, size)
	clear(slots)
	return slots
}

func (t *table) hash(term []byte) uint64 { return maphash.Bytes(t.seed, term) >> 32 }

// fetch reads the slots at which the searches for some hashes start, as memo.locate does.
func (t *table) fetch(hashes []uint64) {
	var fetched uint64
	for _, hash := range hashes {
		fetched += t.slots[hash&uint64(len(t.slots)-1)]
	}
	t.fetched = fetched
}

// number returns the number of a term with a hash, and whether it is new.
func (t *table) number(term []byte, hash uint64) (n uint32, added bool) {
	mask := uint64(len(t.slots) - 1)
	i := hash & mask
	for ; t.slots[i] != 0; i = (i + 1) & mask {
		if n := uint32(t.slots[i]) - 1; t.slots[i]>>32 == hash && bytes.Equal(t.Term(n), term) {
			return n, false
		}
	}
	t.text = append(roomFor(t.text, len(term)), term...)
	t.ends = append(roomFor(t.ends, 1), uint32(len(t.text)))
	t.slots[i] = hash<<32 | uint64(t.Terms())
	if t.Terms()*3 > len(t.slots)*2 {
		t.grow()
	}
	return uint32(t.Terms() - 1), true
}

func (t *table) grow() {
	old := t.slots
	t.slots = emptySlots[uint64](2 * len(old))
	mask := uint64(len(t.slots) - 1)
	for _, slot := range old {
		if slot != 0 {
			i := slot >> 32 & mask
			for t.slots[i] != 0 {
				i = (i + 1) & mask
			}
			t.slots[i] = slot
		}
	}
}

// roomFor doubles a list that has no room for n more. Append alone would copy a
// long one five times over as it grows.
func roomFor[T any](list []T, n int) []T {
	if len(list)+n > cap(list) {
		return slices.Grow(list, len(list)+n)
	}
	return list
}
