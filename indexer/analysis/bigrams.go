package analysis

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	// A filter has between one and two times this many bits for each bigram.
	bitsPerBigram  = 7
	minFilterWords = 4
)

// BigramFilter is a Bloom filter of one passage's bigrams. It takes a tenth of
// the room that they would as terms, where in source code they outnumber all
// others. About one answer in fifty is a false yes, so it is asked only about
// passages that have the words on both sides.
type BigramFilter []byte

// BigramHash is a bigram as a BigramFilter is asked about it.
type BigramHash uint64

// HashBigram hashes a term that starts with BigramMark.
func HashBigram(term string) BigramHash {
	left, right, _ := bytes.Cut([]byte(term[len(BigramMark):]), []byte{'_'})
	return hashSides(chunkKey(left, 0, len(left)).low, chunkKey(right, 0, len(right)).low)
}

// hashSides takes ASCII letters and digits in any case, padded with zeros.
func hashSides(left, right uint64) BigramHash {
	hash := (left | right<<32 | 0x20*lowBits) * 0x9E3779B97F4A7C15
	return BigramHash((hash ^ hash>>32) * 0xD6E8FEB86659FD93)
}

// place gives a bigram four bits in one of a power of two words.
func (h BigramHash) place(words int) (word int, mask uint64) {
	return int(h>>16) & (words - 1), 1<<(h>>58) | 1<<(h>>52&63) | 1<<(h>>46&63) | 1<<(h>>40&63)
}

// MayHave reports whether the passage may have a bigram.
func (f BigramFilter) MayHave(h BigramHash) bool {
	if len(f) < 8 {
		return false
	}
	word, mask := h.place(len(f) / 8)
	return binary.LittleEndian.Uint64(f[8*word:])&mask == mask
}

// bigramSet gathers a passage's bigrams.
type bigramSet struct {
	hashes []BigramHash
	// recent drops most repeats, so that hashes stays short in a long passage.
	recent [1 << 10]BigramHash
	words  []uint64
}

func (s *bigramSet) add(h BigramHash) {
	seen := &s.recent[h>>54]
	s.hashes = append(s.hashes, h)[:len(s.hashes)+one(*seen != h)]
	*seen = h
}

// appendFilter appends the filter of the bigrams, and forgets them.
func (s *bigramSet) appendFilter(dst []byte) []byte {
	if len(s.hashes) == 0 {
		return dst
	}
	size := max(minFilterWords, 1<<bits.Len(uint(len(s.hashes)*bitsPerBigram/64)))
	words := slices.Grow(s.words[:0], size)[:size]
	clear(words)
	set := 0
	for _, h := range s.hashes {
		word, mask := h.place(size)
		set += bits.OnesCount64(mask &^ words[word])
		words[word] |= mask
		s.recent[h>>54] = 0
	}
	// Repeats made it too large if few bits are set. A filter is halved by laying
	// one half over the other.
	for ; size > minFilterWords && set*4 < size*64; size /= 2 {
		set = 0
		for i := range size / 2 {
			words[i] |= words[size/2+i]
			set += bits.OnesCount64(words[i])
		}
	}
	for _, word := range words[:size] {
		dst = binary.LittleEndian.AppendUint64(dst, word)
	}
	s.hashes, s.words = s.hashes[:0], words
	return dst
}

// FilterBigrams makes the analyzer gather bigrams in a filter for each passage, and shingles in
// that of the document's pairs, instead of giving them as terms.
func (a *Analyzer) FilterBigrams() { a.bigrams = new(bigramSet) }

// addBigram takes the bytes next to a joiner, as many as a bigram keeps.
func (a *Analyzer) addBigram(text []byte, start, joiner, end int) {
	if both, left := chunkKey(text, start, end).low, uint(joiner-start)*8%64; a.bigrams != nil && both&highBits == 0 {
		a.bigrams.add(hashSides(both&(1<<left-1), both>>left>>8))
		return
	}
	if a.scratch = AppendBigram(a.scratch[:0], text[start:joiner], text[joiner+1:end]); len(a.scratch) == 0 {
		return
	}
	if a.bigrams != nil {
		a.bigrams.add(HashBigram(string(a.scratch)))
	} else {
		a.countLater(a.scratch)
	}
}
