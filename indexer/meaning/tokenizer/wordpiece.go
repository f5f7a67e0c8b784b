package tokenizer

import (
	"errors"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// wordPiece takes the longest piece that fits, again and again.
type wordPiece struct {
	pieces
	unknown int32
	prefix  string
	longest int
}

func newWordPiece(m modelSpec) (*wordPiece, error) {
	p, err := parsePieces(m.Vocab)
	unknown, ok := p[m.UnkToken]
	if err == nil && !ok {
		err = errors.New("its vocabulary has no token for unknown words")
	}
	return &wordPiece{p, unknown, m.Prefix, m.Longest}, err
}

func (w *wordPiece) appendWord(ids []int32, word string) []int32 {
	if utf8.RuneCountInString(word) > w.longest {
		return append(ids, w.unknown)
	}
	start := len(ids)
	for prefix := ""; word != ""; prefix = w.prefix {
		piece := prefix + word
		id, found := w.pieces[piece]
		for !found {
			if piece = piece[:len(piece)-1]; len(piece) == len(prefix) {
				return append(ids[:start], w.unknown)
			}
			id, found = w.pieces[piece]
		}
		ids, word = append(ids, id), word[len(piece)-len(prefix):]
	}
	return ids
}

// ideographs are the characters that BERT takes as words of their own.
var ideographs = &unicode.RangeTable{
	R16: []unicode.Range16{{Lo: 0x3400, Hi: 0x4dbf, Stride: 1}, {Lo: 0x4e00, Hi: 0x9fff, Stride: 1}, {Lo: 0xf900, Hi: 0xfaff, Stride: 1}},
	R32: []unicode.Range32{
		{Lo: 0x20000, Hi: 0x2a6df, Stride: 1}, {Lo: 0x2a700, Hi: 0x2b81f, Stride: 1},
		{Lo: 0x2b920, Hi: 0x2ceaf, Stride: 1}, {Lo: 0x2f800, Hi: 0x2fa1f, Stride: 1},
	},
}

func (s step) normalizeAsBERT(text string) string {
	strip := s.Lowercase
	if s.StripAccents != nil {
		strip = *s.StripAccents
	}
	if strip {
		text = norm.NFD.String(text)
	}
	out := make([]byte, 0, len(text))
	for _, r := range text {
		switch {
		case r == '\t' || r == '\n' || r == '\r':
			out = append(out, ' ')
		case s.CleanText && (unicode.IsControl(r) || r == utf8.RuneError || r > 127 && unicode.In(r, unicode.Cf, unicode.Co)):
		case r > 127 && strip && unicode.Is(unicode.Mn, r):
		case r > 127 && s.ChineseChars && unicode.Is(ideographs, r):
			out = append(utf8.AppendRune(append(out, ' '), r), ' ')
		case s.Lowercase:
			out = utf8.AppendRune(out, unicode.ToLower(r))
		default:
			out = utf8.AppendRune(out, r)
		}
	}
	return string(out)
}

// splitPunctuation makes a word of each punctuation mark.
func splitPunctuation(text string) iter.Seq[string] {
	return splitBy(text, func(rest string) int {
		end := strings.IndexFunc(rest, func(r rune) bool { return unicode.IsPunct(r) || r < 128 && unicode.IsSymbol(r) })
		if end < 0 {
			return len(rest)
		}
		_, first := utf8.DecodeRuneInString(rest)
		return max(end, first)
	})
}

// splitBy cuts off the first word, whose length next gives, until no text is left.
func splitBy(text string, next func(rest string) int) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := text; rest != ""; {
			n := next(rest)
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}
