package analysis

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"
)

// Terms that are not words start with a mark that sorts before FirstWord.
const (
	// StemMark starts a stem. An English word that is its own stem gives no such
	// term, so the documents with a stem are those with stem or StemMark+stem.
	StemMark = "$"
	// Opaque is a term of every document whose terms do not tell all that grep
	// could find in it.
	Opaque = "!"
	// PartOfText is a term of every document that is a part of a long text.
	PartOfText = "!!"
	// BigramMark starts a bigram, whose two sides an underscore separates.
	BigramMark = "-"
	// FieldMark starts a term that stands for a value of a document's field.
	FieldMark = "#"
	// FirstWord is the least term that can be a word.
	FirstWord = "0"
)

const (
	// MaxWord is the number of bytes to which a word is cut.
	MaxWord = 64
	// BigramSide is how many characters a bigram keeps of each run.
	BigramSide = 3
)

// Kind says how a term relates to its text.
type Kind uint8

// The kinds of token.
const (
	Word    Kind = iota // a whole run that has no parts
	Whole               // a whole run, whose parts follow
	Part                // a part of the last Whole
	Single              // a character of an unspaced script
	Pair                // two such characters
	Bigram              // the ends of two runs that one character ties
	Signed              // a letter with its signs, as in C++ and C#
	Variant             // another word that the last Word stands for
	Fused               // a number or word that is written in pieces
	opaque
)

// counts reports whether a token of this kind adds to its field's length.
func (k Kind) counts() bool { return k == Word || k == Part || k == Single }

// Alternative reports whether a token of this kind is another spelling of other tokens.
func (k Kind) Alternative() bool { return k == Variant || k == Fused }

// Token is a term and the bytes of text that it came from.
type Token struct {
	Term       string
	Kind       Kind
	Start, End int
}

// Tokens returns the terms of text, apart from stems, in order of position.
func Tokens(text []byte) []Token {
	var tokens []Token
	var s Splitter
	lastStart, lastEnd := 0, -2
	for run := range Runs(text) {
		if run.Start == lastEnd+1 && joiners[text[lastEnd]] {
			if bigram := AppendBigram(nil, text[lastStart:lastEnd], text[run.Start:run.End]); bigram != nil {
				tokens = append(tokens, Token{string(bigram), Bigram, lastStart, run.End})
			}
		}
		s.Split(text, run, func(term []byte, kind Kind, start, end int) {
			if kind != opaque {
				tokens = append(tokens, Token{string(term), kind, start, end})
			}
		})
		if signed := SignedAt(text, run.Start, run.End); signed != nil {
			tokens = append(tokens, Token{string(signed), Signed, run.Start, run.Start + len(signed)})
		}
		lastStart, lastEnd = run.Start, run.End
	}
	s.Fuse(text, func(term []byte, start, end int) {
		first := slices.IndexFunc(tokens, func(t Token) bool { return t.End > start && t.Kind != Bigram })
		tokens = slices.Insert(tokens, max(first, 0), Token{string(term), Fused, start, end})
	})
	return tokens
}

var joiners = [256]bool{'_': true, '-': true, '.': true, '/': true, '@': true, ':': true, '\\': true}

// Joins reports whether c ties the runs on its two sides into a bigram.
func Joins(c byte) bool { return joiners[c] }

// AppendBigram appends the bigram of two runs, made of the ASCII characters
// nearest to it. Where one side has none, it appends nothing.
func AppendBigram(dst, left, right []byte) []byte {
	from, to := len(left), 0
	for from > 0 && from > len(left)-BigramSide && left[from-1] < utf8.RuneSelf {
		from--
	}
	for to < len(right) && to < BigramSide && right[to] < utf8.RuneSelf {
		to++
	}
	if from == len(left) || to == 0 {
		return dst
	}
	dst = AppendFolded(append(dst, BigramMark...), left[from:])
	return AppendFolded(append(dst, '_'), right[:to])
}

// Sides returns the two words of a Bigram token's text.
func Sides(text []byte) (sides [2]string) {
	for run := range Runs(text) {
		sides = [2]string{sides[1], string(clip(AppendFolded(nil, text[run.Start:run.End])))}
	}
	return sides
}

// SignedAt returns the term for a one-letter run that "++" or "#" follows.
func SignedAt(text []byte, start, end int) []byte {
	if end-start != 1 || end == len(text) || text[start] < 'A' {
		return nil
	}
	if text[end] == '#' {
		return []byte{text[start] | 0x20, '#'}
	}
	if bytes.HasPrefix(text[end:], []byte("++")) {
		return []byte{text[start] | 0x20, '+', '+'}
	}
	return nil
}

