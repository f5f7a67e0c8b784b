package outline

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// markdown returns the headings and tables outside front matter and fenced code.
func markdown(text []byte, lineEnd byte) ([]heading, []Table) {
	headings, tables, _ := scanMarkdown(text, lineEnd)
	return headings, tables
}

// scanMarkdown also returns the fence that is still open at the end, if one is.
func scanMarkdown(text []byte, lineEnd byte) (headings []heading, tables []Table, fence []byte) {
	var previous []byte
	var previousAt Span
	paragraph := 0 // how many lines the paragraph that ends with previous has
	for at, line := range lines(text, lineEnd) {
		bare := line[min(leading(line, ' '), 3):]
		paragraph++
		switch {
		case fence != nil:
			if bytes.HasPrefix(bytes.TrimSpace(line), fence) {
				fence = nil
			}
			paragraph = 0
		case len(bare) == 0:
			paragraph = 0
		case at.Start == 0 && (string(line) == "---" || string(line) == "+++") && bytes.Contains(text[at.End:], line):
			fence = line
		case hasPrefix(bare, "```") && !bytes.Contains(bytes.TrimLeft(bare, "`"), []byte("`")), hasPrefix(bare, "~~~"):
			fence = bare[:leading(bare, bare[0])]
		case marked(bare, '#') > 0:
			level := marked(bare, '#')
			headings, paragraph = append(headings, heading{offset: at.Start, level: level, title: markdownTitle(bare[level:])}), 0
		case len(tables) > 0 && tables[len(tables)-1].End == at.Start && bytes.IndexByte(line, '|') >= 0:
			tables[len(tables)-1].End, paragraph = at.End, 0
		case paragraph > 1 && isTableRule(bare):
			tables = append(tables, Table{Span{previousAt.Start, at.End}, previousAt.Start + len(previous)})
		case paragraph == 2 && len(bare) > 1 && (bare[0] == '=' || bare[0] == '-') && isRule(bare) && !strings.ContainsRune("-*> \t", rune(previous[0])):
			level := 1 + strings.IndexByte("=-", bare[0])
			headings, paragraph = append(headings, heading{offset: previousAt.Start, level: level, title: markdownTitle(previous)}), 0
		}
		previous, previousAt = line, at
	}
	return headings, tables, fence
}

func isWebPage(mime string) bool {
	return strings.HasPrefix(mime, "text/html") || strings.HasPrefix(mime, "application/xhtml+xml")
}

// isAdmonition reports whether a web page's heading only labels a box, as DocBook's do.
// The section around the box goes on after it.
func (h heading) isAdmonition() bool {
	return h.level > 1 && slices.Contains([]string{"Note", "Tip", "Important", "Caution", "Warning"}, h.title)
}

// marked returns the level of a heading that starts with up to six marks and a space, or 0.
func marked(line []byte, mark byte) int {
	if level := leading(line, mark); level <= 6 && level < len(line) && (line[level] == ' ' || line[level] == '\t') {
		return level
	}
	return 0
}

// decoration matches a link, whose text it captures, a reference to a note, and a heading's id.
var decoration = regexp.MustCompile(`!?\[([^\]]*)\]\([^)]*\)|\[\^[^\]]*\]|\{#[^}]*\}|\s#+$|[¶` + "`" + `]|\*\*`)

func markdownTitle(line []byte) string {
	if line = line[:min(len(line), 8*maxTitle)]; bytes.ContainsAny(line, "[{#`*¶") {
		line = decoration.ReplaceAll(line, []byte("$1"))
	}
	return string(bytes.TrimSpace(line))
}

func isTableRule(line []byte) bool {
	return len(bytes.TrimLeft(line, "|-: \t")) == 0 && bytes.IndexByte(line, '|') >= 0 && bytes.IndexByte(line, '-') >= 0
}

// isRule reports whether a line is one punctuation mark, repeated.
func isRule(line []byte) bool {
	return len(line) > 0 && leading(line, line[0]) == len(line) && strings.IndexByte("!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~", line[0]) >= 0
}

// reStructuredText returns the underlined headings. Each style of rule takes the
// next level when it first appears.
func reStructuredText(text []byte, lineEnd byte) (headings []heading) {
	type style struct {
		mark      byte
		overlined bool
	}
	var styles []style
	var above, line []byte
	var aboveAt, lineAt int
	for at, below := range lines(text, lineEnd) {
		if title := bytes.TrimSpace(line); isRule(below) && len(title) > 0 && !isRule(line) && len(below) >= min(utf8.RuneCount(title), 4) {
			s, start := style{below[0], bytes.Equal(above, below)}, lineAt
			if s.overlined {
				start = aboveAt
			}
			if s.overlined || len(title) == len(line) && (len(above) == 0 || above[0] == '.') {
				if !slices.Contains(styles, s) {
					styles = append(styles, s)
				}
				headings = append(headings, heading{offset: start, level: slices.Index(styles, s) + 1, title: string(title)})
			}
			below = nil // An underline is not also the next heading's overline.
		}
		above, aboveAt, line, lineAt = line, lineAt, below, at.Start
	}
	return headings
}

// prefixed returns the headings whose level is the number of marks before them.
func prefixed(text []byte, lineEnd, mark byte) (headings []heading) {
	for at, line := range lines(text, lineEnd) {
		if level := marked(line, mark); level > 0 {
			headings = append(headings, heading{offset: at.Start, level: level, title: string(bytes.TrimSpace(line[level:]))})
		}
	}
	return headings
}
