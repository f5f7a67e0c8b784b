package markdown

import (
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const maxTitle = 300 // bytes

// ErrTooMuchText is the ErrTooLarge of a document that passes MaxText.
var ErrTooMuchText = fmt.Errorf("%w: more than %d MiB of text", ErrTooLarge, MaxText>>20)

// Line returns text on one line, with single spaces between its words.
func Line(text string) string {
	for i := range len(text) {
		c := text[i]
		if c < ' ' || c > '~' || c == ' ' && (i == 0 || i == len(text)-1 || text[i-1] == ' ') {
			return strings.Join(strings.Fields(clean(text)), " ")
		}
	}
	return text
}

// Title returns text as a title: one line of moderate length.
func Title(text string) string {
	text = Line(text)
	if len(text) > maxTitle {
		text = strings.ToValidUTF8(text[:maxTitle], "") + "…"
	}
	return text
}

// isPlaceholder reports whether a title is one that programs fill in unasked.
func isPlaceholder(title string) bool {
	title = strings.ToLower(title)
	switch strings.TrimRight(title, " -0123456789") {
	case "untitled", "untitled document", "(anonymous)", "unknown", "title", "document", "slide", "presentation",
		"powerpoint presentation", "powerpoint-präsentation", "présentation powerpoint", "presentación de powerpoint":
		return true
	}
	switch path.Ext(title) {
	case ".doc", ".docx", ".xls", ".xlsx", ".ppt", ".pptx", ".rtf", ".pdf", ".dvi", ".indd", ".qxd", ".tmp":
		return true
	}
	return strings.HasPrefix(title, "microsoft word - ") || strings.HasPrefix(title, "microsoft powerpoint - ")
}

func isNobody(author string) bool {
	switch strings.ToLower(author) {
	case "unknown", "anonymous", "(anonymous)", "author", "user", "microsoft office user", "windows user", "python-docx", "openpyxl", "apache poi":
		return true
	}
	return false
}

// tidy cleans text, and drops the space at the ends of its lines and all but
// one of several blank lines.
func tidy(text string) string {
	text = strings.TrimSpace(clean(text))
	if !strings.Contains(text, "\n") {
		return text
	}
	var out strings.Builder
	blank := false
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \t\n")
		if line != "" || !blank {
			out.WriteString(line)
			out.WriteByte('\n')
		}
		blank = line == ""
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// clean unifies line ends and spaces, spells out ligatures and drops
// characters that show nothing. Full NFKC would also turn 10² into 102.
func clean(text string) string {
	var out []byte
	copied := 0
	for i := 0; i < len(text); {
		if c := text[i]; c >= ' ' && c <= '~' || c == '\n' || c == '\t' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		if with, ok := replacement(r); ok {
			if strings.HasPrefix(text[i:], "\r\n") {
				size++
			}
			out = append(append(out, text[copied:i]...), with...)
			copied = i + size
		}
		i += size
	}
	if copied == 0 {
		return text
	}
	return string(append(out, text[copied:]...))
}

func replacement(r rune) (string, bool) {
	switch {
	case r == '\r', r == '\v', r == '\f', r == 0x2028, r == 0x2029:
		return "\n", true
	case r == 0xa0:
		return " ", true
	case r < 0xa0, r == 0xad, r == 0x200b, r == 0xfeff, r == 0xfffc, r == 0xfffe, r == 0xffff:
		return "", true
	case r == utf8.RuneError:
		return string(r), true
	case r >= 0xfb00 && r <= 0xfdff, r >= 0xfe70 && r <= 0xfefc, r >= 0x2f00 && r <= 0x2fd5:
		// Presentation forms, and the radicals that PDFs put for ideographs.
		return norm.NFKC.String(string(r)), true
	}
	return "", false
}
