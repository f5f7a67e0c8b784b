// Package markdown is what every format's reader writes into: headings,
// paragraphs, lists and tables, with the places where pages begin.
//
// The text is for searching and for agents to read, not for rendering, so it
// is not escaped: the words stay exactly as the document has them. It is
// always valid UTF-8, and never longer than MaxText.
package markdown

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"inseam/indexer/schema"
	"inseam/storage/blob"
	"inseam/storage/model"
)

// MaxText is the most text that one document may give, in bytes.
const MaxText = 64 << 20

// The outcomes that a reader may wrap in its error. Any other error means
// that the file is broken.
var (
	ErrNoText    = errors.New("no-text")
	ErrEncrypted = errors.New("encrypted")
	ErrTooLarge  = errors.New("too-large")
)

// Embed returns the text of a file inside another, or "" if it has none.
// The name and media type are hints, and may be empty.
type Embed func(name, mime string, data []byte) string

// Writer collects one document's text. The zero value is ready to use.
type Writer struct {
	title     string
	fields    model.Fields
	text      []byte
	sections  []blob.Section
	bookmarks []blob.Bookmark
	inSlide   bool
	caption   string // written before the next block, if there is one
	seen      map[string]bool
	inList    bool
	captures  int
	full      bool
}

// Text returns what was written.
func (w *Writer) Text() []byte { return w.text }

// Label returns the title, the fields, the sections and the bookmarks.
func (w *Writer) Label() blob.Label {
	sections := w.sections
	if n := len(sections); n > 0 && sections[n-1].Offset >= len(w.text) {
		sections = sections[:n-1] // the last has no text
	}
	return blob.Label{Title: w.title, Sections: sections, Bookmarks: w.bookmarks, Fields: w.fields}
}

// Err returns an error once text was dropped for passing MaxText. Readers
// check it in their long loops.
func (w *Writer) Err() error {
	if w.full {
		return ErrTooMuchText
	}
	return nil
}

// SetTitle offers a title. The first that says anything stays, so readers
// offer their best source first.
func (w *Writer) SetTitle(title string) {
	if title = Title(title); w.title == "" && !isPlaceholder(title) {
		w.title = title
	}
}

// AddFields gives the document more fields.
func (w *Writer) AddFields(fields model.Fields) { w.fields += fields }

// AddAuthor names an author, unless the name is one that programs fill in.
func (w *Writer) AddAuthor(name string) {
	const most = 4 << 10
	if name = Title(name); !isNobody(name) && len(w.fields) < most && !slices.Contains(w.fields.Values(schema.Author), name) {
		w.fields = w.fields.With(schema.Author, name)
	}
}

// Section starts a page, slide or sheet. A caption, if given, becomes its
// heading, unless the section turns out to have no text.
func (w *Writer) Section(page int, name, caption string) {
	offset := w.NextOffset()
	if n := len(w.sections); n > 0 && w.sections[n-1].Offset == offset {
		w.sections = w.sections[:n-1]
	}
	w.sections = append(w.sections, blob.Section{Offset: offset, Page: page, Name: Title(name)})
	w.caption, w.inList, w.inSlide = Line(caption), false, false
}

// NextOffset returns where the next paragraph will start.
func (w *Writer) NextOffset() int {
	if len(w.text) == 0 {
		return 0
	}
	return len(w.text) + 1 // past the blank line that precedes it
}

// SetBookmarks gives the document an outline beside its text. They may come in
// any order, and those past the end of the text are dropped.
func (w *Writer) SetBookmarks(bookmarks []blob.Bookmark) {
	w.bookmarks = slices.DeleteFunc(bookmarks, func(b blob.Bookmark) bool { return b.Offset >= len(w.text) })
	slices.SortStableFunc(w.bookmarks, func(a, b blob.Bookmark) int { return a.Offset - b.Offset })
}

// Slide starts the section of a slide. Its title, if it has one, follows as a
// heading of level 3, which names the section.
func (w *Writer) Slide(number int) {
	w.Section(number, "", "Slide "+strconv.Itoa(number))
	w.inSlide = true
}

