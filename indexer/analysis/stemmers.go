package analysis

import (
	"strings"
	"unicode"

	bleve "github.com/blevesearch/bleve/v2/analysis"
	"github.com/blevesearch/bleve/v2/analysis/lang/hi"
	"github.com/blevesearch/bleve/v2/analysis/lang/hr"
	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/arabic"
	"github.com/blevesearch/snowballstem/danish"
	"github.com/blevesearch/snowballstem/dutch"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/finnish"
	"github.com/blevesearch/snowballstem/french"
	"github.com/blevesearch/snowballstem/german"
	"github.com/blevesearch/snowballstem/hungarian"
	"github.com/blevesearch/snowballstem/irish"
	"github.com/blevesearch/snowballstem/italian"
	"github.com/blevesearch/snowballstem/norwegian"
	"github.com/blevesearch/snowballstem/portuguese"
	"github.com/blevesearch/snowballstem/romanian"
	"github.com/blevesearch/snowballstem/russian"
	"github.com/blevesearch/snowballstem/spanish"
	"github.com/blevesearch/snowballstem/swedish"
	"github.com/blevesearch/snowballstem/tamil"
	"github.com/blevesearch/snowballstem/turkish"
)

// stemmer takes a folded word. It may return accents, or nothing.
type stemmer func(word string) string

type traits uint8

const (
	rewrites  traits = 1 << iota // a word may start otherwise than its stem
	compounds                    // nouns are joined without a space
)

// stemmers has the languages that are written in Latin letters, by Language.
var stemmers = [...]struct {
	code   string
	stem   stemmer
	traits traits
}{
	{"en", snowball(english.Stem), 0},
	{"de", then(contractUmlauts, snowball(german.Stem)), rewrites | compounds},
	{"fr", snowball(french.Stem), 0},
	{"es", snowball(spanish.Stem), 0},
	{"it", snowball(italian.Stem), 0},
	{"pt", snowball(portuguese.Stem), 0},
	{"nl", snowball(dutch.Stem), compounds},
	{"sv", snowball(swedish.Stem), compounds},
	{"da", snowball(danish.Stem), compounds},
	{"no", snowball(norwegian.Stem), compounds},
	{"fi", snowball(finnish.Stem), compounds},
	{"hu", func(word string) string { return strings.TrimRight(hungarianStem(word), "ae") }, rewrites | compounds},
	{"ro", snowball(romanian.Stem), rewrites},
	{"tr", then(harmonized, snowball(turkish.Stem)), rewrites},
	{"ga", snowball(irish.Stem), rewrites},
	{"pl", polish, rewrites},
	{"hr", filter(hr.NewSuffixTransformationFilter(), hr.NewCroatianStemmerFilter()), rewrites},
}

// scriptStemmers has the scripts that are stemmed as one language in any document.
var scriptStemmers = []struct {
	script *unicode.RangeTable
	stem   stemmer
}{
	{unicode.Cyrillic, snowball(russian.Stem)},
	{unicode.Arabic, snowball(arabic.Stem)},
	{unicode.Devanagari, filter(hi.NewHindiNormalizeFilter(), hi.NewHindiStemmerFilter())},
	{unicode.Tamil, snowball(tamil.Stem)},
}

func snowball(stem func(*snowballstem.Env) bool) stemmer {
	return func(word string) string {
		env := snowballstem.NewEnv(word)
		stem(env)
		return env.Current()
	}
}

func filter(filters ...bleve.TokenFilter) stemmer {
	return func(word string) string {
		tokens := bleve.TokenStream{{Term: []byte(word)}}
		for _, f := range filters {
			tokens = f.Filter(tokens)
		}
		return string(tokens[0].Term)
	}
}

func then(first, second stemmer) stemmer {
	return func(word string) string { return second(first(word)) }
}

// accented gives endings back the accents by which a stemmer knows them.
func accented(endings ...string) stemmer {
	return func(word string) string {
		for _, ending := range endings {
			if start, ok := strings.CutSuffix(word, string(AppendFolded(nil, []byte(ending)))); ok {
				return start + ending
			}
		}
		return word
	}
}

// hungarianStem leaves the a or e that a plural's k follows, or takes it, by an accent.
var hungarianStem = then(accented("ból", "ról", "tól", "ért", "ként", "át", "ában", "ának", "ával", "ára"), snowball(hungarian.Stem))

// harmonized gives a Turkish word back the vowels that its stemmer checks: after
// an a they are all of the back of the mouth, and around an e of the front.
func harmonized(word string) string {
	last := strings.LastIndexAny(word, "ae")
	switch {
	case last < 0:
		return word
	case word[last] == 'a':
		return word[:last] + strings.ReplaceAll(word[last:], "i", "ı")
	}
	from := strings.LastIndexByte(word, 'a') + 1
	return word[:from] + frontVowels.Replace(word[from:])
}

var frontVowels = strings.NewReplacer("o", "ö", "u", "ü")
