package parse

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"inseam/indexer/analysis"
)

// isContraction reports whether a word is the end of one like I'm or we've.
func isContraction(before, word string) bool {
	stem := strings.TrimRight(before, "'’")
	last, _ := utf8.DecodeLastRuneInString(stem)
	return len(stem) < len(before) && unicode.IsLetter(last) && slices.Contains([]string{"m", "d", "ll", "re", "ve"}, word)
}

// isShouted reports whether a word is in capitals, and the text around it is not.
func isShouted(word, text string) bool {
	return len(word) > 1 && !strings.ContainsFunc(word, unicode.IsLower) && strings.ContainsFunc(text, unicode.IsLower)
}

// stopWeight is 1 for all but stop words. In capitals, IT and WHO are names.
func (p *Plan) stopWeight(in Piece, t analysis.Token) float64 {
	stop := analysis.StopWordIn(t.Term) & p.spoken
	typed := in.text[t.Start:t.End]
	switch {
	case isContraction(in.text[:t.Start], t.Term) && !in.quoted:
		return 0
	case stop == 0, isPrefix(in, t), isShouted(typed, in.text) && typed != "OR" && typed != "AND":
		return 1
	case !stop.Has(analysis.English):
		return foreignStopWeight
	case in.quoted:
		return quotedStopWeight
	}
	return 0
}

// spoken returns English, and those of some languages of which a query has two
// stop words that are not English. One may be a name, such as "os" or "die".
func spoken(pieces [][]analysis.Token, among analysis.Languages) (twice analysis.Languages) {
	var once analysis.Languages
	for _, tokens := range pieces {
		for _, t := range tokens {
			if in := analysis.StopWordIn(t.Term) & among; !in.Has(analysis.English) {
				once, twice = once|in, twice|once&in
			}
		}
	}
	return twice.With(analysis.English)
}
