// Package markup turns a stretch of a document into HTML: as numbered lines, as
// Markdown or as a table.
//
// Every tag and attribute is written here, and all that comes from the document is
// escaped, so its own HTML shows as text. Nothing is loaded from another site.
package markup

import (
	"fmt"
	"html/template"
	"regexp"
	"slices"
	"sort"
	"strings"

	"inseam/indexer/outline"
)

// Text is a stretch of a document. Its offsets count from the start of Body.
type Text struct {
	// Body has a line feed at the end of each line.
	Body      string
	FirstLine int
	// Opening is the first lines of the table or code block within which Body starts.
	Opening string
	// Marks are the matches, in order.
	Marks []outline.Span
	// Focus, unless negative, is the place to scroll to. Its line or block gets the class
	// "focus", and the id "hit" unless a match that follows on its line has that.
	Focus int
}

// writer writes the HTML of one Text.
type writer struct {
	strings.Builder
	Text
	// source is Opening and Body. The offsets that the methods take are its own.
	source string
	// hit is the number of the mark that gets the id, or -1.
	hit int
	// focused and anchored say that the class and the id were written.
	focused, anchored bool
	// line is the number of the line that has Body[counted].
	line, counted int
}

// render runs write a second time where the match in focus turned out to be in
// something that is not shown, such as a link's address.
func render(t Text, write func(*writer)) template.HTML {
	hit := sort.Search(len(t.Marks), func(i int) bool { return t.Marks[i].Start >= t.Focus })
	if t.Focus < 0 || hit == len(t.Marks) || strings.Contains(t.Body[t.Focus:t.Marks[hit].Start], "\n") {
		hit = -1
	}
	for {
		w := &writer{Text: t, source: t.Opening + t.Body, hit: hit, line: t.FirstLine}
		write(w)
		if hit < 0 || w.anchored {
			return template.HTML(w.String())
		}
		hit = -1
	}
}

// Snippet is a short text with its matches marked. What signs matches, unless that is
// nil, is left out, but for its first group and for any place that has a match.
func Snippet(text string, marks []outline.Span, signs *regexp.Regexp) template.HTML {
	var found [][]int
	if signs != nil {
		found = signs.FindAllStringSubmatchIndex(text, -1)
	}
	return render(Text{Body: text, Marks: marks, Focus: -1}, func(w *writer) {
		from := 0
		skip := func(start, end int) {
			if !slices.ContainsFunc(marks, func(m outline.Span) bool { return m.Start < end && m.End > start }) {
				w.text(from, start, asIs)
				from = end
			}
		}
		for _, at := range found {
			if len(at) > 2 && at[2] >= 0 {
				skip(at[0], at[2])
				skip(at[3], at[1])
			} else {
				skip(at[0], at[1])
			}
		}
		w.text(from, len(text), asIs)
	})
}

func asIs(text string) string { return text }

// text writes source[from:to] with its marks. plain undoes the escapes of its syntax.
func (w *writer) text(from, to int, plain func(string) string) {
	base := len(w.Opening)
	n := sort.Search(len(w.Marks), func(i int) bool { return base+w.Marks[i].End > from })
	for ; n < len(w.Marks) && base+w.Marks[n].Start < to; n++ {
		start, end, tag := max(base+w.Marks[n].Start, from), min(base+w.Marks[n].End, to), "<mark>"
		if start >= end {
			continue
		}
		if n == w.hit && !w.anchored {
			tag, w.anchored = `<mark id="hit">`, true
		}
		w.escaped(plain(w.source[from:start]))
		w.WriteString(tag)
		w.escaped(plain(w.source[start:end]))
		w.WriteString("</mark>")
		from = end
	}
	w.escaped(plain(w.source[from:to]))
}

func (w *writer) escaped(text string) { w.WriteString(template.HTMLEscapeString(text)) }

// open starts the element of a line or a block that takes source[from:to]. Blocks
// come in order. The first that ends after the focus has it.
func (w *writer) open(tag string, from, to int, attributes string) {
	from, to = from-len(w.Opening), to-len(w.Opening)
	if from > w.counted {
		w.line, w.counted = w.line+strings.Count(w.Body[w.counted:from], "\n"), from
	}
	fmt.Fprintf(w, `<%s data-line="%d"%s`, tag, w.line, attributes)
	if w.Focus >= 0 && !w.focused && to > w.Focus {
		w.focused = true
		w.WriteString(` class="focus"`)
		if w.hit < 0 {
			w.WriteString(` id="hit"`)
		}
	}
	w.WriteString(">")
}
