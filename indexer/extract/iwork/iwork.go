// Package iwork reads Pages, Numbers and Keynote files, in the format that they
// have had since 2013: a zip archive of packed protocol buffers. Apple does not
// publish it, so each field number is explained where it is used.
package iwork

import (
	"maps"
	"slices"

	"inseam/indexer/extract/markdown"
)

const maxNesting = 50

type document struct {
	objects
	w       *markdown.Writer
	written map[uint64]bool // the objects that were, since references may form a loop
	depth   int
	slides  int
	notes   []string
}

// Read writes a document's text. Each slide or sheet is a section.
func Read(w *markdown.Writer, data []byte) error {
	all, err := readObjects(data, false)
	if err != nil {
		return err
	}
	const rootID, sheets, show, slideTree = 1, 1, 2, 3
	d := &document{objects: all, w: w, written: map[uint64]bool{}}
	switch root := all[rootID]; {
	case root.message == nil:
		return errDamaged
	case root.kind == typePages:
		d.pages(root)
	case root.get(sheets) != nil:
		for i, sheet := range slices.Collect(root.all(sheets)) {
			d.sheet(i+1, d.once(sheet))
		}
	default:
		const rootNode, nodes = 1, 2
		tree := d.at(root.get(show)).get(slideTree)
		d.slideNode(tree.get(rootNode))
		for node := range tree.all(nodes) {
			d.slideNode(node)
		}
	}
	return nil
}

// once returns an object the first time that it is asked for.
func (d *document) once(reference message) object { return d.onceByID(reference.number(1)) }

func (d *document) onceByID(id uint64) object {
	if d.written[id] || d.depth > maxNesting || d.w.Err() != nil {
		return object{}
	}
	d.written[id] = true
	return d.objects[id]
}

// pages writes the body, and then what floats beside it.
func (d *document) pages(root object) {
	const body, storageKind, margin = 4, 1, 1
	d.storage(d.once(root.get(body)))
	ids := slices.Sorted(maps.Keys(d.objects))
	for _, id := range ids {
		if kind := d.objects[id].kind; kind == typeShape || kind == typeTable || kind == typeInlineTable {
			d.drawable(d.onceByID(id))
		}
	}
	d.writeNotes()
	for _, id := range ids {
		switch o := d.objects[id]; {
		case o.kind == typeComment:
			d.w.Aside("Comment", string(o.get(1)))
		case o.kind == typeStorage && o.number(storageKind) == margin:
			d.w.Once(d.capture(d.onceByID(id)))
		}
	}
}

func (d *document) sheet(number int, sheet object) {
	const name, drawables = 1, 2
	d.w.Section(number, string(sheet.get(name)), string(sheet.get(name)))
	for reference := range sheet.all(drawables) {
		d.drawable(d.once(reference))
	}
}

// slideNode writes a slide and those that are indented below it.
func (d *document) slideNode(reference message) {
	const children, slide = 1, 2
	node := d.once(reference)
	if node.get(slide) != nil {
		d.slide(d.once(node.get(slide)))
	}
	d.depth++
	for child := range node.all(children) {
		d.slideNode(child)
	}
	d.depth--
}

func (d *document) slide(slide object) {
	const title, body, drawables, master, slideNumber, note = 5, 6, 7, 17, 20, 27
	d.slides++
	d.w.Slide(d.slides)
	d.once(slide.get(slideNumber))
	d.w.Heading(3, d.w.Capture(func() { d.drawable(d.once(slide.get(title))) }))
	d.drawable(d.once(slide.get(body)))
	for reference := range slide.all(drawables) {
		d.drawable(d.once(reference))
	}
	d.master(d.once(slide.get(master)))
	d.w.Aside("Notes", d.capture(d.once(d.at(slide.get(note)).get(1))))
}

// master writes a master slide's fixed text. Its placeholders, and the shapes
// that it tags for slides to copy, hold only prompts.
func (d *document) master(master object) {
	const drawables, tags, tagged = 7, 28, 2
	for tag := range master.all(tags) {
		d.once(tag.get(tagged))
	}
	for reference := range master.all(drawables) {
		if o := d.once(reference); o.kind != typePlaceholder {
			d.w.Once(d.w.Capture(func() { d.drawable(o) }))
		}
	}
}

// drawable writes a text box, shape, group or table. A type that extends
// another holds that as its first field.
func (d *document) drawable(o object) {
	const base, content, newerContent = 1, 2, 4
	d.depth++
	switch o.kind {
	case typePlaceholder:
		d.drawable(object{typeShape, o.get(base)})
	case typeInlineTable:
		d.drawable(object{typeTable, o.get(base)})
	case typeShape:
		d.storage(d.once(o.get(content)))
		d.storage(d.once(o.get(newerContent)))
	case typeGroup:
		for child := range o.all(content) {
			d.drawable(d.once(child))
		}
	case typeTable:
		d.table(d.once(o.get(content)))
	}
	d.depth--
}
