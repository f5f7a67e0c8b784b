package secret

import (
	"encoding/binary"
	"slices"
	"strings"
)

// An anchor is a literal that every secret of some kind has in or before it.
type anchor struct {
	literal string
	// anyCase says that the literal, given in lower case, matches in any.
	anyCase bool
	// examine looks at the place where the literal is text[start:end].
	examine func(f *finder, start, end int)
	// offset is where the literal's rarest three bytes start.
	offset int
}

// The scan hashes every three bytes of the text, and looks closer only where the
// hash is that of an anchor's rarest three.
const (
	hashBits = 16
	// foldCase makes both cases of a letter alike in each byte of a word.
	foldCase = 0x2020202020202020
)

var (
	// bucketOf gives a hash's place in buckets, and 0 for that of no anchor.
	bucketOf [1 << hashBits]uint8
	buckets  = [][]anchor{nil}
)

// hash ignores the top byte of its argument.
func hash(folded uint32) uint32 { return folded * (0x9e3779 << 8) >> (32 - hashBits) }

func init() {
	for _, a := range slices.Concat(keyAnchors(), tokenAnchors(), nameAnchors(), pinAnchors(), toolAnchors(), manifestAnchors(), attachmentAnchors()) {
		a.offset = rarestTrigram(a.literal)
		h := hash(binary.LittleEndian.Uint32([]byte(a.literal[a.offset:]+" ")) | foldCase>>32)
		if bucketOf[h] == 0 {
			bucketOf[h], buckets = uint8(len(buckets)), append(buckets, nil)
		}
		buckets[bucketOf[h]] = append(buckets[bucketOf[h]], a)
	}
}

func rarestTrigram(literal string) (offset int) {
	const commonestFirst = " e_tasrinocdlpumfh-.gbvwykx"
	best := -1
	for i := range len(literal) - 2 {
		rarity := 0
		for _, c := range strings.ToLower(literal[i : i+3]) {
			rarity += strings.IndexRune(commonestFirst+string(c), c)
		}
		if rarity > best {
			best, offset = rarity, i
		}
	}
	return offset
}

// finder is one run of Find. Each of its parts knows one kind of secret, and keeps
// the end of what it has examined. Nothing long is examined twice as the same kind,
// which keeps time linear.
type finder struct {
	document
	keys      keyFinder
	tokens    tokenFinder
	values    valueFinder
	manifests manifestFinder
	// attachmentEnd is the end of the last attachment that was examined.
	attachmentEnd int
}

func find(text []byte, syntax Syntax) *finder {
	f := &finder{document: document{text: text, syntax: syntax}}
	d := &f.document
	f.keys, f.tokens, f.manifests = keyFinder{document: d}, tokenFinder{document: d}, manifestFinder{document: d}
	f.values = valueFinder{document: d, tables: tableFinder{document: d}}
	f.scan()
	return f
}

func (f *finder) scan() {
	for at := 0; at < len(f.text); {
		at += skipClean(f.text[at:])
		trigram := uint32(f.at(at))<<8 | uint32(f.at(at+1))<<16
		for end := min(at+8, len(f.text)); at < end; at++ {
			trigram = trigram>>8 | uint32(f.at(at+2))<<16
			if bucket := bucketOf[hash(trigram|foldCase>>32)]; bucket != 0 {
				f.try(buckets[bucket], at)
			}
		}
	}
}

// skipClean returns a length of text, in steps of eight, in which no anchor's
// trigram starts.
func skipClean(text []byte) int {
	rest := text
	for len(rest) >= 12 {
		a := binary.LittleEndian.Uint64(rest) | foldCase
		b := binary.LittleEndian.Uint64(rest[4:]) | foldCase
		if bucketOf[hash(uint32(a))]|bucketOf[hash(uint32(a>>8))]|bucketOf[hash(uint32(a>>16))]|bucketOf[hash(uint32(a>>24))]|
			bucketOf[hash(uint32(b))]|bucketOf[hash(uint32(b>>8))]|bucketOf[hash(uint32(b>>16))]|bucketOf[hash(uint32(b>>24))] != 0 {
			break
		}
		rest = rest[8:]
	}
	return len(text) - len(rest)
}

func (f *finder) try(anchors []anchor, trigramAt int) {
	for i := range anchors {
		a := &anchors[i]
		start := trigramAt - a.offset
		if a.anyCase && f.hasFold(start, a.literal) || !a.anyCase && f.has(start, a.literal) {
			a.examine(f, start, start+len(a.literal))
		}
	}
}