// Heading writes a heading of level 1 to 6. A top-level one that opens the
// document is offered as its title, and so is that of its first slide.
func (w *Writer) Heading(level int, text string) {
	text = Line(text)
	if len(w.text) == 0 && w.captures == 0 && (level <= 1 || w.inSlide) {
		w.SetTitle(withoutRefs(text))
	}
	if w.inSlide && w.captures == 0 {
		slide := &w.sections[len(w.sections)-1]
		slide.Name = cmp.Or(slide.Name, Title(text))
	}
	w.block(strings.Repeat("#", min(max(level, 1), 6))+" ", text, false)
}

// Paragraph writes text, keeping its line breaks.
func (w *Writer) Paragraph(text string) { w.block("", tidy(text), false) }

// Once writes a paragraph unless Once wrote the same before. Running headers
// and footers are stored many times over.
func (w *Writer) Once(text string) {
	if text = Line(text); !w.seen[text] {
		if w.seen == nil {
			w.seen = map[string]bool{}
		}
		w.seen[text] = true
		w.block("", text, false)
	}
}

// Item writes a list item at a depth counted from 0. Its marker is such as
// "3." or "b)"; an empty one is a bullet.
func (w *Writer) Item(depth int, marker, text string) {
	text = Line(text)
	if marker = Line(marker); marker == "" {
		marker = "-"
	}
	if w.captures > 0 && marker != "-" && text != "" {
		text = marker + " " + text
	}
	w.block(strings.Repeat("  ", min(max(depth, 0), 8))+marker+" ", text, true)
}

// Note writes a footnote or comment that the text refers to as Ref(id).
func (w *Writer) Note(id, text string) { w.Aside(Ref(id), text) }

// Aside writes text that stands beside the content, such as speaker notes,
// after a word that says so.
func (w *Writer) Aside(kind, text string) { w.block(Line(kind)+": ", Line(text), false) }

// Ref returns the reference to a Note.
func Ref(id string) string { return "[^" + Line(id) + "]" }

func withoutRefs(text string) string {
	var plain strings.Builder
	for text != "" {
		before, ref, _ := strings.Cut(text, "[^")
		plain.WriteString(before)
		_, text, _ = strings.Cut(ref, "]")
	}
	return plain.String()
}

// Code writes text in a fenced block.
func (w *Writer) Code(language, text string) {
	text = strings.TrimRight(strings.TrimLeft(clean(text), "\n"), " \t\n")
	if text != "" && w.captures == 0 {
		fence := "```"
		for strings.Contains(text, fence) {
			fence += fence
		}
		text = fence + Line(language) + "\n" + text + "\n" + fence
	}
	w.block("", text, false)
}

// Capture returns what write writes as one line without markup, and leaves
// it out of the document. Table cells and notes are made so.
func (w *Writer) Capture(write func()) string {
	start, inList := len(w.text), w.inList
	w.captures++
	write()
	w.captures--
	text := Line(string(w.text[start:]))
	w.text, w.inList = w.text[:start], inList
	return text
}

// Quote puts a ">" before each line that write writes.
func (w *Writer) Quote(write func()) {
	start := len(w.text)
	write()
	quoted := string(w.text[start:])
	w.text = w.text[:start]
	for line := range strings.Lines(quoted) {
		if line != "\n" {
			w.append("> ")
		}
		w.append(line)
	}
}

func (w *Writer) block(prefix, text string, item bool) {
	if text == "" {
		return
	}
	if w.captures > 0 {
		w.append(text, "\n")
		return
	}
	if caption := w.caption; caption != "" {
		w.caption = ""
		w.block("## ", caption, false)
	}
	if len(w.text) > 0 && (!item || !w.inList) {
		w.append("\n")
	}
	w.inList = item
	w.append(prefix, text, "\n")
}

func (w *Writer) append(parts ...string) {
	for _, part := range parts {
		if w.full = w.full || len(w.text)+len(part) > MaxText; !w.full {
			w.text = append(w.text, part...)
		}
	}
}
