package outline

import (
	"bytes"
	"iter"
	"strings"
)

// Syntax is how a text shows its structure.
type Syntax uint8

// The syntaxes. Indexes keep the number.
const (
	Plain            Syntax = iota // text without marks
	Markdown                       // also what extraction gives for most formats
	ReStructuredText               // headings are underlined
	AsciiDoc                       // headings start with =
	Org                            // headings start with *
	Mail                           // Markdown that may quote earlier mail
	Paged                          // a PDF or a scan, whose label has the structure
	Delimited                      // one table, as in CSV
	Code                           // source code and data, which are read by the line
)

// Prose reports whether the text is in sentences, which may run over several lines.
func (s Syntax) Prose() bool { return s < Delimited }

var syntaxes = map[string]Syntax{
	"text/plain": Plain, "text/x-tex": Plain, "text/markdown": Markdown, "text/html": Markdown,
	"application/xhtml+xml": Markdown, "application/x-ipynb+json": Markdown,
	"text/x-rst": ReStructuredText, "text/asciidoc": AsciiDoc, "text/x-org": Org,
	"message/rfc822": Mail, "message/x-emlx": Mail, "application/mbox": Mail, "application/vnd.ms-outlook": Mail,
	"application/pdf": Paged, "text/csv": Delimited, "text/tab-separated-values": Delimited,
	"application/json": Code, "application/x-ndjson": Code, "application/xml": Code, "application/yaml": Code,
	"application/toml": Code, "application/sql": Code, "application/javascript": Code, "image/svg+xml": Code,
}

// SyntaxOf returns the syntax of the stored text of a document of some media type.
func SyntaxOf(mime string) Syntax {
	mime, _, _ = strings.Cut(mime, ";")
	if s, known := syntaxes[mime]; known {
		return s
	}
	switch {
	case strings.HasPrefix(mime, "text/"), strings.HasSuffix(mime, "+xml"), strings.HasSuffix(mime, "+json"):
		return Code
	case strings.HasPrefix(mime, "image/"):
		return Paged
	}
	return Markdown
}

// lines returns each line's place, with its line end, and its text without white
// space at the end.
func lines(text []byte, lineEnd byte) iter.Seq2[Span, []byte] {
	return func(yield func(Span, []byte) bool) {
		for start := 0; start < len(text); {
			next := len(text)
			if i := bytes.IndexByte(text[start:], lineEnd); i >= 0 {
				next = start + i + 1
			}
			end := next
			for end > start && text[end-1] <= ' ' {
				end--
			}
			if !yield(Span{start, next}, text[start:end]) {
				return
			}
			start = next
		}
	}
}

// leading counts the bytes at the start of line that are c.
func leading(line []byte, c byte) (n int) {
	for n < len(line) && line[n] == c {
		n++
	}
	return n
}

func hasPrefix(line []byte, prefix string) bool {
	return len(line) >= len(prefix) && string(line[:len(prefix)]) == prefix
}
