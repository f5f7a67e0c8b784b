package grep

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"strings"

	"inseam/indexer"
	"inseam/indexer/analysis"
	"inseam/query/retrieve"
	"inseam/storage/blob"
	"inseam/storage/model"
)

// Pattern is a regular expression, with what any line that it matches must have.
type Pattern struct {
	*regexp.Regexp
	size int // of its program, by which the time for each byte grows
	need indexer.Need
	// A matching line has one of literals, if there are any. With fold they are
	// ASCII in lower case, and stand for any case.
	literals [][]byte
	fold     bool
	words    blob.Probe
}

// Compile checks an expression, or with literal takes it as plain text.
func Compile(expression string, literal, ignoreCase bool) (*Pattern, error) {
	if expression == "" {
		return nil, model.Invalid.Errorf("pattern is empty; give a regular expression, or plain text with literal")
	}
	if err := retrieve.CheckLength("pattern", expression); err != nil {
		return nil, err
	}
	if literal {
		expression = regexp.QuoteMeta(expression)
	}
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err == nil && ignoreCase {
		expression = "(?i)" + expression
		tree, err = syntax.Parse(expression, syntax.Perl)
	}
	p := new(Pattern)
	if err == nil {
		p.Regexp, err = regexp.Compile(expression)
	}
	if err != nil {
		return nil, model.Invalid.Errorf("pattern is no RE2 expression (%.200w); mend it, or set literal to search for plain text", err)
	}
	p.size = sizeOf(tree)
	facts := examine(tree)
	if facts.lineFeed {
		return nil, model.Invalid.Errorf("pattern needs a line break, but lines are matched one at a time; search for one of the lines")
	}
	if !facts.need.Always() {
		p.need = indexer.Need{Op: indexer.AnyOf, Of: []indexer.Need{facts.need, {Op: indexer.HasTerm, Text: analysis.Opaque}}}
	}
	p.fold, p.words = facts.fold, blob.NewProbe(strings.Join(facts.words, " "))
	for _, text := range facts.literals {
		if p.fold {
			text = string(appendLower(nil, []byte(text)))
		}
		p.literals = append(p.literals, []byte(text))
	}
	return p, nil
}

func sizeOf(re *syntax.Regexp) int {
	size := 1 + len(re.Rune)
	if re.Op == syntax.OpCharClass {
		size = 2
	}
	for _, sub := range re.Sub {
		size += sizeOf(sub)
	}
	return size * max(1, re.Min, re.Max)
}

var lowerASCII = func() (table [256]byte) {
	for c := range table {
		if table[c] = byte(c); c >= 'A' && c <= 'Z' {
			table[c] += 'a' - 'A'
		}
	}
	return table
}()

func appendLower(dst, text []byte) []byte {
	dst = append(dst, text...)
	lowered := dst[len(dst)-len(text):]
	for i, c := range lowered {
		lowered[i] = lowerASCII[c]
	}
	return dst
}

// foldsToASCII reports whether text has the Kelvin sign or the long s.
func foldsToASCII(text []byte) bool {
	return bytes.Contains(text, []byte("\u212a")) || bytes.Contains(text, []byte("\u017f"))
}
