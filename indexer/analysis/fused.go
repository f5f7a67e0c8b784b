package analysis

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"
	"unicode"
	"unicode/utf8"
)

// Fuse calls emit for each number and word that text has in pieces, with the term
// that it is in one: 18450 for 18,450.00, a telephone or account number without
// its spaces, a word without the hyphen that ends its line. The term is valid only
// during the call.
func (s *Splitter) Fuse(text []byte, emit func(term []byte, start, end int)) {
	s.fuseNumbers(text, emit)
	s.fuseWords(text, emit)
}

func (s *Splitter) fuseNumbers(text []byte, emit func(term []byte, start, end int)) {
	for i := nextDigit(text, 0); i < len(text); i = nextDigit(text, i) {
		start := i
		switch {
		case i == 0 || !isLetter(text[i-1]) || endsWithEscape(text[:i]):
			s.term, i = appendNumber(s.term[:0], text, start)
		case i >= 2 && isLetter(text[i-2]) && (i == 2 || !isLetter(text[i-3]) && !isDigit(text[i-3]) || endsWithEscape(text[:i-2])):
			start -= 2
			s.term, i = appendIBAN(s.term[:0], text, start)
		default:
			s.term, i = s.term[:0], wordEnd(text, i)
		}
		if len(s.term) > 0 {
			emit(s.term, start, i)
		}
	}
}

func (s *Splitter) fuseWords(text []byte, emit func(term []byte, start, end int)) {
	for word := range hyphenated(text) {
		s.term = AppendFolded(AppendFolded(s.term[:0], text[word.start:word.hyphen]), text[word.rest:word.end])
		if len(s.term) > 0 {
			emit(clip(s.term), word.start, word.end)
		}
	}
}

// MayBeGrouped reports whether Fuse may give a term for a number in groups.
func MayBeGrouped(term string) bool {
	const thousand = len("1000")
	return len(term) >= thousand && digitsEnd([]byte(term), 0) == len(term) || len(term) >= minIBAN && isDigit(term[2])
}

// nextDigit looks at eight bytes at a time.
func nextDigit(text []byte, i int) int {
	for ; i+8 <= len(text); i += 8 {
		x := binary.LittleEndian.Uint64(text[i:])
		low := x &^ highBits
		if digits := (low + (0x80-'0')*lowBits) &^ (low + (0x7F-'9')*lowBits) &^ x & highBits; digits != 0 {
			return i + bits.TrailingZeros64(digits)/8
		}
	}
	for i < len(text) && !isDigit(text[i]) {
		i++
	}
	return i
}

func digitsEnd(text []byte, i int) int {
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	return i
}

func wordEnd(text []byte, i int) int {
	for i < len(text) && (isLetter(text[i]) || isDigit(text[i])) {
		i++
	}
	return i
}

// separatorAt returns the mark between two groups of digits at i, with a space for
// any kind of space or bracket, and where it ends. If there is none, it returns 0.
func separatorAt(text []byte, i int) (mark byte, end int) {
	if i+1 >= len(text) {
		return 0, i
	}
	switch c := text[i]; c {
	case ',', '.', '\'', '-', '/':
		return c, i + 1
	case ' ', ')', '(':
		if next := text[i+1]; c == ' ' && next == '(' || c == ')' && (next == ' ' || next == '-') {
			return ' ', i + 2
		} else if c == ' ' && i+2 < len(text) && (next == '/' || next == '-') && text[i+2] == ' ' {
			return ' ', i + 3
		}
		return ' ', i + 1
	case 0xc2, 0xe2:
		switch r, size := utf8.DecodeRune(text[i:]); r {
		case '\u00a0', '\u2009', '\u202f':
			return ' ', i + size
		case '’':
			return '\'', i + size
		case '\u2011', '\u2012':
			return '-', i + size
		}
	}
	return 0, i
}

// The lengths of telephone, card and account numbers.
const minDigits, maxDigits, maxGroups = 7, 22, 7

// group is some digits, and the mark before them.
type group struct {
	start, end int
	mark       byte
}

func (g group) size() int { return g.end - g.start }

