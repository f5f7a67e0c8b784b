// Package ooxml reads docx, xlsx and pptx files, in both the transitional and
// the strict dialect.
package ooxml

import (
	"cmp"
	"fmt"
	"path"

	"inseam/indexer/extract/markdown"
	"inseam/indexer/extract/zipxml"
)

// part is one XML file of the package, with its links to others.
type part struct {
	w       *markdown.Writer
	archive *zipxml.Archive
	name    string
	byID    map[string]string
	byKind  map[string][]string
}

// open returns the package's main part, and offers its title to w.
func open(w *markdown.Writer, data []byte, usual string) (*part, error) {
	archive, err := zipxml.Open(data)
	if err != nil {
		return nil, err
	}
	top := (&part{w: w, archive: archive}).at("")
	name := cmp.Or(top.linked("officeDocument"), usual)
	if !archive.Has(name) {
		return nil, cmp.Or(archive.Err(), fmt.Errorf("%s is missing", name))
	}
	properties := cmp.Or(top.linked("core-properties"), "docProps/core.xml")
	w.SetTitle(archive.Root(properties).First("title").Text())
	w.AddAuthor(archive.Root(properties).First("creator").Text())
	return top.at(name), nil
}

// at returns another part of the same package.
func (p *part) at(name string) *part {
	other := &part{w: p.w, archive: p.archive, name: name, byID: map[string]string{}, byKind: map[string][]string{}}
	folder, file := path.Split(name)
	for link := range p.archive.Root(folder + "_rels/" + file + ".rels").Children() {
		if link.Attr("TargetMode") != "External" {
			target, kind := zipxml.Resolve(name, link.Attr("Target")), path.Base(link.Attr("Type"))
			other.byID[link.Attr("Id")] = target
			other.byKind[kind] = append(other.byKind[kind], target)
		}
	}
	return other
}

func (p *part) root() zipxml.Element { return p.archive.Root(p.name) }

// linked returns the name of the first linked part of a kind, or "".
func (p *part) linked(kind string) string {
	if names := p.byKind[kind]; len(names) > 0 {
		return names[0]
	}
	return ""
}

// stopIfFull ends all reading once the text has passed its limit.
func (p *part) stopIfFull() { p.archive.Fail(p.w.Err()) }
