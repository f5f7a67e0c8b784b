package analysis

import (
	"cmp"
	_ "embed"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Language says how a document's words in Latin letters are stemmed. Other words
// are stemmed by their script. Indexes keep the number, so the order of stemmers
// is part of the index version.
type Language uint8

// The languages that have rules of their own.
const (
	English Language = iota // also that of a document which shows no other
	German
)

// Rewrites reports whether a word of l may start otherwise than its stem does.
func (l Language) Rewrites() bool { return stemmers[l].traits&rewrites != 0 }

// Compounds reports whether the long words of l give CompoundParts.
func (l Language) Compounds() bool { return stemmers[l].traits&compounds != 0 }

// Languages is a set of languages.
type Languages uint32

// With returns the set with l added.
func (s Languages) With(l Language) Languages { return s | 1<<l }

// Has reports whether l is in the set.
func (s Languages) Has(l Language) bool { return s&(1<<l) != 0 }

// All returns the languages in the set.
func (s Languages) All() iter.Seq[Language] {
	return func(yield func(Language) bool) {
		for l := range Language(len(stemmers)) {
			if s.Has(l) && !yield(l) {
				return
			}
		}
	}
}

//go:embed stopwords.txt
var stopWordList string

var stopWords = func() map[string]Languages {
	words := map[string]Languages{}
	for line := range strings.Lines(stopWordList) {
		code, list, _ := strings.Cut(line, ":")
		for l, stemmer := range stemmers {
			if stemmer.code == code {
				for word := range strings.FieldsSeq(list) {
					words[word] = words[word].With(Language(l))
				}
			}
		}
	}
	return words
}()

// StopWordIn returns the languages in which a folded word says little.
func StopWordIn(word string) Languages { return stopWords[word] }

const maxStemmed = 32

func stemmable(word string) bool {
	for _, c := range []byte(word) {
		if isDigit(c) || c == '+' || c == '#' {
			return false
		}
	}
	return len(word) >= 3 && utf8.RuneCountInString(word) <= maxStemmed
}

// StemTerm returns the term for a word's stem in a document of some language, or
// "" if the word itself serves. Only English, and the scripts that have one
// stemmer, make that saving: the Italian stem of "note" must not find the English "not".
func StemTerm(word, stem string, l Language) string {
	if l != English && word[0] < utf8.RuneSelf && stemmable(word) {
		return StemMark + stemmers[l].code + ":" + stem
	}
	if stem == word {
		return ""
	}
	return StemMark + stem
}

// Stem returns the stem of a folded word.
func Stem(word string, l Language) string {
	if !stemmable(word) {
		return word
	}
	var stem string
	switch first, _ := utf8.DecodeRuneInString(word); {
	case first >= utf8.RuneSelf:
		for _, s := range scriptStemmers {
			if unicode.Is(s.script, first) {
				stem = s.stem(word)
			}
		}
	case l == English && !mayHaveEnglishEnding(word):
	default:
		if stem = stemmers[l].stem(word); !isASCII([]byte(stem)) {
			stem = string(AppendFolded(nil, []byte(stem)))
		}
	}
	return cmp.Or(stem, word)
}

// mayHaveEnglishEnding looks at the last letters of a word that is stemmable. The
// stemmer is slow to find out that it has nothing to do.
func mayHaveEnglishEnding(word string) bool {
	switch word[len(word)-2:] {
	case "al", "ci", "ed", "er", "ic", "li", "ll", "ng", "nt", "on", "or", "sm", "ti", "ul", "gi":
		return true
	}
	last := word[len(word)-1]
	return last == 'e' || last == 's' || last == 'y'
}

// Counts stop growing, so a longer document is judged as if it were this long.
const maxSample = 40000

// languageVotes detects a document's language from its stop words.
type languageVotes struct {
	votes, words, uses [len(stemmers)]int
}

func (b *languageVotes) add(in Languages, uses int) {
	for l := range in.All() {
		// One word, however frequent, may be a variable's name.
		b.votes[l] += min(uses, 3)
		b.words[l]++
		b.uses[l] += uses
	}
}

// winner picks the language of a document of length words. Prose has at least
// one stop word in seven; source code that merely looks foreign has far fewer.
func (b *languageVotes) winner(length int) Language {
	best := English
	for l, votes := range b.votes {
		if votes > max(b.votes[best], 2*b.votes[English]) && b.words[l] >= min(2+length/40, 8) && b.uses[l]*7 >= min(length, maxSample) {
			best = Language(l)
		}
	}
	return best
}
