package analysis

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Variants returns the other words that a run stands for in any language: an
// acronym without its plural s, a name with its umlauts spelt out, a Hebrew word
// without what may be prefixes. Documents have them as terms, and queries ask for them.
func Variants(run []byte) []string {
	switch last := len(run) - 1; {
	case last < 2:
		return nil
	case run[last] == 's' && isUpper(run[0]) && isAcronym(run[:last]):
		singular := string(AppendFolded(nil, run[:last]))
		if Stem(singular+"s", English) == Stem(singular, English) {
			return nil
		}
		return []string{singular}
	case isASCII(run):
		return nil
	}
	first, _ := utf8.DecodeRune(run)
	if unicode.Is(unicode.Hebrew, first) {
		return withoutPrefixes(string(AppendFolded(nil, run)))
	}
	if !unicode.IsUpper(first) || !unicode.Is(unicode.Latin, first) {
		return nil
	}
	word := string(norm.NFC.Bytes(bytes.ToLower(run)))
	if spelt := umlauts.Replace(word); spelt != word {
		return []string{string(clip(AppendFolded(nil, []byte(spelt))))}
	}
	return nil
}

func isAcronym(run []byte) bool {
	for _, c := range run {
		if !isUpper(c) && !isDigit(c) {
			return false
		}
	}
	return true
}

var umlauts = strings.NewReplacer("ä", "ae", "ö", "oe", "ü", "ue", "ø", "oe", "å", "aa")

// hebrewPrefixes has those that a word may have, in their order: and; that or
// when; a preposition; the article.
var hebrewPrefixes = [][]string{{"ו"}, {"כש", "ש"}, {"ב", "כ", "ל", "מ"}, {"ה"}}

// withoutPrefixes returns what is left after each prefix. Only a dictionary could
// tell one from a word's own first letter.
func withoutPrefixes(word string) (rests []string) {
	const shortest = 3
	for _, choices := range hebrewPrefixes {
		for _, prefix := range choices {
			if rest, ok := strings.CutPrefix(word, prefix); ok && utf8.RuneCountInString(rest) >= shortest && len(word) <= MaxWord {
				word, rests = rest, append(rests, rest)
				break
			}
		}
	}
	return rests
}
