package web

import (
	"cmp"
	"html/template"
	"mime"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"inseam/api/ops"
	"inseam/api/web/markup"
	"inseam/indexer/outline"
	"inseam/storage/blob"
	"inseam/storage/model"
)

const (
	matchPath = "/match"
	// outlineEntries is about the most that are shown beside a text.
	outlineEntries = 150
	// colourAtOnce is the most bytes of code that are coloured before a page is sent.
	// For more, the page's script asks again.
	colourAtOnce = 4 << 10
)

// reading is the text on a document's page, and the ways to move through it.
type reading struct {
	*ops.Window
	HTML template.HTML
	// Style is the class of its element.
	Style string
	// Uncoloured says that the page is to fetch the text again, with its colours.
	Uncoloured bool
	LastLine   int
	// Place is the page or section at the top.
	Place   string
	Outline []outlineEntry

	// Query is what every link within the document keeps.
	Query url.Values
	// The links are empty where they would lead nowhere. OtherView is the numbered lines
	// of a text that is rendered, or the way back.
	Earlier, Later, PreviousMatch, NextMatch, OtherView string
	// drawable says that its pages can be shown as pictures.
	drawable bool
}

type outlineEntry struct {
	outline.Section
	Link string
}

func newReading(v *visit, w *ops.Window, in ops.WindowInput, drawable bool) *reading {
	r := &reading{Window: w, drawable: drawable, LastLine: w.FirstLine + strings.Count(strings.TrimSuffix(w.Text, "\n"), "\n"), Query: url.Values{"address": {in.Address}}}
	for _, name := range []string{"version", "q", "view"} {
		if value := v.query.Get(name); value != "" {
			r.Query.Set(name, value)
		}
	}
	end := w.Start + len(w.Text)
	if w.Start > 0 {
		r.Earlier = r.link(documentPath, "end", w.Start) + "#end"
	}
	if end < w.Size {
		r.Later = r.link(documentPath, "start", end)
	}
	if in.Q != "" && r.Earlier+r.Later != "" {
		r.PreviousMatch, r.NextMatch = r.link(matchPath, "end", w.Start), r.link(matchPath, "start", end)
	}
	r.findPlace()
	r.render(v, in)
	return r
}

func (r *reading) link(page, name string, value int) string {
	return page + "?" + r.Query.Encode() + "&" + name + "=" + strconv.Itoa(value)
}

// findPlace lists the sections down to the depth that fits, and at any depth those
// on the way to the text that is shown and within it.
func (r *reading) findPlace() {
	sections, end := r.Window.Outline.Sections, r.Start+len(r.Text)
	if n := r.Window.Outline.At(r.Start); n >= 0 {
		r.Place = sections[n].Title
	}
	if label := (blob.Label{Sections: r.Sections}).SectionAt(r.Start); label.Page > 0 {
		r.Place = sectionName(label)
	}
	atDepth := map[int]int{}
	for _, s := range sections {
		atDepth[s.Depth]++
	}
	depth, room := 0, outlineEntries
	for ; atDepth[depth+1] > 0 && atDepth[depth+1] <= room; depth++ {
		room -= atDepth[depth+1]
	}
	step := atDepth[depth+1]/max(room, 1) + 1 // Among too many of the next depth, some are listed.
	for n, s := range sections {
		if s.Depth <= depth || s.Start < end && s.End > r.Start || depth <= 1 && s.Depth == depth+1 && n%step == 0 {
			r.Outline = append(r.Outline, outlineEntry{s, r.link(documentPath, "line", s.Line) + "#hit"})
		}
	}
	if len(r.Outline) < 3 {
		r.Outline = nil
	}
}

func sectionName(s blob.Section) string {
	if s.Page == 0 {
		return s.Name
	}
	return cmp.Or(s.Name, "Page "+strconv.Itoa(s.Page))
}

func (r *reading) render(v *visit, in ops.WindowInput) {
	text := markup.Text{Body: r.Text, FirstLine: r.FirstLine, Opening: r.Opening, Marks: r.Marks, Focus: -1}
	if in.Placing == ops.Within {
		text.Focus = min(r.Focus-r.Start, len(r.Text)-1)
	}
	syntax := outline.SyntaxOf(r.Details.Mime)
	markdown := (syntax == outline.Markdown || syntax == outline.Mail) && markup.FitsMarkdown(text)
	rendered := markdown || syntax == outline.Delimited
	if rendered {
		r.OtherView = v.with("view", map[bool]string{false: "lines"}[r.Query.Has("view")])
	}
	code := syntax == outline.Code && len(r.Text) > colourAtOnce || markdown && fencedBytes(text) > colourAtOnce
	r.Uncoloured = code && !v.live()
	switch {
	case markdown && !r.Query.Has("view"):
		dialect := markup.Dialect{Extracted: !isMarkdownFile(r.Details.Mime), Colour: !r.Uncoloured, Link: beside(in.Address, documentPath), Picture: beside(in.Address, downloadPath)}
		r.HTML, r.Style = markup.Markdown(text, dialect), "rendered"
	case rendered && !r.Query.Has("view"):
		r.HTML, r.Style = markup.Table(text), "rendered"
	case syntax == outline.Code && !r.Uncoloured:
		r.HTML, r.Style = markup.Lines(text, path.Base(in.Address), nil), "lines"
	case syntax == outline.Paged:
		r.HTML, r.Style = markup.Lines(text, "", r.dividers()), "lines prose"
	default:
		r.HTML, r.Style = markup.Lines(text, "", r.dividers()), "lines"
	}
}

// fencedBytes is about how much of a Markdown text is in code blocks.
func fencedBytes(t markup.Text) (size int) {
	for n, part := range strings.Split(t.Opening+t.Body, "```") {
		size += n % 2 * len(part)
	}
	return size
}

func (r *reading) dividers() (dividers []markup.Divider) {
	for _, s := range r.Sections {
		if name := sectionName(s); name != "" && s.Offset >= r.Start && s.Offset < r.Start+len(r.Text) {
			d := markup.Divider{Offset: s.Offset - r.Start, Name: name}
			if r.drawable {
				d.Link = pdfPageLink(pdfPagePath, r.Query.Get("address"), r.Query.Get("version"), s.Page)
			}
			dividers = append(dividers, d)
		}
	}
	return dividers
}

// beside returns a function that gives a page's URL for a path which a document links to.
func beside(address, page string) func(string) string {
	return func(target string) string {
		a, _ := model.ParseAddress(address, "") // It is one of our own.
		if page == downloadPath && !slices.Contains(pictureTypes, mime.TypeByExtension(strings.ToLower(path.Ext(target)))) {
			return ""
		}
		if !strings.HasPrefix(target, "/") {
			target = path.Dir(a.Path) + "/" + target
		}
		a.Path = path.Clean("/" + target)[1:]
		if strings.HasSuffix(target, "/") {
			return folderLink(a.String())
		}
		return link(page, "address", a.String())
	}
}

// goToMatch leads to the first match after "start", or the last before "end".
func (s *documentPages) goToMatch(v *visit) error {
	at, err := s.viewer.NextMatch(v.ctx, v.actor, windowAsked(v), v.query.Has("end"))
	if err != nil {
		return err
	}
	page := link(documentPath, "address", v.query.Get("address"), "version", v.query.Get("version"), "q", v.query.Get("q"), "view", v.query.Get("view"))
	if at < 0 {
		return v.warn(page, "This document has none of those words.")
	}
	return v.redirect(page + "&at=" + strconv.Itoa(at) + "#hit")
}