// appendNumber appends the digits of a number in groups, if one is at start, and
// returns the end of what it has judged.
func appendNumber(dst, text []byte, start int) (_ []byte, end int) {
	if end = digitsEnd(text, start); end < len(text) && isLetter(text[end]) {
		return dst, wordEnd(text, end)
	}
	if mark, next := separatorAt(text, end); mark == 0 || next == len(text) || !isDigit(text[next]) {
		return dst, end
	}
	var room [maxGroups + 1]group
	groups := append(room[:0], group{start: start, end: end})
	for len(groups) <= maxGroups {
		mark, next := separatorAt(text, end)
		if mark == 0 || next == len(text) || !isDigit(text[next]) {
			break
		}
		g := group{next, digitsEnd(text, next), mark}
		if g.end < len(text) && text[g.end] == ':' && g.size() <= 2 { // a time of day
			break
		}
		groups, end = append(groups, g), g.end
	}
	if len(groups) == 1 {
		return dst, wordEnd(text, end)
	}
	if groups = groups[:max(amountGroups(groups, text), dialledGroups(groups))]; len(groups) < 2 {
		return dst, room[0].end
	}
	for _, g := range groups {
		dst = append(dst, text[g.start:g.end]...)
	}
	return dst, groups[len(groups)-1].end
}

// amountGroups returns how many groups are the whole part of an amount: thousands,
// or India's lakhs, with one mark between all.
func amountGroups(groups []group, text []byte) (count int) {
	mark := groups[1].mark
	if groups[0].size() > 3 || text[groups[0].start] == '0' || mark == '-' || mark == '/' {
		return 0
	}
	for i, g := range groups[1:] {
		if g.mark != mark || g.size() != 3 && (g.size() != 2 || mark != ',' || count > 0) {
			break
		}
		if g.size() == 3 {
			count = i + 2
		}
	}
	return count
}

// dialledGroups returns how many groups make a telephone or account number. Dates,
// fractions, versions and lists do not.
func dialledGroups(groups []group) int {
	digits, dots, single := 0, 0, 0
	for i, g := range groups {
		if g.mark == ',' || g.mark == '\'' {
			groups = groups[:i]
			break
		}
		digits, dots, single = digits+g.size(), dots+one(g.mark == '.'), single+one(g.size() == 1)
	}
	n := len(groups)
	date := n == 3 && groups[1].mark != ' ' && groups[1].size() <= 2 && digits <= 8
	dotted := dots == n-1 && (n == 5 || n == 3 && digits == 10)
	if n > maxGroups || digits < minDigits || digits > maxDigits || single > 2 || date || dots > 0 && !dotted {
		return 0
	}
	return n
}

const minIBAN, maxIBAN = 15, 34

// appendIBAN appends an account number that starts with a country and two digits,
// if one is at start with spaces in it, and returns the end of what it has judged.
func appendIBAN(dst, text []byte, start int) (_ []byte, end int) {
	first := wordEnd(text, start)
	if first-start != 4 || !isDigit(text[start+3]) {
		return dst, first
	}
	dst = AppendFolded(dst, text[start:first])
	for end = first; ; {
		mark, from := separatorAt(text, end)
		to := wordEnd(text, from)
		bank := end == first && to-from == 4 && isUpper(text[to-1])
		if mark != ' ' && mark != '-' || !bank && nextDigit(text[:to], from) == to || len(dst)+to-from > maxIBAN {
			break
		}
		if dst, end = AppendFolded(dst, text[from:to]), to; to-from < 4 && len(dst) >= minIBAN {
			break
		}
	}
	if len(dst) < minIBAN {
		return dst[:0], first
	}
	return dst, end
}

// dividedWord has the offsets of a word that goes on in the next line.
type dividedWord struct{ start, hyphen, rest, end int }

// hyphenated yields the words with a hyphen at the end of a line.
func hyphenated(text []byte) iter.Seq[dividedWord] {
	return func(yield func(dividedWord) bool) {
		for hyphen := index(text, 0, '-'); hyphen+2 < len(text); hyphen = index(text, hyphen+1, '-') {
			if next := text[hyphen+1]; next != '\n' && next != '\r' {
				continue
			}
			before := text[max(hyphen-MaxWord, 0):hyphen]
			start := hyphen - len(before) + len(bytes.TrimRightFunc(before, unicode.IsLetter))
			after := bytes.TrimLeft(bytes.TrimPrefix(bytes.TrimPrefix(text[hyphen+1:], []byte("\r")), []byte("\n")), " \t")
			rest := len(text) - len(after)
			after = after[:min(len(after), MaxWord)]
			end := rest + len(after) - len(bytes.TrimLeftFunc(after, unicode.IsLetter))
			if start < hyphen && rest < end && !yield(dividedWord{start, hyphen, rest, end}) {
				return
			}
		}
	}
}
