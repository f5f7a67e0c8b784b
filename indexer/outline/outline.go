// Package outline finds the structure of a stored text: its sections, its tables,
// and the boilerplate that only repeats what is said elsewhere.
//
// It needs nothing but the text, its label and its media type, so it works with
// every host off. Its time is linear in the text.
package outline

import (
	"bytes"
	"iter"
	"slices"
	"sort"
	"strconv"
	"strings"

	"inseam/storage/blob"
)

// Separator stands between the headings of a path.
const Separator = " > "

const (
	// maxTitle is the most bytes that are kept of a heading.
	maxTitle = 120
	// maxSections bounds the memory for a text that is nothing but headings.
	maxSections = 1 << 16
)

// Span is a stretch of a text, in bytes.
type Span struct {
	Start, End int
}

// Section is a heading, slide, sheet, bookmark or definition, with all below it.
type Section struct {
	Span
	Title string
	// Depth is 1 for a section that lies in no other. Parent is then -1, and
	// otherwise the number of the section around it.
	Depth, Parent int
	// Line and Page are where it starts, from 1. Page is 0 in a text without pages.
	Line, Page int
}

// Table is the rows of a table. Its first line, which ends at HeaderEnd, names the columns.
type Table struct {
	Span
	HeaderEnd int
}

// Outline is the structure of a text. Each of its lists is in the order of the text.
type Outline struct {
	Syntax   Syntax
	Sections []Section
	// OnlyPages says that the text has no headings, so its pages serve as sections.
	OnlyPages bool
	// Pages has the offset at which each page, slide or sheet starts.
	Pages  []int
	Tables []Table
	// Boilerplate has the tables of contents, indexes, quoted replies, and running
	// headers and footers. They do not overlap.
	Boilerplate []Span
	// Definitions has the names that source code defines.
	Definitions []Definition
}

// heading is the start of a section, as a syntax marks it.
type heading struct {
	offset, level int
	title         string
	// end is 0 where the section lasts until the next of the same or a lower level.
	end int
}

// Of returns the outline of a stored text. The media type is its record's.
func Of(mime string, text []byte, label blob.Label) *Outline {
	o := &Outline{Syntax: SyntaxOf(mime)}
	lineEnd := blob.LineEnd(text)
	for _, page := range label.Sections {
		o.Pages = append(o.Pages, page.Offset)
	}
	var headings []heading
	switch o.Syntax {
	case Markdown, Mail:
		headings, o.Tables = markdown(text, lineEnd)
		if isWebPage(mime) {
			headings = slices.DeleteFunc(headings, heading.isAdmonition)
		}
		for n, t := range o.Tables {
			o.Tables[n] = t.belowTitle(text, lineEnd, "|")
		}
	case ReStructuredText:
		headings = reStructuredText(text, lineEnd)
	case AsciiDoc:
		headings = prefixed(text, lineEnd, '=')
	case Org:
		headings = prefixed(text, lineEnd, '*')
	case Paged:
		headings, o.OnlyPages = bookmarks(label)
	case Code:
		headings, o.Definitions = scanCode(mime, text, lineEnd)
	case Delimited:
		if header := bytes.IndexByte(text, lineEnd); header > 0 {
			o.Tables = []Table{Table{Span{0, len(text)}, header}.belowTitle(text, lineEnd, ",;\t|")}
		}
	}
	o.nest(headings[:min(len(headings), maxSections)], text, lineEnd, label)
	o.Boilerplate = o.boilerplate(text, lineEnd)
	return o
}

func bookmarks(label blob.Label) (headings []heading, onlyPages bool) {
	for _, b := range label.Bookmarks {
		headings = append(headings, heading{offset: b.Offset, level: b.Level, title: b.Name})
	}
	if headings != nil {
		return headings, false
	}
	for _, page := range label.Sections {
		headings = append(headings, heading{offset: page.Offset, level: 1, title: "Page " + strconv.Itoa(page.Page)})
	}
	return headings, headings != nil
}

// nest turns headings into sections.
func (o *Outline) nest(headings []heading, text []byte, lineEnd byte, label blob.Label) {
	o.Sections = make([]Section, len(headings))
	var open []int
	line, counted := 1, 0
	for n, h := range headings {
		start := min(max(h.offset, counted), len(text))
		for len(open) > 0 {
			last := open[len(open)-1]
			if headings[last].level < h.level && start < o.Sections[last].End {
				break
			}
			o.Sections[last].End, open = min(o.Sections[last].End, start), open[:len(open)-1]
		}
		line, counted = line+bytes.Count(text[counted:start], []byte{lineEnd}), start
		s := Section{Span: Span{start, len(text)}, Title: clip(h.title), Depth: len(open) + 1, Parent: -1, Line: line, Page: label.SectionAt(start).Page}
		if len(open) > 0 {
			s.Parent = open[len(open)-1]
			s.End = o.Sections[s.Parent].End
		}
		if h.end > 0 {
			s.End = min(s.End, h.end)
		}
		o.Sections[n], open = s, append(open, n)
	}
}

func clip(title string) string {
	if len(title) > maxTitle {
		return strings.ToValidUTF8(title[:maxTitle], "")
	}
	return title
}

// At returns the number of the innermost section that holds offset, or -1.
func (o *Outline) At(offset int) int {
	n := sort.Search(len(o.Sections), func(i int) bool { return o.Sections[i].Start > offset }) - 1
	for n >= 0 && o.Sections[n].End <= offset {
		n = o.Sections[n].Parent
	}
	return n
}

// Path returns the titles from the outermost section down to section n, or "" for -1.
func (o *Outline) Path(n int) string {
	var titles []string
	for ; n >= 0; n = o.Sections[n].Parent {
		titles = append(titles, o.Sections[n].Title)
	}
	slices.Reverse(titles)
	return strings.Join(titles, Separator)
}

// Find returns the numbers of the sections that a name means: a heading, or a path
// or its end, in any letter case. Whole paths come before others. Only where no
// heading is the name do those count that contain it.
func (o *Outline) Find(name string) []int {
	name = plain(name)
	var whole, ends, partial []int
	for n, s := range o.Sections {
		title := plain(s.Title)
		if strings.HasSuffix(name, title) {
			if path := plain(o.Path(n)); path == name {
				whole = append(whole, n)
			} else if strings.HasSuffix(path, Separator+name) {
				ends = append(ends, n)
			}
		} else if o.Syntax == Code && strings.HasSuffix(title, "."+name) { // a method without its type
			ends = append(ends, n)
		} else if name != "" && strings.Contains(title, name) {
			partial = append(partial, n)
		}
	}
	if found := append(whole, ends...); found != nil {
		return found
	}
	return partial
}

func plain(name string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.TrimLeft(name, "# "))), " ")
}

// Overlapping returns the sections that have a part of a span.
func (o *Outline) Overlapping(span Span) iter.Seq[*Section] {
	return func(yield func(*Section) bool) {
		for n := o.At(span.Start); n >= 0; n = o.Sections[n].Parent {
			if !yield(&o.Sections[n]) {
				return
			}
		}
		n := sort.Search(len(o.Sections), func(i int) bool { return o.Sections[i].Start > span.Start })
		for n < len(o.Sections) && o.Sections[n].Start < span.End && yield(&o.Sections[n]) {
			n++
		}
	}
}
