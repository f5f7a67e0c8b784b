package rank

import (
	"bytes"

	"inseam/indexer/outline"
)

// ReadWindows reads a stretch of a document that need not have the query's words, and
// adds excerpts of about so many bytes that cover it. It returns them in order, each
// scored by the share of the query that it has.
func (r *Ranker) ReadWindows(d *Document, span outline.Span, size int) ([]*Excerpt, error) {
	first := len(d.Excerpts)
	err := d.unlessDamaged(r.readWindows(d, span, size))
	return d.Excerpts[first:], err
}

func (r *Ranker) readWindows(d *Document, span outline.Span, size int) (err error) {
	if !d.opened {
		d.opened, d.gain = true, 1
		if d.Text, err = r.catalog.Blob(d.Record.Text); err != nil {
			return err
		}
	}
	if d.Text == nil || d.Layout == nil {
		return nil
	}
	p, err := r.reader.read(d.Text, span)
	if err != nil {
		return err
	}
	r.markWords(d, p)
	for start := 0; start < len(p.Bytes); {
		window := outline.Span{Start: start, End: p.Sentence(start, start).End}
		for window.End < len(p.Bytes) {
			end := p.Sentence(window.End, window.End).End
			if end-start > size && window.End-start > size/4 {
				break
			}
			window.End = end
		}
		start = window.End
		if len(bytes.TrimSpace(p.Bytes[window.Start:window.End])) == 0 {
			continue
		}
		e, marks := &Excerpt{Passage: p, Core: window, Focus: window}, within(p.Marks, window)
		if len(marks) > 0 {
			e.Focus, e.Score = outline.Span{Start: marks[0].Start, End: marks[len(marks)-1].End}, r.scorer.coverage(marks)
		}
		d.Excerpts = append(d.Excerpts, e)
	}
	return nil
}
