package analysis

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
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

// shortWord is a folded word of up to seven bytes, padded with zeros. A longer one is zero.
type shortWord uint64

func shorten(word []byte) shortWord {
	if len(word) > 7 {
		return 0
	}
	return shortWord(chunkKey(word, 0, len(word)).low)
}

func (w shortWord) hash() uint32 { return uint32(w * 0x9E3779B97F4A7C15 >> 48) }

// shingleWords has a bit for the hash of each short stop word. The few other words that
// share one are shingled too, in documents and queries alike.
var shingleWords = func() (set [1 << 10]uint64) {
	for word := range stopWords {
		if w := shorten([]byte(word)); w != 0 {
			set[w.hash()/64] |= 1 << (w.hash() % 64)
		}
	}
	return set
}()

// ifShingled returns w if it is in shingleWords, and otherwise zero. It takes no branch.
func (w shortWord) ifShingled() shortWord {
	return w & -shortWord(shingleWords[w.hash()/64%uint32(len(shingleWords))]>>(w.hash()%64)&1)
}

func appendShingle(dst []byte, words ...shortWord) []byte {
	for _, w := range words {
		dst = append(dst, ShingleMark...)
		dst = binary.LittleEndian.AppendUint64(dst, uint64(w))[:len(dst)+usedBytes(uint64(w))]
	}
	return dst
}

// Shingles returns the terms that a text must have to hold a phrase, which is in canonical form.
func Shingles(canon []byte) (terms []string) {
	var run []shortWord
	for _, word := range append(bytes.Fields(canon), nil) {
		if w := shorten(word).ifShingled(); w != 0 {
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

// lastWords is how a text ends so far: with which stop words, up to two, and which word.
type lastWords struct {
	before, last shortWord
	head         wordHead
}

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
	ascii := isASCII(text)
	before, last, lastHead := from.before, from.last, from.head
	set := &a.unstemmed.pairs
	pairs := roomFor(set.hashes, len(edges)/2)
	for ; len(edges) >= 2; edges = edges[2:] {
		start, end := int(edges[0]), int(edges[1])
		if start+8 > len(text) || !ascii && !isASCII(text[start:end]) {
			set.hashes = pairs
			ended := a.shingleChunk(lastWords{before, last, lastHead}, text[start:end])
			before, last, lastHead, pairs = ended.before, ended.last, ended.head, set.hashes
			continue
		}
		folded, size := binary.LittleEndian.Uint64(text[start:])|0x20*lowBits, min(end-start, 8)
		// Where the chunk is too long, the mask is empty.
		w := shortWord(folded & firstBytes[size&7].low).ifShingled()
		if min(last, w) != 0 {
			a.addShinglesOf(before, last, w)
		}
		head := wordHead(folded & firstBytes[size].low).unlessNumber()
		pairs = append(pairs, hashPair(lastHead, head))[:len(pairs)+one(min(lastHead, head) != 0)]
		before, last, lastHead = last, w, head
	}
	set.hashes = pairs
	return lastWords{before, last, lastHead}.normal()
}

// normal forgets a stop word that another word follows.
func (l lastWords) normal() lastWords {
	if l.last == 0 {
		l.before = 0
	}
	return l
}

func (a *Analyzer) shingleChunk(l lastWords, text []byte) lastWords {
	a.words = a.canon.appendChunk(a.words[:0], text, 0, len(text), false)
	for word := range bytes.SplitSeq(a.words, []byte{' '}) {
		if len(word) == 0 {
			continue
		}
		w, head := shorten(word).ifShingled(), headOf(word)
		if min(l.last, w) != 0 {
			a.addShinglesOf(l.before, l.last, w)
		}
		if set := &a.unstemmed.pairs; min(l.head, head) != 0 {
			set.hashes = append(set.hashes, hashPair(l.head, head))
		}
		l = lastWords{l.last, w, head}
	}
	return l
}

// addShinglesOf adds that of two stop words in a row, and that of three unless the first is zero.
func (a *Analyzer) addShinglesOf(first, second, third shortWord) {
	a.addShingle([3]shortWord{second, third})
	if first != 0 {
		a.addShingle([3]shortWord{first, second, third})
	}
}

// hashShingle gives a shingle the bits of several pairs, since nearly every document has its words.
func hashShingle(words [3]shortWord) [3]PairHash {
	var hashes [3]PairHash
	start := wordHead(hashPair(wordHead(words[0]), wordHead(words[1]))) << 8
	for i := range hashes {
		hashes[i] = hashPair(start+wordHead(i), wordHead(words[2]))
	}
	return hashes
}

// HashShingle returns all that a PairFilter must have for one of Shingles.
func HashShingle(term string) []PairHash {
	var words [3]shortWord
	for i, word := range strings.Split(term, ShingleMark)[1:] {
		words[i] = shorten([]byte(word))
	}
	hashes := hashShingle(words)
	return hashes[:]
}

// addShingle gathers a shingle for the filter, or else counts it once in a passage.
func (a *Analyzer) addShingle(words [3]shortWord) {
	if set := &a.unstemmed.pairs; a.bigrams != nil {
		hashes := hashShingle(words)
		set.shingles = append(set.shingles, hashes[:]...)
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
