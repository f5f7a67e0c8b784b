package analysis

import (
	"bytes"
	"math/bits"
	"slices"
)

// bitsPerPair makes about one answer in seven a false yes. A phrase has several pairs.
const bitsPerPair = 4

// PairFilter is a Bloom filter of the words that stand in a row in one document. The index
// has no positions, so without it a phrase of common words would have to be looked for in
// each of the thousands of texts that have them. An empty one may have any pair.
type PairFilter []byte

// PairHash is two words in a row, as a PairFilter is asked about them.
type PairHash uint32

// wordHead is the first eight bytes of a folded word, padded with zeros.
type wordHead uint64

func headOf(word []byte) wordHead { return wordHead(eightAt(word, 0)) }

// isShort reports whether the word has one to seven bytes. Zero, for no word, wraps around.
func (w wordHead) isShort() bool { return w-1 < 1<<56-1 }

// makesPairs returns 1, or 0 for no word and one that starts with a digit: tables of numbers
// would fill the filters.
func (w wordHead) makesPairs() int { return one(byte(w) > '9') }

// appendHeads appends the heads of chunks that are ASCII.
func appendHeads(heads []wordHead, text []byte, edges []int32) []wordHead {
	n := len(heads)
	heads = roomFor(heads, len(edges)/2)[:n+len(edges)/2]
	for i := 1; i < len(edges); i, n = i+2, n+1 {
		start := int(edges[i-1])
		heads[n] = wordHead(lowest(eightAt(text, start)|0x20*lowBits, int(edges[i])-start))
	}
	return heads
}

func hashPair(first, second wordHead) PairHash {
	return PairHash((bits.RotateLeft64(uint64(first)*0x9E3779B97F4A7C15, 32) + uint64(second)) * 0xD6E8FEB86659FD93 >> 32)
}

// Pairs returns the pairs that a text must have to hold a phrase, which is in canonical form.
func Pairs(canon []byte) (pairs []string) {
	words := bytes.Fields(canon)
	for i := 1; i < len(words); i++ {
		if headOf(words[i-1]).makesPairs()&headOf(words[i]).makesPairs() == 1 {
			pairs = append(pairs, string(words[i-1])+" "+string(words[i]))
		}
	}
	return pairs
}

// HashPair hashes one of Pairs.
func HashPair(pair string) PairHash {
	first, second, _ := bytes.Cut([]byte(pair), []byte{' '})
	return hashPair(headOf(first), headOf(second))
}

// places gives a pair two of a filter's bits.
func (f PairFilter) places(h PairHash) (first, second uint64) {
	size := 8 * uint64(len(f))
	return uint64(h) * size >> 32, uint64(h*0x9E3779B1) * size >> 32
}

// MayHave reports whether the document may have all of some pairs.
func (f PairFilter) MayHave(hashes ...PairHash) bool {
	return len(f) == 0 || !slices.ContainsFunc(hashes, func(h PairHash) bool {
		first, second := f.places(h)
		return f[first/8]>>(first%8)&(f[second/8]>>(second%8))&1 == 0
	})
}

// pairSet gathers a document's pairs and the hashes of its shingles, with their repeats.
type pairSet struct {
	hashes []PairHash
	seen   []uint64
}

// add takes the pairs of some words in a row.
func (s *pairSet) add(words []wordHead) {
	n, last := len(s.hashes), words[0]
	hashes := roomFor(s.hashes, len(words))[:n+len(words)]
	for _, word := range words[1:] {
		hashes[n], n, last = hashPair(last, word), n+(last.makesPairs()&word.makesPairs()), word
	}
	s.hashes = hashes[:n]
}

// filter returns that of the pairs, and forgets them.
func (s *pairSet) filter() PairFilter {
	f := make(PairFilter, 1+s.distinct()*bitsPerPair/8)
	for _, h := range s.hashes {
		first, second := f.places(h)
		f[first/8] |= 1 << (first % 8)
		f[second/8] |= 1 << (second % 8)
	}
	s.hashes = s.hashes[:0]
	return f
}

// distinct estimates the number of different pairs, by the bits that they set in a sparse table.
func (s *pairSet) distinct() (count int) {
	size := 1 + len(s.hashes)/8
	seen := slices.Grow(s.seen[:0], size)[:size]
	clear(seen)
	for _, h := range s.hashes {
		seen[uint64(h)*uint64(size)>>32] |= 1 << (h % 64)
	}
	for _, word := range seen {
		count += bits.OnesCount64(word)
	}
	s.seen = seen
	return count
}
