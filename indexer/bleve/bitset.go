package bleve

import (
	"math"
	"math/bits"
)

// bitset is a set of small numbers. Those past its end are not in it.
type bitset []uint64

func newBitset(size int) bitset    { return make(bitset, (size+63)/64) }
func (b bitset) add(n uint32)      { b[n/64] |= 1 << (n % 64) }
func (b bitset) has(n uint32) bool { return int(n/64) < len(b) && b[n/64]&(1<<(n%64)) != 0 }

func (b bitset) count() (n int) {
	for _, word := range b {
		n += bits.OnesCount64(word)
	}
	return n
}

// next returns the least number in the set from n on, or math.MaxUint32.
func (b bitset) next(n uint32) uint32 {
	for ; int(n/64) < len(b); n += 64 - n%64 {
		if word := b[n/64] >> (n % 64); word != 0 {
			return n + uint32(bits.TrailingZeros64(word))
		}
	}
	return math.MaxUint32
}
