package ole

import (
	"errors"
	"iter"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"inseam/indexer/extract/charset"
	"inseam/indexer/extract/markdown"
)

// The record types of [MS-PPT] that matter for text.
const (
	pptDocument   = 0x03e8
	pptSlideAtom  = 0x03ef
	pptSlideEntry = 0x03f3
	pptTextHeader = 0x0f9f
	pptTextWide   = 0x0fa0
	pptTextNarrow = 0x0fa8
	pptString     = 0x0fba
	pptFooters    = 0x0fd9
	pptSlideList  = 0x0ff0
	pptEdit       = 0x0ff5
)

const maxDepth = 50 // of records within records

// atom is a record of a presentation, which may hold others.
type atom struct {
	kind, instance int
	container      bool
	data           block
}

func atomAt(data block) atom {
	return atom{kind: data.u16(2), instance: data.u16(0) >> 4, container: data.u16(0)&15 == 15, data: data.slice(8, data.u32(4))}
}

func (a atom) children() iter.Seq[atom] {
	return func(yield func(atom) bool) {
		for rest := a.data; a.container && len(rest) >= 8; {
			child := atomAt(rest)
			if !yield(child) {
				return
			}
			rest = rest.from(8 + len(child.data))
		}
	}
}

// slide is an entry in the list of slides or of notes.
type slide struct {
	object  int
	outline []atom // its placeholders' text, which is kept in the list
}

type presentation struct {
	w       *markdown.Writer
	stream  block
	objects map[int]int    // offsets by id
	masters map[int]*slide // by id, until a slide shows them
	isTitle bool           // the next text is a slide's title
}

func readSlides(w *markdown.Writer, stream, user block) error {
	const encryptedToken, slideList, masterList, notesList = 0xf3d1c4df, 0, 1, 2
	if uint32(user.u64(12)) == encryptedToken {
		return errPassword
	}
	p := &presentation{w: w, stream: stream, objects: map[int]int{}, masters: map[int]*slide{}}
	p.readEdits(user.u32(16))
	document := p.object(atomAt(stream.from(user.u32(16))).data.u32(16))
	if document.kind != pptDocument {
		return errors.New("the presentation is damaged, or older than PowerPoint 97")
	}
	var slides []*slide
	notes := map[int]*slide{}
	for list := range document.children() {
		current := new(slide)
		for a := range list.children() {
			if list.kind != pptSlideList || a.kind != pptSlideEntry {
				current.outline = append(current.outline, a)
				continue
			}
			if current = (&slide{object: a.data.u32(0)}); list.instance == slideList {
				slides = append(slides, current)
			} else if list.instance == notesList {
				notes[a.data.u32(12)] = current
			} else if list.instance == masterList {
				p.masters[a.data.u32(12)] = current
			}
		}
	}
	for i, s := range slides {
		w.Slide(i + 1)
		id := p.slide(s)
		if i == 0 {
			p.footers(document)
		}
		if n := notes[id]; n != nil {
			w.Aside("Notes", w.Capture(func() { p.slide(n) }))
			delete(notes, id)
		}
	}
	return nil
}

// readEdits finds each object's newest copy: a quick save appends the changed
// ones, and leaves the old in the stream.
func (p *presentation) readEdits(offset int) {
	for budget := len(p.stream) / 4; ; {
		edit := atomAt(p.stream.from(offset))
		if edit.kind != pptEdit {
			return
		}
		for entries := atomAt(p.stream.from(edit.data.u32(12))).data; len(entries) >= 4 && budget > 0; {
			first, count := entries.u32(0)&0xfffff, min(entries.u16(2)>>4, len(entries)/4)
			for i := range count {
				if _, ok := p.objects[first+i]; !ok {
					p.objects[first+i] = entries.u32(4 + 4*i)
				}
			}
			entries, budget = entries.from(4+4*count), budget-1-count
		}
		if edit.data.u32(8) >= offset {
			return
		}
		offset = edit.data.u32(8)
	}
}

// object returns an object, the first time that it is asked for.
func (p *presentation) object(id int) atom {
	offset, ok := p.objects[id]
	if !ok {
		return atom{}
	}
	delete(p.objects, id)
	return atomAt(p.stream.from(offset))
}

// slide writes a slide's text, and returns the id of its notes.
func (p *presentation) slide(s *slide) (notes int) {
	for _, a := range s.outline {
		p.text(a, 0)
	}
	object, master := p.object(s.object), 0
	for a := range object.children() {
		if a.kind == pptSlideAtom {
			const showsMaster = 1
			if notes = a.data.u32(16); a.data.u16(20)&showsMaster != 0 {
				master = a.data.u32(12)
			}
		}
		p.text(a, 0)
	}
	p.footers(object)
	if m := p.masters[master]; m != nil {
		p.fixedText(p.object(m.object), 0)
	}
	return notes
}

// footers writes the header and footer of a slide, or those of all slides.
func (p *presentation) footers(parent atom) {
	const ofSlides, header, footer = 3, 1, 2
	for settings := range parent.children() {
		if settings.kind != pptFooters || settings.instance != ofSlides {
			continue
		}
		for a := range settings.children() {
			if a.kind == pptString && (a.instance == header || a.instance == footer) {
				p.w.Once(charset.FromUTF16(a.data))
			}
		}
	}
}

// fixedText writes a master's text boxes. Its placeholders hold only prompts.
func (p *presentation) fixedText(a atom, depth int) {
	const otherText = 4
	fixed := false
	for child := range a.children() {
		switch {
		case child.kind == pptTextHeader:
			fixed, p.isTitle = child.data.u32(0) == otherText, false
		case fixed:
			p.w.Once(p.w.Capture(func() { p.text(child, depth) }))
		case depth < maxDepth:
			p.fixedText(child, depth+1)
		}
	}
}

func (p *presentation) text(a atom, depth int) {
	const title, centredTitle = 0, 6
	var text string
	switch a.kind {
	case pptTextHeader:
		p.isTitle = a.data.u32(0) == title || a.data.u32(0) == centredTitle
	case pptTextWide:
		text = charset.FromUTF16(a.data)
	case pptTextNarrow:
		text, _ = charmap.ISO8859_1.NewDecoder().String(string(a.data)) // It takes every byte.
	}
	switch {
	case text == "", strings.TrimSpace(text) == "*": // a field, such as the slide's number
	case p.isTitle:
		p.w.Heading(3, text)
	default:
		p.w.Paragraph(text)
	}
	for child := range a.children() {
		if depth < maxDepth {
			p.text(child, depth+1)
		}
	}
}
