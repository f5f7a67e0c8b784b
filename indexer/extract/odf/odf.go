// Package odf reads OpenDocument texts, spreadsheets, presentations and
// drawings, which share one vocabulary.
package odf

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"inseam/indexer/extract/markdown"
	"inseam/indexer/extract/zipxml"
)

type document struct {
	w       *markdown.Writer
	archive *zipxml.Archive
	styles
	sections   int
	masters    map[string][]string // the text that each master slide shows
	footers    map[string]string   // slides' headers and footers, by name
	notes      []note
	noteCounts map[string]int

	role  markdown.Role // for the next paragraph: the first of a list item
	list  *markdown.List
	depth int // of lists
}

type note struct{ label, text string }

// Read writes a file's text, with tracked changes accepted. Each sheet or
// slide is a section.
func Read(w *markdown.Writer, data []byte) error {
	archive, err := zipxml.Open(data)
	if err != nil {
		return err
	}
	if archive.Root("META-INF/manifest.xml").First("encryption-data").Name != "" {
		return fmt.Errorf("%w: the document needs a password", markdown.ErrEncrypted)
	}
	if !archive.Has("content.xml") {
		return cmp.Or(archive.Err(), errors.New("content.xml is missing"))
	}
	w.SetTitle(archive.Root("meta.xml").First("title").Text())
	// In this format the creator is who changed it last.
	w.AddAuthor(cmp.Or(archive.Root("meta.xml").First("initial-creator").Text(), archive.Root("meta.xml").First("creator").Text()))
	d := &document{w: w, archive: archive, styles: newStyles(), noteCounts: map[string]int{},
		masters: map[string][]string{}, footers: map[string]string{}}
	var margins []string
	for e := range archive.Root("styles.xml").Children() {
		if e.Name != "master-styles" {
			d.readStyles(e)
			continue
		}
		for master := range e.Find("master-page") {
			margins = append(margins, d.readMaster(master)...)
		}
	}
	for e := range archive.Root("content.xml").Children() {
		if e.Name != "body" {
			d.readStyles(e)
			continue
		}
		for body := range e.Children() {
			d.body(body, margins)
		}
	}
	return archive.Err()
}

// readMaster returns a master page's headers and footers, and keeps what it
// shows on slides. Its other placeholders hold only prompts.
func (d *document) readMaster(master zipxml.Element) (margins []string) {
	name := master.Attr("name")
	for e := range master.Children() {
		switch class := e.Attr("class"); {
		case strings.HasPrefix(e.Name, "header"), strings.HasPrefix(e.Name, "footer"):
			margins = append(margins, d.capture(e))
		case e.Name != "notes" && (class == "" || class == "header" || class == "footer"):
			d.masters[name] = append(d.masters[name], d.capture(e))
		}
	}
	return margins
}

func (d *document) body(body zipxml.Element, margins []string) {
	if body.Name == "text" {
		d.blocks(body)
		d.writeNotes()
		for _, margin := range margins {
			d.w.Once(margin)
		}
		return
	}
	for e := range body.Find("table", "page", "header-decl", "footer-decl") {
		switch e.Name {
		case "table":
			d.sections++
			d.w.Section(d.sections, e.Attr("name"), e.Attr("name"))
			d.block(e)
		case "page":
			d.slide(e)
		default:
			d.footers[e.Attr("name")] = e.Text()
		}
		d.writeNotes()
	}
}

func (d *document) slide(page zipxml.Element) {
	d.sections++
	d.w.Slide(d.sections)
	d.block(page)
	for _, text := range d.masters[page.Attr("master-page-name")] {
		d.w.Once(text)
	}
	delete(d.masters, page.Attr("master-page-name"))
	d.w.Once(d.footers[page.Attr("use-header-name")])
	d.w.Once(d.footers[page.Attr("use-footer-name")])
}

