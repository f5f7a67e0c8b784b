package ooxml

import (
	"inseam/indexer/extract/markdown"
	"inseam/indexer/extract/zipxml"
)

// ReadSlides writes a pptx file's text: a section for each slide, which ends
// with its speaker notes and comments. What slides show from their layout and
// master is written once, with the first that does.
func ReadSlides(w *markdown.Writer, data []byte) error {
	main, err := open(w, data, "ppt/presentation.xml")
	if err != nil {
		return err
	}
	number, templates := 0, map[string]bool{}
	for id := range main.root().First("sldIdLst").Children() {
		number++
		w.Slide(number)
		slide := main.at(main.byID[id.PrefixedAttr("id")])
		root := slide.root()
		hidesTemplate := hidesMaster(root)
		slide.shapes(root)
		if !hidesTemplate {
			main.template(slide.linked("slideLayout"), templates)
		}
		for _, name := range slide.byKind["notesSlide"] {
			notes := main.at(name)
			w.Aside("Notes", w.Capture(func() { notes.shapes(notes.root()) }))
		}
		for _, name := range slide.byKind["comments"] {
			for comment := range main.archive.Root(name).Find("text", "txBody") {
				w.Aside("Comment", comment.Text())
			}
		}
	}
	return main.archive.Err()
}

func hidesMaster(root zipxml.Element) bool {
	return root.Attr("showMasterSp") == "0" || root.Attr("showMasterSp") == "false"
}

// template writes the footer and the fixed text of a layout and its master,
// unless they are done. Their other placeholders hold only prompts.
func (p *part) template(name string, done map[string]bool) {
	if name == "" || done[name] {
		return
	}
	done[name] = true
	template := p.at(name)
	root := template.root()
	for sp := range root.Find("sp") {
		shown := true
		for e := range sp.Find("ph", "txBody") {
			if e.Name == "ph" {
				shown = e.Attr("type") == "ftr"
			} else if text := p.w.Capture(func() { p.paragraphs(e, false) }); shown && text != "‹#›" {
				p.w.Once(text)
			}
		}
	}
	if !hidesMaster(root) {
		p.template(template.linked("slideMaster"), done)
	}
}
