// Package match finds a query's words and phrases in text.
package match

import (
	"slices"
	"strings"
	"unicode/utf8"

	"inseam/indexer/analysis"
	"inseam/query/parse"
)

const (
	// A needle is the first bytes of every word that could match a term.
	needleSize = 4
	// Needles share seven lanes. The eighth stops at anything outside ASCII.
	lanes, otherLane = 7, 7
	// Longer stretches of word characters seldom come twice.
	maxRemembered = 48
)

// Mark is a stretch of text that matches a term of the plan.
type Mark struct {
	Start, End, Term int
}

// Matcher finds a plan's terms in text without analysing all of it. One pass
// with a shift-or automaton stops where a term's first letters are, and only the
// words there are analysed.
type Matcher struct {
	// misses[c] has a byte for each position in a needle, in which a lane's bit is
	// set if c cannot stand there.
	misses [256]uint32
	exact  map[string]int
	loose  []looseTerm
	// parts has the terms that match within compounds. Their start lacks its mark.
	parts []looseTerm
	// everyWord says that a match may start with other letters than its term.
	everyWord bool
	// numbers says that a term may be a number that a text has in groups.
	numbers  bool
	decoder  analysis.Decoder
	splitter analysis.Splitter
	known    map[string][]Mark
}

// looseTerm matches words by stem or by prefix. All of them begin with start.
type looseTerm struct {
	start string
	stem  parse.Stem
	term  int
}

// New returns the matcher for documents in one of some languages.
func New(p *parse.Plan, languages analysis.Languages) *Matcher {
	m := &Matcher{exact: map[string]int{}, known: map[string][]Mark{}}
	for c := range m.misses {
		m.misses[c] = 1<<32 - 1
		if m.misses[c] &^= 0x01010100 << otherLane; c >= 0xC0 {
			m.misses[c] &^= 1 << otherLane
		}
	}
	for n := range p.Terms {
		t := &p.Terms[n]
		if !t.Marked {
			continue
		}
		if t.InCompounds() {
			m.addParts(t.Text, n, languages)
			continue
		}
		m.exact[t.Text], m.numbers = n, m.numbers || t.Prefix || analysis.MayBeGrouped(t.Text)
		m.addNeedle(strings.TrimRight(t.Text, "+#"), n%lanes)
		if t.Prefix {
			m.loose = append(m.loose, looseTerm{start: t.Text, term: n})
		}
		for _, stem := range t.Stems {
			if !languages.Has(stem.Language) {
				continue
			}
			// Stemmers rewrite these last letters, as in try and tries, or cheval and chevaux.
			start := stem.Text
			if last := len(start) - 1; last > 1 && strings.Contains("eily", start[last:]) {
				start = start[:last]
			}
			m.addNeedle(start, n%lanes)
			if stem.Language.Rewrites() {
				start, m.everyWord = "", true
			}
			m.loose = append(m.loose, looseTerm{start, stem, n})
		}
	}
	return m
}

func (m *Matcher) addParts(prefix string, term int, languages analysis.Languages) {
	for l := range languages.All() {
		if l.Compounds() {
			m.parts = append(m.parts, looseTerm{strings.TrimPrefix(prefix, analysis.CompoundMark), parse.Stem{Language: l}, term})
			m.everyWord = true
		}
	}
}

func (m *Matcher) addNeedle(needle string, lane int) {
	if needle[0] >= utf8.RuneSelf {
		return
	}
	for i := range needleSize {
		bit := uint32(1) << (8*i + lane)
		if i >= len(needle) {
			for c := range m.misses {
				m.misses[c] &^= bit
			}
		} else if c := needle[i]; c >= 'a' && c <= 'z' {
			m.misses[c] &^= bit
			m.misses[c-'a'+'A'] &^= bit
		} else {
			m.misses[c] &^= bit
		}
	}
}

// AppendMarks appends the marks of text, in order.
func (m *Matcher) AppendMarks(marks []Mark, text []byte) []Mark {
	first := len(marks)
	text, changed := m.decoder.Decode(text)
	marks = m.appendWords(marks, text)
	words := len(marks)
	add := func(word []byte, start, end int) {
		if n := m.match(word); n >= 0 {
			marks = append(marks, Mark{start, end, n})
		}
	}
	for start, end := range analysis.AfterEscapes(text) {
		m.splitter.Split(text, analysis.Run{Start: start, End: end, Class: analysis.Spaced}, func(word []byte, _ analysis.Kind, from, to int) { add(word, from, to) })
	}
	m.splitter.Fuse(text, add)
	if len(marks) > words {
		slices.SortStableFunc(marks[first:], func(a, b Mark) int { return a.Start - b.Start })
		marks = marks[:first+len(slices.Compact(marks[first:]))]
	}
	for i := first; changed && i < len(marks); i++ {
		marks[i].Start, marks[i].End = m.decoder.Source(marks[i].Start, marks[i].End)
	}
	return marks
}