func (d *document) writeNotes() {
	for _, n := range d.notes {
		d.w.Note(n.label, n.text)
	}
	d.notes = nil
}

func (d *document) capture(e zipxml.Element) string {
	return d.w.Capture(func() { d.apart(e) })
}

// apart writes e's content as no part of the list that it may stand in.
func (d *document) apart(e zipxml.Element) {
	role, list, depth := d.role, d.list, d.depth
	d.role, d.list, d.depth = markdown.Role{}, nil, 0
	d.blocks(e)
	d.role, d.list, d.depth = role, list, depth
}

func (d *document) blocks(parent zipxml.Element) {
	for e := range parent.Children() {
		d.block(e)
	}
}

func (d *document) block(e zipxml.Element) {
	switch e.Name {
	case "p", "h":
		d.paragraph(e)
	case "list":
		d.items(e)
	case "table":
		d.table(e)
	case "notes":
		d.w.Aside("Notes", d.capture(e))
	case "annotation":
		d.w.Aside("Comment", d.capture(e))
	case "frame":
		switch e.Attr("class") {
		case "title":
			d.w.Heading(3, d.capture(e))
		case "page-number", "date-time":
		default:
			d.apart(e)
		}
	case "tracked-changes", "forms":
	default:
		d.blocks(e)
	}
	d.archive.Fail(d.w.Err())
}

func (d *document) paragraph(e zipxml.Element) {
	role := d.role
	d.role.Marker = ""
	role.Heading = d.headings[e.Attr("style-name")]
	if e.Name == "h" {
		role.Heading = max(e.Int("outline-level", 1), 1)
		if !role.Item && e.Attr("is-list-header") != "true" {
			role.Marker = d.chapters.Next(role.Heading - 1)
		}
	}
	var text strings.Builder
	d.inline(e, &text)
	d.w.Write(role, text.String())
}

// inline collects a paragraph's text. Frames and shapes that are anchored in
// it are written at once, and so come just before it.
func (d *document) inline(parent zipxml.Element, text *strings.Builder) {
	for e := range parent.Nodes() {
		switch e.Name {
		case "":
			text.WriteString(strings.ReplaceAll(e.Data, "\n", " "))
		case "s":
			text.WriteString(strings.Repeat(" ", min(e.Int("c", 1), 40)))
		case "tab":
			text.WriteByte('\t')
		case "line-break":
			text.WriteByte('\n')
		case "note":
			text.WriteString(d.note("", e.First("note-body")))
		case "annotation":
			text.WriteString(d.note("c", e))
		case "frame", "custom-shape", "g", "rect", "ellipse", "p", "list":
			d.apart(e)
		case "ruby-text", "desc", "binary-data", "script", "number", "page-number":
		default:
			d.inline(e, text)
		}
	}
}

// note keeps a note for later, and returns the reference to it.
func (d *document) note(prefix string, body zipxml.Element) string {
	text := d.capture(body)
	d.noteCounts[prefix]++
	label := prefix + strconv.Itoa(d.noteCounts[prefix])
	d.notes = append(d.notes, note{label, text})
	return markdown.Ref(label)
}

func (d *document) items(e zipxml.Element) {
	role, outer := d.role, d.list
	if d.depth == 0 {
		d.list = cmp.Or(d.lists[e.Attr("style-name")], new(markdown.List))
		if e.Attr("continue-numbering") != "true" && e.Attr("continue-list") == "" {
			d.list.Restart(0)
		}
	}
	d.depth++
	for item := range e.Children() {
		counted := item.Name != "list-item"
		d.role = markdown.Role{Item: !counted, Depth: d.depth - 1}
		for child := range item.Children() {
			// An item that only holds a deeper list shows no number.
			if !counted && child.Name != "list" && child.Name != "soft-page-break" {
				d.role.Marker, counted = d.list.Next(d.depth-1), true
			}
			d.block(child)
		}
	}
	d.depth--
	d.role, d.list = role, outer
}
