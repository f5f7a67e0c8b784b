// Package rtf reads the Rich Text Format.
package rtf

import (
	"bytes"
	"cmp"
	"errors"
	"strconv"
	"strings"

	"inseam/indexer/extract/markdown"
)

const maxNesting = 10000

// group is the state that braces save and restore.
type group struct {
	story    *story
	owner    bool   // this group began its story
	spelt    *story // the story around the \upr group that this is in
	inStyles bool
	skipped  bool
	deleted  bool
	font     int
	fallback int // how many characters repeat each \u for older readers

	style, heading, depth int
	inTable               bool
}

type reader struct {
	group
	outer    []group
	body     body
	page     int         // the document's code page
	font0    int         // the default font
	pages    map[int]int // each font's code page
	headings map[int]int // each style's heading level
	optional bool        // the next word starts a group that may be ignored
	toSkip   int         // what is left of a fallback
	notes    []string
	margins  []string
}

// Read writes a file's text, with tracked changes accepted. Notes, headers and
// footers follow the body.
func Read(w *markdown.Writer, data []byte) error {
	start := bytes.Index(data, []byte(`{\rtf`))
	if start < 0 {
		return errors.New("the RTF header is missing")
	}
	r := &reader{body: body{w: w}, page: 1252, pages: map[int]int{}, headings: map[int]int{}}
	r.story, r.fallback = &r.body.story, 1
	s := scanner{data[start:]}
	for t, ok := s.next(); ok && w.Err() == nil; t, ok = s.next() {
		r.token(t)
		if len(r.outer) == 0 {
			break
		}
		if len(r.outer) > maxNesting {
			return errors.New("groups are nested too deeply")
		}
	}
	r.body.endParagraph(0, 0)
	for i, note := range r.notes {
		w.Note(strconv.Itoa(i+1), note)
	}
	for _, margin := range r.margins {
		w.Once(margin)
	}
	return nil
}

func (r *reader) token(t token) {
	switch {
	case t.kind == open:
		r.outer = append(r.outer, r.group)
		r.owner, r.toSkip = false, 0
		if r.inStyles {
			r.style = -1
			r.aside(func(name string) { r.headings[r.style] = markdown.HeadingStyle(strings.Trim(name, "; ")) })
		}
	case t.kind == shut:
		if r.owner {
			r.story.done(r.story.take())
		}
		if len(r.outer) == 1 && !r.inTable {
			r.endParagraph()
		}
		r.group, r.outer = r.outer[len(r.outer)-1], r.outer[:len(r.outer)-1]
		r.toSkip, r.optional = 0, false
	case r.skipped:
	case t.kind == literal:
		skip := min(r.toSkip, len(t.data))
		r.toSkip -= skip
		if !r.deleted {
			r.story.addBytes(t.data[skip:], cmp.Or(r.pages[r.font], r.page))
		}
	case r.toSkip > 0 && t.word != "u":
		r.toSkip--
	default:
		optional := r.optional
		r.optional = t.word == "*"
		if !r.destination(t.word) && !r.property(t) && !r.character(t) && optional {
			r.skipped = true
		}
	}
}

// aside sends the rest of the group to a story of its own.
func (r *reader) aside(done func(text string)) {
	r.story, r.owner = &story{done: done}, true
}
