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
	hashBits = 14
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
	for _, a := range slices.Concat(keyAnchors(), tokenAnchors(), nameAnchors(), toolAnchors()) {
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

// finder is one run of Find.
type finder struct {
	text   []byte
	syntax Syntax
	spans  []Span
	// These are the ends of what was examined as each kind of thing. Nothing long
	// is examined twice as the same, which keeps time linear.
	keyEnd, tokenEnd, valueEnd, tableEnd, manifestEnd int
}

func (f *finder) scan() {
	for at := 0; at < len(f.text); {
		at += skipClean(f.text[at:])
		for end := min(at+8, len(f.text)); at < end; at++ {
			trigram := uint32(f.at(at)) | uint32(f.at(at+1))<<8 | uint32(f.at(at+2))<<16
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

func (f *finder) add(start, end int, r rule) {
	if start < end {
		f.spans = append(f.spans, Span{start, end, r})
	}
}

// at returns a byte of the text. Beyond either end there are line ends.
func (f *finder) at(i int) byte {
	if i < 0 || i >= len(f.text) {
		return '\n'
	}
	return f.text[i]
}

func (f *finder) has(at int, literal string) bool {
	return at >= 0 && at+len(literal) <= len(f.text) && string(f.text[at:at+len(literal)]) == literal
}

// hasFold matches a lower-case literal in any case.
func (f *finder) hasFold(at int, literal string) bool {
	for i := range len(literal) {
		if c := f.at(at + i); c != literal[i] && (!upper[c] || c|0x20 != literal[i]) {
			return false
		}
	}
	return true
}

// skip returns the end of the run of at most limit bytes of a class that starts at i.
func (f *finder) skip(i int, c *class, limit int) int {
	for end := min(i+limit, len(f.text)); i < end && c[f.text[i]]; {
		i++
	}
	return i
}

// skipBack returns the start of the run of at most limit bytes that ends at i.
func (f *finder) skipBack(i int, c *class, limit int) int {
	for start := max(i-limit, 0); i > start && c[f.text[i-1]]; {
		i--
	}
	return i
}

// startsWord reports whether no letter or digit comes before i. Those of an escape,
// such as \n or %20, do not count.
func (f *finder) startsWord(i int) bool {
	return !alnum[f.at(i-1)] || f.at(i-2) == '\\' || f.at(i-3) == '%'
}

// A class is a set of bytes.
type class [256]bool

func classOf(members string) *class {
	c := new(class)
	for i := range len(members) {
		c[members[i]] = true
	}
	return c
}

func allBut(others string) *class {
	c := classOf(others)
	for i := range c {
		c[i] = !c[i]
	}
	return c
}

const (
	digitBytes = "0123456789"
	lowerBytes = "abcdefghijklmnopqrstuvwxyz"
	upperBytes = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alnumBytes = digitBytes + lowerBytes + upperBytes
)

var (
	digit      = classOf(digitBytes)
	lower      = classOf(lowerBytes)
	upper      = classOf(upperBytes)
	letter     = classOf(lowerBytes + upperBytes)
	alnum      = classOf(alnumBytes)
	base64Std  = classOf(alnumBytes + "+/=")
	base64URL  = classOf(alnumBytes + "-_")
	base64Any  = classOf(alnumBytes + "+/=-_.~")
	blank      = classOf(" \t")
	space      = classOf(" \t\r\n")
	withinLine = allBut("\r\n")
)

func (c *class) all(s []byte) bool { return c.count(s) == len(s) }

func (c *class) count(s []byte) (n int) {
	for _, b := range s {
		if c[b] {
			n++
		}
	}
	return n
}
