package analysis

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"inseam/storage/chunk"
)

// A shingle is a term for two or three stop words in a row, of any language. The index has no
// positions and nearly every document has the words themselves, so without shingles a
// phrase of stop words would have to be looked for in nearly every text.
// An engine that filters bigrams finds the shingles in each document's PairFilter instead.

// ShingleMark starts a shingle.
const ShingleMark = "%"

// Shingled is a term of each document that has all of its shingles, by today's stop words.
// Any other, such as one that an earlier version indexed, may have any phrase.
var Shingled = fmt.Sprint(ShingleMark, crc32.ChecksumIEEE([]byte(stopWordList)))

// hash is what shingleWords knows a word by.
func (w wordHead) hash() uint16 { return uint16(w * 0x9E3779B97F4A7C15 >> 48) }

// shingleWords has a bit for the hash of each stop word of up to seven bytes. The few other
// words that share one are shingled too, in documents and queries alike.
var shingleWords = func() (set [1 << 10]uint64) {
	for word := range stopWords {
		if w := headOf([]byte(word)); w.isShort() {
			set[w.hash()/64] |= 1 << (w.hash() % 64)
		}
	}
	return set
}()

// shingled returns 1 for a word that makes shingles, and otherwise 0. It takes no branch.
func (w wordHead) shingled() int {
	return one(shingleWords[w.hash()/64]&(1<<(w.hash()%64)) != 0) & one(w.isShort())
}

func appendShingle(dst []byte, words ...wordHead) []byte {
	for _, w := range words {
		dst = append(dst, ShingleMark...)
		dst = binary.LittleEndian.AppendUint64(dst, uint64(w))[:len(dst)+usedBytes(uint64(w))]
	}
	return dst
}

// Shingles returns the terms that a text must have to hold a phrase, which is in canonical form.
func Shingles(canon []byte) (terms []string) {
	var run []wordHead
	for _, word := range append(bytes.Fields(canon), nil) {
		if w := headOf(word); w.shingled() == 1 {
			run = append(run, w)
			continue
		}
		for i := 0; len(run) > 1 && i <= max(len(run)-3, 0); i++ {
			terms = append(terms, string(appendShingle(nil, run[i:min(i+3, len(run))]...)))
		}
		run = run[:0]
	}
	return terms
}

// lastWords is the two words that a text ends with so far, in order, or zeros.
type lastWords [2]wordHead

// readings follows a text as it is written, as Decode gives it, and as DecodeOtherwise does.
type readings struct{ written, decoded, otherwise lastWords }

// addShingles adds those, and the pairs, of each reading of a piece of text, as a phrase may be in any.
// The analyzer has the edges of the decoded one. Only the body goes on from piece to piece.
func (a *Analyzer) addShingles(written, decoded []byte, changed, second bool) {
	r := &a.unstemmed.readings
	if a.field != Body && a.field != Boilerplate {
		r = new(readings)
	}
	before := *r
	r.decoded = a.shingle(before.decoded, decoded, a.edges[:len(a.edges)-2])
	another := func(from lastWords, text []byte, differs bool) lastWords {
		if !differs && from == before.decoded {
			return r.decoded
		}
		a.edges = chunk.AppendEdges(a.edges[:0], text)
		return a.shingle(from, text, a.edges)
	}
	r.written = another(before.written, written, changed)
	if second {
		decoded, _ = a.decoder.DecodeOtherwise(written)
	}
	r.otherwise = another(before.otherwise, decoded, second)
}

// shingle takes the words that Canon gives for text.
func (a *Analyzer) shingle(from lastWords, text []byte, edges []int32) lastWords {
	heads := append(a.heads[:0], from[:]...)
	if !isASCII(text) {
		for i := 0; i < len(edges); {
			if chunk := text[edges[i]:edges[i+1]]; isASCII(chunk) {
				i += 2
			} else {
				heads = a.appendWordHeads(appendHeads(heads, text, edges[:i]), chunk)
				edges, i = edges[i+2:], 0
			}
		}
	}
	heads = appendHeads(heads, text, edges)
	a.unstemmed.pairs.add(heads[1:])
	a.heads, a.ends = heads, shingleEnds(a.ends, heads)
	for _, i := range a.ends {
		a.addShingle([3]wordHead{heads[i-1], heads[i]})
		if heads[i-2].shingled() == 1 {
			a.addShingle([3]wordHead(heads[i-2:]))
		}
	}
	return lastWords(heads[len(heads)-2:])
}

func (a *Analyzer) appendWordHeads(heads []wordHead, chunk []byte) []wordHead {
	a.words = a.canon.appendChunk(a.words[:0], chunk, 0, len(chunk), false)
	for word := range bytes.SplitSeq(a.words, []byte{' '}) {
		if len(word) > 0 {
			heads = append(heads, headOf(word))
		}
	}
	return heads
}

// shingleEnds returns the places, from 2 on, of the words that make a shingle with the one
// before. It overwrites room.
func shingleEnds(room []int32, heads []wordHead) []int32 {
	ends, count, last := slices.Grow(room[:0], len(heads))[:len(heads)], 0, heads[1].shingled()
	for i := 2; i < len(heads); i++ {
		this := heads[i].shingled()
		ends[count], count, last = int32(i), count+(last&this), this
	}
	return ends[:count]
}

// hashShingle gives a shingle the bits of several pairs, since nearly every document has its words.
func hashShingle(words [3]wordHead) [3]PairHash {
	var hashes [3]PairHash
	start := wordHead(hashPair(words[0], words[1])) << 8
	for i := range hashes {
		hashes[i] = hashPair(start+wordHead(i), words[2])
	}
	return hashes
}

// HashShingle returns all that a PairFilter must have for one of Shingles.
func HashShingle(term string) []PairHash {
	var words [3]wordHead
	for i, word := range strings.Split(term, ShingleMark)[1:] {
		words[i] = headOf([]byte(word))
	}
	hashes := hashShingle(words)
	return hashes[:]
}

// addShingle gathers a shingle for the filter, or else counts it once in a passage.
func (a *Analyzer) addShingle(words [3]wordHead) {
	if set := &a.unstemmed.pairs; a.bigrams != nil {
		hashes := hashShingle(words)
		set.hashes = append(set.hashes, hashes[:]...)
		return
	}
	term, known := a.shingles[words]
	if !known {
		a.scratch = appendShingle(a.scratch[:0], words[:2+one(words[2] != 0)]...)
		term = a.number(a.scratch)
		a.shingles[words] = term
	}
	if a.states[term].counts == 0 {
		a.count(term, 1)
	}
}
