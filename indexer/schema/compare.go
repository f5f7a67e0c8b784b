package schema

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"inseam/indexer/analysis"
)

// comparison is how a filter's value is held against a document's. None regards letter case.
type comparison uint8

const (
	asWhole comparison = iota // the same text
	byWords                   // a name, or any whole words of an address
	asTag                     // the tag, or one nested in it
	asLink                    // the file's name alone; see Resolve for the rest
)

func fold(text string) string { return strings.ToLower(norm.NFC.String(text)) }

// whole returns a value without what people write around it.
func whole(value string) string {
	value = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(value), "[["), "]]")
	return strings.Join(strings.Fields(fold(value)), " ")
}

// BareName returns the name of a definition without what qualifies it, as in Store.flush().
func BareName(name string) string {
	return strings.TrimSuffix(name[strings.LastIndexAny(name, ".:")+1:], "()")
}

// words also ignores accents. In a script without spaces, each character is a word.
func words(text string) (all []string) {
	data := []byte(text)
	for run := range analysis.Runs(data) {
		word := string(analysis.AppendFolded(nil, data[run.Start:run.End]))
		if run.Class == analysis.Unspaced {
			all = append(all, strings.Split(word, "")...)
		} else if word != "" {
			all = append(all, word)
		}
	}
	return all
}

// wanted returns the keys that a document needs, all of them, to match a filter's value.
func (c comparison) wanted(value string) []string {
	switch c {
	case byWords:
		return words(value)
	case asTag:
		return []string{strings.Trim(whole(value), "#/")}
	case asLink:
		return []string{Link(value).Name()}
	}
	return []string{whole(value)}
}

// offered returns the keys by which a document's value is found.
func (c comparison) offered(value string) []string {
	keys := c.wanted(value)
	if c == asTag {
		for i, r := range keys[0] {
			if r == '/' {
				keys = append(keys, keys[0][:i])
			}
		}
	}
	return keys
}

var address = regexp.MustCompile(`[^\s<>"(),;]+@[^\s<>"(),;]+`)

// Matches reports whether one of a document's values is what a filter asks for.
func (f Field) Matches(value, want string) bool {
	if f.comparison != byWords {
		return slices.Contains(f.comparison.offered(value), f.comparison.wanted(want)[0])
	}
	// The parts of a name may come in any order, as in "Lee, Ann". Those of an address may not.
	have := " " + strings.Join(words(value), " ") + " "
	for part := range strings.FieldsSeq(want) {
		if full := address.FindString(part); full != "" && strings.Contains(full[strings.IndexByte(full, '@'):], ".") {
			if !slices.Contains(address.FindAllString(fold(value), -1), fold(full)) {
				return false
			}
		} else if inRow := words(part); inRow != nil && !strings.Contains(have, " "+strings.Join(inRow, " ")+" ") {
			return false
		}
	}
	return words(want) != nil
}
