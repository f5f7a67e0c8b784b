package rank

import (
	"bytes"

	"inseam/indexer/outline"
	"inseam/indexer/passage"
)

// openingBytes is how much of a text is read to show its start.
const openingBytes = 4096

// ReadOpening gives a document that no words found the start of its text as its excerpt.
func (r *Ranker) ReadOpening(d *Document) error {
	if !d.Record.HasText() {
		return nil
	}
	return d.unlessDamaged(r.readOpening(d))
}

func (r *Ranker) readOpening(d *Document) (err error) {
	if d.Text, err = r.catalog.Blob(d.Record.Text); err != nil {
		return err
	}
	p, err := r.reader.read(d.Text, outline.Span{End: openingBytes})
	if err != nil || len(bytes.TrimSpace(p.Bytes)) == 0 {
		return err
	}
	p.Syntax = outline.SyntaxOf(d.Record.Mime)
	if d.Layout == nil {
		d.Layout = passage.NewLayout(nil, &outline.Outline{Syntax: p.Syntax})
	}
	// A hit's title and meta tell what a mail's header or a note's front matter would.
	var headerEnd string
	if p.Syntax == outline.Mail {
		headerEnd = "\n\n"
	} else if bytes.HasPrefix(p.Bytes, []byte("---")) {
		headerEnd = "\n---"
	}
	_, body, _ := bytes.Cut(p.Bytes, []byte(headerEnd))
	if body = bytes.TrimLeft(body, " \t\r\n"); len(body) > 0 {
		skipped := p.Bytes[:len(p.Bytes)-len(body)]
		p.LineStart = bytes.LastIndexByte(skipped, p.LineEnd) + 1
		p.Start, p.Line, p.Bytes = len(skipped), p.Line+bytes.Count(skipped, []byte{p.LineEnd}), body
	}
	d.Excerpts = []*Excerpt{{Passage: p, Core: p.Sentence(0, 0)}}
	return nil
}
