// Package note finds the fields of a Markdown note: its front matter, tags and links.
package note

import (
	"bytes"
	"net/url"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"inseam/indexer/schema"
	"inseam/storage/blob"
	"inseam/storage/model"
)

// A note's fields take at most maxFields bytes, and each value maxValue.
const maxFields, maxValue = 60 << 10, 1024

// fields collects each value once.
type fields struct {
	list strings.Builder
	seen map[[2]string]bool
}

func (f *fields) add(name, value string) {
	value = strings.TrimSpace(value)
	key := [2]string{name, strings.ToLower(value)}
	if name != "" && len(value) <= maxValue && f.list.Len()+len(name)+len(value) < maxFields && !f.seen[key] {
		f.seen[key] = true
		f.list.WriteString(string(model.Fields("").With(name, value)))
	}
}

// Fields returns those of a note's text.
func Fields(text []byte) model.Fields {
	f := &fields{seen: map[[2]string]bool{}}
	f.add(schema.Type, schema.Note)
	if blob.LineEnd(text) == '\r' {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	var fence []byte
	afterBlank, inList := true, false
	for line := range bytes.Lines(f.frontMatter(text)) {
		bare := bytes.TrimLeft(line, " \t>")
		indented := line[0] == '\t' || bytes.HasPrefix(line, []byte("    "))
		switch {
		case fence != nil:
			if bytes.HasPrefix(bare, fence) {
				fence = nil
			}
		case len(bytes.TrimSpace(bare)) == 0:
			afterBlank = true
		case bytes.HasPrefix(bare, []byte("~~~")), bytes.HasPrefix(bare, []byte("```")) && !bytes.Contains(bytes.TrimLeft(bare, "`"), []byte("`")):
			fence = bare[:len(bare)-len(bytes.TrimLeft(bare, string(bare[:1])))]
		case indented && afterBlank && !inList: // code
		default:
			afterBlank, inList = false, inList && line[0] <= ' ' || isListItem(bare)
			f.line(bare)
		}
	}
	return model.Fields(f.list.String())
}

func isListItem(line []byte) bool {
	rest := bytes.TrimLeft(line, "0123456789")
	return len(rest) > 1 && rest[1] == ' ' && strings.IndexByte("-*+.)", rest[0]) >= 0
}

// line finds the tags and links outside inline code.
func (f *fields) line(line []byte) {
	for at := 0; ; at++ {
		i := bytes.IndexAny(line[at:], "#[]`\\<")
		if i < 0 {
			return
		}
		at += i
		// No link or span of code is looked for further than this, which keeps a long line linear.
		rest := line[at:min(at+maxValue, len(line))]
		switch rest[0] {
		case '\\':
			at += min(1, len(rest)-1)
		case '`':
			ticks := len(rest) - len(bytes.TrimLeft(rest, "`"))
			if end := bytes.Index(rest[ticks:], rest[:ticks]); end >= 0 {
				at += end + ticks
			}
			at += ticks - 1
		case '<': // An HTML tag's colours are no tags.
			if len(rest) > 1 && rest[1]|0x20-'a' < 26 {
				at += max(bytes.IndexByte(rest, '>'), 0)
			}
		case '#':
			if before, _ := utf8.DecodeLastRune(line[:at]); at == 0 || unicode.IsSpace(before) {
				f.inlineTag(rest[1:])
			}
		case '[':
			at += f.wikiLink(rest)
		case ']':
			if bytes.HasPrefix(rest, []byte("](")) || bytes.HasPrefix(rest, []byte("]: ")) && isDefinition(line[:at]) {
				f.markdownLink(rest[2:])
			}
		}
	}
}

// isDefinition reports whether a line that starts so gives a reference link its target.
func isDefinition(start []byte) bool {
	return len(start) > 1 && len(start) < maxValue && start[0] == '[' && start[1] != '^' && bytes.IndexByte(start, ']') < 0
}

// inlineTag adds the tag that text starts with. A number alone is none.
func (f *fields) inlineTag(text []byte) {
	end := bytes.IndexFunc(text, func(r rune) bool {
		symbol := r >= utf8.RuneSelf && unicode.IsSymbol(r)
		return !symbol && !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !strings.ContainsRune("_-/", r)
	})
	if end >= 0 {
		text = text[:end]
	}
	if len(bytes.Trim(text, "0123456789-/")) > 0 {
		f.add(schema.Tag, string(bytes.Trim(text, "/")))
	}
}

// wikiLink adds the link that text starts with, if any, and returns where that ends.
func (f *fields) wikiLink(text []byte) int {
	if !bytes.HasPrefix(text, []byte("[[")) {
		return 0
	}
	end := bytes.Index(text, []byte("]]"))
	if end < 0 || bytes.IndexByte(text[2:end], '[') >= 0 {
		return 0
	}
	target := text[2:end]
	if i := bytes.IndexAny(target, "#|"); i >= 0 {
		target = target[:i]
	}
	// In a table, a backslash stands before the bar.
	if target = bytes.Trim(target, " \\"); len(target) > 0 {
		f.add(schema.LinksTo, "[["+string(target)+"]]")
	}
	return end + 1
}

var (
	destination = regexp.MustCompile(`^\s*(?:<([^<>]*)>|((?:[^\s()]|\([^\s()]*\))+))\s*(?:$|[)"'(])`)
	elsewhere   = regexp.MustCompile(`^\s*<?([a-zA-Z][a-zA-Z0-9+.-]*:|//|#)`)
)

// markdownLink adds the destination that text starts with, unless that is a URL or a heading of this note.
func (f *fields) markdownLink(text []byte) {
	if elsewhere.Match(text) {
		return
	}
	m := destination.FindSubmatch(text)
	if m == nil {
		return
	}
	target, _, _ := strings.Cut(string(m[1])+string(m[2]), "#")
	target, _, _ = strings.Cut(target, "?")
	if plain, err := url.PathUnescape(target); err == nil && utf8.ValidString(plain) {
		target = plain
	}
	f.add(schema.LinksTo, target)
}
