// Package title finds the title that a text in a light markup gives itself.
// Each function returns "" for a text without one.
package title

import (
	"strings"
	"unicode/utf8"
)

// reach is how far into a text its title is looked for.
const reach = 8 << 10

// head returns the start of a text, with a line feed for each line end.
func head(text []byte) string {
	start := string(text[:min(len(text), reach)])
	return strings.ReplaceAll(strings.ReplaceAll(start, "\r\n", "\n"), "\r", "\n")
}

// ReStructuredText returns the first heading: a line that starts a block and is
// underlined, or one between two such rules.
func ReStructuredText(text []byte) string {
	var above, line string
	for below := range strings.Lines(head(text)) {
		below = strings.TrimRight(below, " \t\n")
		words := strings.TrimSpace(line)
		// Like docutils, this forgives a rule that is too short once it has four marks.
		underlined := words != "" && !isRule(line) && isRule(below) && len(below) >= min(utf8.RuneCountInString(words), 4)
		if underlined && (above == below || words == line && (above == "" || isMarkup(above))) {
			return words
		}
		above, line = line, below
	}
	return ""
}

func isRule(line string) bool {
	return line != "" && strings.Contains("!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~", line[:1]) && strings.Trim(line, line[:1]) == ""
}

// isMarkup reports whether a line is of a comment, a label or a field, which a
// heading may follow with no blank line.
func isMarkup(line string) bool { return strings.ContainsAny(line[:1], ".: \t") }

// AsciiDoc returns the heading of level 0.
func AsciiDoc(text []byte) string { return lineAfter("= ", text) }

// Org returns the value of the keyword TITLE.
func Org(text []byte) string { return lineAfter("#+title:", text) }

// lineAfter returns the rest of the first line that starts with prefix, in any case.
func lineAfter(prefix string, text []byte) string {
	for line := range strings.Lines(head(text)) {
		if len(line) > len(prefix) && strings.EqualFold(line[:len(prefix)], prefix) {
			return line[len(prefix):]
		}
	}
	return ""
}
