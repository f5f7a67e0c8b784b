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
	pptSlideList  = 0x0ff0
	pptEdit       = 0x0ff5
)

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
	objects map[int]int // offsets by id
	isTitle bool        // the next text is a slide's title
}

func readSlides(w *markdown.Writer, stream, user block) error {
	const encryptedToken, slideList, notesList = 0xf3d1c4df, 0, 2
	if uint32(user.u64(12)) == encryptedToken {
		return errPassword
	}
	p := &presentation{w: w, stream: stream, objects: map[int]int{}}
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
			}
		}
	}
	for i, s := range slides {
		w.Slide(i + 1)
		id := p.slide(s)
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
	for a := range p.object(s.object).children() {
		if a.kind == pptSlideAtom {
			notes = a.data.u32(16)
		}
		p.text(a, 0)
	}
	return notes
}

func (p *presentation) text(a atom, depth int) {
	const title, centredTitle, maxDepth = 0, 6, 50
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