// Splitter gives the terms of single runs. The zero Splitter is ready for use.
type Splitter struct {
	term []byte
}

// Split calls emit for each term of a run of text. The term is valid only
// during the call.
func (s *Splitter) Split(text []byte, run Run, emit func(term []byte, kind Kind, start, end int)) {
	raw := text[run.Start:run.End]
	if s.term = AppendFolded(s.term[:0], raw); len(s.term) == 0 {
		return
	}
	if run.Class == Unspaced {
		s.splitUnspaced(run, emit)
		return
	}
	// The Kelvin sign and the long s match ASCII letters when case is ignored, but make no bigrams.
	if len(s.term) > MaxWord || len(s.term) != len(raw) && bytes.ContainsAny(raw, "\u212a\u017f") {
		emit([]byte(Opaque), opaque, run.Start, run.End)
	}
	end := partEnd(raw, 0)
	if end == len(raw) {
		emit(clip(s.term), Word, run.Start, run.End)
		for _, variant := range Variants(raw) {
			s.term = append(s.term[:0], variant...)
			emit(clip(s.term), Variant, run.Start, run.End)
		}
		return
	}
	emit(clip(s.term), Whole, run.Start, run.End)
	if len(s.term) > MaxWord {
		return // encoded data, not a name
	}
	for start := 0; start < len(raw); start, end = end, partEnd(raw, end) {
		if s.term = AppendFolded(s.term[:0], raw[start:end]); len(s.term) > 0 {
			emit(s.term, Part, run.Start+start, run.Start+end)
		}
	}
}

func (s *Splitter) splitUnspaced(run Run, emit func(term []byte, kind Kind, start, end int)) {
	// Offsets in the folded run are those in the text, unless folding changed its length.
	at := func(offset int) int { return run.Start + offset }
	if len(s.term) != run.End-run.Start {
		at = func(offset int) int { return run.Start + min(offset, 1)*(run.End-run.Start) }
	}
	last := -1
	for i := 0; i < len(s.term); {
		_, size := utf8.DecodeRune(s.term[i:])
		if last >= 0 {
			emit(s.term[last:i+size], Pair, at(last), at(i+size))
		}
		emit(s.term[i:i+size], Single, at(i), at(i+size))
		last, i = i, i+size
	}
}

func clip(term []byte) []byte {
	end := min(len(term), MaxWord)
	for end < len(term) && !utf8.RuneStart(term[end]) {
		end--
	}
	return term[:end]
}

// partEnd returns where the part of a run that begins at start ends: before a
// capital that starts a word (parse|HTTP|Header, but IDs and URLs), or before
// the number that follows a word (report|2025, but l10n).
func partEnd(run []byte, start int) int {
	var last rune
	letters, lastAt := 0, start
	for i := start; i < len(run); {
		r, size := utf8.DecodeRune(run[i:])
		switch {
		case r >= utf8.RuneSelf && unicode.IsMark(r):
			i += size
			continue
		case unicode.IsUpper(r):
			if unicode.IsLower(last) || unicode.IsDigit(last) && startsLower(run[i+size:], 2) {
				return i
			}
		case unicode.IsLower(r):
			if unicode.IsUpper(last) && letters > 1 && startsLower(run[i:], 2) {
				return lastAt
			}
		case unicode.IsDigit(r):
			if letters >= 3 && unicode.IsLetter(last) && endsNumber(run[i:]) {
				return i
			}
			letters = -len(run) // as in a hash: no word follows a digit
		}
		last, lastAt, letters, i = r, i, letters+1, i+size
	}
	return len(run)
}

func startsLower(text []byte, count int) bool {
	for _, r := range string(text[:min(len(text), count*utf8.UTFMax)]) {
		if count--; !unicode.IsLower(r) || count == 0 {
			return unicode.IsLower(r)
		}
	}
	return false
}

// endsNumber reports whether text is digits up to its end or a capitalised word.
func endsNumber(text []byte) bool {
	rest := bytes.TrimLeft(text, "0123456789")
	return len(rest) == 0 || rest[0]-'A' < 26 && startsLower(rest[1:], 2)
}

// LastBreak returns the last offset at which text can be cut without changing
// its terms, whatever follows it, or 0 if there is none.
func LastBreak(text []byte) int {
	for end := len(text); end > 0; {
		r, size := utf8.DecodeLastRune(text[:end])
		if ClassOf(r) == Gap && r != utf8.RuneError && (r >= utf8.RuneSelf || !joiners[r] && r != '+') {
			return end
		}
		end -= size
	}
	return 0
}
