package query

import (
	"bytes"
	"errors"
	"slices"

	"inseam/query/grep"
	"inseam/storage"
	"inseam/storage/blob"
	"inseam/storage/model"
)

// showWholeHits makes each hit in a part of a long text a hit in that text.
func showWholeHits(catalog *storage.View, hits []Hit) error {
	for i := range hits {
		if model.IsPart(hits[i].Record.Path) {
			if err := hits[i].moveToWhole(catalog); err != nil {
				return err
			}
		}
	}
	return nil
}

func (h *Hit) moveToWhole(catalog *storage.View) error {
	part := model.PartAt(h.Record.Path)
	// The time stays the part's, by which it was filtered and sorted.
	h.Record = asWhole(h.Record)
	whole, err := catalog.RecordAt(h.Record.Host, h.Record.Path)
	if whole == nil || !whole.InParts() {
		return err
	}
	h.Record.Title, h.Record.Size, h.Record.MaskedSize = whole.Title, whole.Size, whole.MaskedSize
	if !h.Record.HasText() {
		return nil
	}
	text, err := catalog.TextUpTo(whole, part.Number)
	place := func(p *Passage) {
		for range part.Header - p.Line + 1 {
			p.dropFirstLine()
		}
		p.Line = part.LineInWhole(p.Line)
		if err == nil {
			p.Offset, err = text.OffsetInWhole(p.Offset)
		}
	}
	place(&h.Passage)
	for i := range h.More {
		place(&h.More[i])
	}
	if errors.Is(err, blob.ErrDamaged) {
		return nil // A read tells of the damage.
	}
	return err
}

// dropFirstLine takes a line of a table's repeated header off a snippet, unless that is all of it.
func (p *Passage) dropFirstLine() {
	snippet := []byte(p.Snippet)
	cut := bytes.IndexByte(snippet, blob.LineEnd(snippet)) + 1
	if cut == 0 {
		return
	}
	p.Snippet, p.Offset, p.Line, p.Column = p.Snippet[cut:], p.Offset+cut, p.Line+1, 0
	p.Marks = slices.DeleteFunc(p.Marks, func(mark Span) bool { return mark.Start < cut })
	for i, mark := range p.Marks {
		p.Marks[i] = Span{Start: mark.Start - cut, End: mark.End - cut}
	}
}

// asWhole returns a record under the path that callers know, and without a part's first heading as its title.
func asWhole(r *model.Record) *model.Record {
	if !model.IsPart(r.Path) {
		return r
	}
	whole := *r
	whole.Path, whole.Title = model.WholePath(r.Path), ""
	return &whole
}

// showWholeMatches does for a page of grep what showWholeHits does for hits.
func showWholeMatches(page *grep.Page) {
	for i := range page.Matches {
		m := &page.Matches[i]
		if part := model.PartAt(m.Record.Path); part.Number > 0 {
			m.Before = m.Before[max(len(m.Before)-(m.Line-1-part.Header), 0):]
			m.Record, m.Line = asWhole(m.Record), part.LineInWhole(m.Line)
		}
	}
	for i := range page.Files {
		page.Files[i].Record = asWhole(page.Files[i].Record)
	}
	for _, records := range [][]*model.Record{page.Skipped, page.Unread} {
		for i, r := range records {
			records[i] = asWhole(r)
		}
	}
}