// AppendPlainMarks is a faster AppendMarks for a text that is known not to be encoded.
func (m *Matcher) AppendPlainMarks(marks []Mark, text []byte) []Mark {
	if m.numbers {
		return m.AppendMarks(marks, text)
	}
	return m.appendWords(marks, text)
}

// appendWords appends the marks of the words that stand in text as they are.
func (m *Matcher) appendWords(marks []Mark, text []byte) []Mark {
	if m.everyWord {
		for at := 0; at < len(text); at++ {
			if inChunk(text[at]) {
				marks, at = m.appendChunk(marks, text, at)
			}
		}
		return marks
	}
	done := 0
	state := uint64(1<<64 - 1)
	for i := 0; i < len(text)+needleSize; i += 4 {
		if i, state = m.skip(text, i, state); i+4 > len(text) {
			var padded [4]byte
			copy(padded[:], text[min(i, len(text)):])
			state = m.step(state, padded[:])
		}
		// Byte 6-k of the state tells whether a needle ends at text[i+k].
		for k := range 4 {
			at := i + k - (needleSize - 1)
			if byte(state>>(8*(6-k))) != 0xFF && at >= done && at < len(text) && (at == 0 || !isLower(text[at-1]) || !isLower(text[at])) {
				marks, done = m.appendChunk(marks, text, at)
			}
		}
	}
	return marks
}

// skip takes steps from i until one ends a needle, and returns where that one
// began, or else where less than a step is left.
func (m *Matcher) skip(text []byte, i int, state uint64) (int, uint64) {
	for ; i+4 <= len(text); i += 4 {
		if state = m.step(state, text[i:i+4:i+4]); uint32(state>>24) != 1<<32-1 {
			break
		}
	}
	return i, state
}

func (m *Matcher) step(state uint64, four []byte) uint64 {
	return state<<32 | uint64(m.misses[four[0]])<<24 | uint64(m.misses[four[1]])<<16 |
		uint64(m.misses[four[2]])<<8 | uint64(m.misses[four[3]])
}

func isLower(c byte) bool { return c-'a' < 26 }

func inChunk(c byte) bool { return c >= utf8.RuneSelf || isLower(c|0x20) || c-'0' < 10 }

// appendChunk appends the marks of the word characters around at, and returns their end.
func (m *Matcher) appendChunk(marks []Mark, text []byte, at int) ([]Mark, int) {
	start, end := at, at+1
	for start > 0 && inChunk(text[start-1]) {
		start--
	}
	for end < len(text) && inChunk(text[end]) {
		end++
	}
	if signed := analysis.SignedAt(text, start, end); signed != nil {
		if n, ok := m.exact[string(signed)]; ok {
			marks = append(marks, Mark{start, start + len(signed), n})
		}
	}
	chunk, first := text[start:end], len(marks)
	if known, ok := m.known[string(chunk)]; ok {
		marks = append(marks, known...)
	} else {
		for run := range analysis.Runs(chunk) {
			m.splitter.Split(chunk, run, func(word []byte, _ analysis.Kind, from, to int) {
				if n := m.match(word); n >= 0 {
					marks = append(marks, Mark{from, to, n})
				}
			})
		}
		if len(chunk) <= maxRemembered {
			m.known[string(chunk)] = slices.Clone(marks[first:])
		}
	}
	for i := first; i < len(marks); i++ {
		marks[i].Start += start
		marks[i].End += start
	}
	return marks, end
}

// match returns the term that a folded word matches, or -1.
func (m *Matcher) match(word []byte) int {
	if n, ok := m.exact[string(word)]; ok {
		return n
	}
	for _, t := range m.loose {
		if len(word) < len(t.start) || string(word[:len(t.start)]) != t.start {
			continue
		}
		if t.stem.Text == "" || t.stem.Text == string(word) || parse.StemOf(word, t.stem.Language) == t.stem.Text {
			return t.term
		}
	}
	for _, t := range m.parts {
		for part := range analysis.CompoundParts(string(word), t.stem.Language) {
			if strings.HasPrefix(part, t.start) {
				return t.term
			}
		}
	}
	return -1
}
