package fuse

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"inseam/indexer/analysis"
	"inseam/query/rank"
)

// Query is the text of a search, and the exact things that it names.
type Query struct {
	text        string
	identifiers [][]byte
	plainWords  int
}

var (
	quoted = regexp.MustCompile(`["“„][^"“”]*["”“]( +OR\b)?`)
	// An identifier, a file name, an address or a code has parts that are tied by other
	// than a hyphen, a capital inside, or several digits among its letters.
	identifier = regexp.MustCompile(`^[[:graph:]\p{Latin}\p{Cyrillic}]*(\w_|_\w|\w\w(\.|::|@|\\)\w|\w/.*/\w|[a-z]{2}[A-Z][a-z]|[a-zA-Z]-?\d{3}|\d{3}-?[a-zA-Z]{2}|\d{5}|\d-\d+-\d)`)
)

// Parse finds the exact things in a query.
func Parse(text string) Query {
	q := Query{text: strings.Join(strings.Fields(strings.NewReplacer(`"`, "", "*", "").Replace(text)), " ")}
	for field := range strings.FieldsSeq(quoted.ReplaceAllString(text, " ")) {
		word := strings.TrimFunc(field, func(r rune) bool { return r != '_' && analysis.ClassOf(r) == analysis.Gap })
		switch {
		case identifier.MatchString(word):
			q.identifiers = append(q.identifiers, bytes.ToLower([]byte(word)))
		case strings.ContainsFunc(word, unicode.IsLetter) && !strings.HasSuffix(field, "*") && !analysis.StopWordIn(strings.ToLower(word)).Has(analysis.English):
			q.plainWords++
		}
	}
	return q
}

// Text is what the models read.
func (q Query) Text() string { return q.text }

// HasMeaning reports whether the query is more than phrases, prefixes, numbers, stop words and
// identifiers. For those, a text that is merely near is no answer.
func (q Query) HasMeaning() bool { return q.plainWords > 0 }

// namesExactly reports whether the query is a document's name, or its identifiers are
// in the document's path or best passages.
func (q Query) namesExactly(d *rank.Document) bool {
	name := path.Base(d.Record.Path)
	if strings.EqualFold(q.text, name) || strings.EqualFold(q.text, strings.TrimSuffix(name, path.Ext(name))) || strings.EqualFold(q.text, d.Record.Title) {
		return true
	}
	if q.identifiers == nil {
		return false
	}
	text := []byte(d.Record.Path)
	for i, e := range d.Excerpts {
		if i == 0 || e.Passage != d.Excerpts[i-1].Passage {
			text = append(append(text, '\n'), e.Passage.Bytes...)
		}
	}
	text = bytes.ToLower(text)
	return !slices.ContainsFunc(q.identifiers, func(id []byte) bool { return !bytes.Contains(text, id) })
}

// opensEntry reports whether a text starts as an entry of a reference does: with a paragraph
// of one short line, whose first word is an identifier.
func opensEntry(text []byte) bool {
	const longest = 80
	line, _, ends := bytes.Cut(text[:min(len(text), longest)], []byte("\n\n"))
	name, _, _ := bytes.Cut(line, []byte(" "))
	return ends && !bytes.Contains(line, []byte("\n")) && identifier.Match(name)
}

// isForeign reports whether a text shows signs of a language other than English.
func isForeign(text []byte) bool {
	const sample = 600
	text = text[:min(len(text), sample)]
	var words, english, other, accented int
	for word := range bytes.FieldsFuncSeq(bytes.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }) {
		words++
		switch in := analysis.StopWordIn(string(word)); {
		case in.Has(analysis.English):
			english++
		case in != 0 && len(word) > 2:
			other++
		case utf8.RuneCount(word) < len(word):
			accented++
		}
	}
	return other+accented > english && 8*(other+accented) >= words
}
