package blob

import (
	"encoding/binary"
	"sort"
	"strings"

	"inseam/storage/model"
)

// These bounds keep a head under 1 MB. Longer strings are shortened, and
// sections past the bound are kept as one without a page or a name. Bookmarks
// lose their deepest levels first, and fields their last values.
const (
	maxString    = 4096
	maxSections  = 576 << 10
	maxBookmarks = 192 << 10
	maxFields    = 64 << 10
)

// Section says where a page, slide or sheet starts in the text.
type Section struct {
	Offset, Page int
	Name         string
}

// Bookmark is an entry of an outline that the text does not show as headings,
// such as a PDF's. Levels count from 1.
type Bookmark struct {
	Offset, Level int
	Name          string
}

// Label is what extraction learnt about a document besides its text. Sections
// and bookmarks are each in order of their offsets.
type Label struct {
	Title, Reason string
	Sections      []Section
	Bookmarks     []Bookmark
	Fields        model.Fields
}

// SectionAt returns the section that holds offset, or the zero Section.
func (l Label) SectionAt(offset int) Section {
	after := sort.Search(len(l.Sections), func(i int) bool { return l.Sections[i].Offset > offset })
	if after == 0 {
		return Section{}
	}
	return l.Sections[after-1]
}

func (l Label) appendTo(head []byte) []byte {
	var sections []byte
	for _, s := range l.Sections {
		full := len(sections) > maxSections
		if full {
			s = Section{Offset: s.Offset}
		}
		sections = binary.AppendUvarint(sections, uint64(s.Offset))
		sections = binary.AppendUvarint(sections, uint64(s.Page))
		sections = appendString(sections, s.Name)
		if full {
			break
		}
	}
	head = appendString(appendString(head, l.Title), l.Reason)
	head = appendSized(appendSized(head, sections), encodeBookmarks(l.Bookmarks))
	return appendSized(head, encodeFields(l.Fields))
}

func encodeFields(fields model.Fields) (encoded []byte) {
	for name, value := range fields.All() {
		if len(encoded)+len(name)+len(value) <= maxFields {
			encoded = append(encoded, model.Fields("").With(name, value)...)
		}
	}
	return encoded
}

func encodeBookmarks(bookmarks []Bookmark) []byte {
	deepest := 0
	for _, b := range bookmarks {
		deepest = max(deepest, b.Level)
	}
	for ; ; deepest-- {
		var encoded []byte
		for _, b := range bookmarks {
			if b.Level <= deepest && len(encoded) <= maxBookmarks {
				encoded = binary.AppendUvarint(encoded, uint64(b.Offset))
				encoded = binary.AppendUvarint(encoded, uint64(b.Level))
				encoded = appendString(encoded, b.Name)
			}
		}
		if len(encoded) <= maxBookmarks || deepest <= 1 {
			return encoded
		}
	}
}

func appendSized(head, part []byte) []byte {
	return append(binary.AppendUvarint(head, uint64(len(part))), part...)
}

func appendString(head []byte, s string) []byte {
	if len(s) > maxString {
		s = strings.ToValidUTF8(s[:maxString], "")
	}
	return append(binary.AppendUvarint(head, uint64(len(s))), s...)
}

// Label returns the label that the text was packed with.
func (r *Reader) Label() Label {
	l := Label{Title: string(r.title), Reason: string(r.reason), Fields: model.Fields(r.fields)}
	for in := (cursor{rest: r.sections}); len(in.rest) > 0; {
		l.Sections = append(l.Sections, Section{Offset: in.number(), Page: in.number(), Name: string(in.sized())})
	}
	for in := (cursor{rest: r.bookmarks}); len(in.rest) > 0; {
		l.Bookmarks = append(l.Bookmarks, Bookmark{Offset: in.number(), Level: in.number(), Name: string(in.sized())})
	}
	return l
}

// cursor reads a head from the front. After a read past the end, it is short
// and gives zero values.
type cursor struct {
	rest  []byte
	short bool
}

func (f *cursor) number() int {
	value, n := binary.Uvarint(f.rest)
	if n <= 0 || value >= 1<<31 {
		f.rest, f.short = nil, true
		return 0
	}
	f.rest = f.rest[n:]
	return int(value)
}

func (f *cursor) take(n int) []byte {
	if n < 0 || n > len(f.rest) {
		f.rest, f.short = nil, true
		return nil
	}
	taken := f.rest[:n]
	f.rest = f.rest[n:]
	return taken
}

func (f *cursor) sized() []byte { return f.take(f.number()) }
