package indexer

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/fnv"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"inseam/indexer/analysis"
	"inseam/indexer/extract"
	"inseam/indexer/outline"
	"inseam/indexer/passage"
	"inseam/storage"
	"inseam/storage/blob"
	"inseam/storage/model"
)

// textBuffers spares the collector a copy of every text.
var textBuffers = sync.Pool{New: func() any { return new([]byte) }}

// maxPooledText keeps the buffer of a rare long text from staying in memory.
const maxPooledText = 2 << 20

// storedText returns a record's text, which is in buffer unless it is long.
func storedText(view *storage.View, r *model.Record, buffer *[]byte) ([]byte, blob.Label, error) {
	reader, err := view.Blob(r.Text)
	if err != nil {
		return nil, blob.Label{}, err
	}
	if reader.Size() > maxPooledText {
		text, err := reader.Bytes()
		return text, reader.Label(), err
	}
	text := slices.Grow((*buffer)[:0], reader.Size())
	for n := range reader.Blocks() {
		if text, err = reader.AppendBlock(text, n); err != nil {
			return nil, reader.Label(), err
		}
	}
	*buffer = text
	return text, reader.Label(), nil
}

// document describes a record to an engine.
func (f *follower) document(view *storage.View, r *model.Record) Document {
	d := Document{
		ID: r.ID, Space: r.Space(), Path: model.WholePath(r.Path), Modified: r.Modified,
		Content: binary.LittleEndian.Uint64(r.Digest[:]), Stamp: Stamp(r), Size: len(r.Path) + int(r.TextSize()),
	}
	d.Analyze = func(ctx context.Context, a *analysis.Analyzer) (passage.Layout, error) {
		if !r.HasText() {
			// Every grep meets a document that lacks its text, and says that it could not be searched.
			return analyze(ctx, a, r, nil, blob.Label{}, r.LacksText())
		}
		buffer := textBuffers.Get().(*[]byte)
		defer textBuffers.Put(buffer)
		text, label, err := storedText(view, r, buffer)
		if errors.Is(err, blob.ErrDamaged) {
			// One bad blob must not stop the index. As a candidate for every grep,
			// the document shows its damage instead of passing for a miss.
			f.log.Warn("stored text is damaged, so it is not searchable", "path", r.Path, "error", err)
		} else if err != nil {
			return nil, err
		}
		return analyze(ctx, a, r, text, label, err != nil || GrepKey(r) != r.Text)
	}
	return d
}

// Title returns what is indexed as a record's title: its own, or its file's name without the extension.
func Title(r *model.Record) string {
	if r.Title != "" && model.PartAt(r.Path).Number <= 1 {
		return r.Title
	}
	return strings.TrimSuffix(path.Base(r.Path), path.Ext(r.Path))
}

// analyze adds each passage of a text, with its document's names and its headings. A
// document is opaque if grep may find more in it than that text.
func analyze(ctx context.Context, a *analysis.Analyzer, r *model.Record, text []byte, label blob.Label, opaque bool) (passage.Layout, error) {
	o := outline.Of(r.Mime, text, label)
	passages := passage.Cut(text, o)
	title := Title(r)
	boilerplate := o.Boilerplate
	fields := newFieldTerms(r, o)
	var headings []byte
	anyEncoded := false
	a.Add(analysis.Path, []byte(model.WholePath(r.Path)))
	a.Add(analysis.Title, []byte(title))
	names := a.Share()
	a.AddTerm(analysis.Body, []byte(analysis.Shingled))
	if model.IsPart(r.Path) {
		a.AddTerm(analysis.Body, []byte(analysis.PartOfText))
	}
	if opaque {
		a.AddOpaque()
	}
	for n, p := range passages {
		if n > 0 {
			a.StartWith(names)
		}
		fields.add(a, p)
		headings = headings[:0]
		for s := range o.Overlapping(p) {
			if s.Title != title && !o.OnlyPages {
				headings = append(append(headings, s.Title...), '\n')
			}
		}
		a.Add(analysis.Heading, headings)
		var encoded bool
		boilerplate, encoded = addText(a, text, p, boilerplate)
		anyEncoded = anyEncoded || encoded
		// Where a passage must end inside a word, its terms do not tell all that grep finds.
		if tail := text[max(p.End-utf8.UTFMax, 0):p.End]; p.End < len(text) && analysis.LastBreak(tail) < len(tail) {
			a.AddOpaque()
		}
		a.EndPassage()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	layout := passage.NewLayout(passages, o)
	if anyEncoded {
		layout.SetEncoded()
	}
	return layout, nil
}

// addText adds a passage's text, and returns the boilerplate that goes on after it,
// and whether the analyzer found the text encoded.
func addText(a *analysis.Analyzer, text []byte, p outline.Span, boilerplate []outline.Span) (_ []outline.Span, encoded bool) {
	for len(boilerplate) > 0 && boilerplate[0].Start < p.End {
		start, end := max(boilerplate[0].Start, p.Start), min(boilerplate[0].End, p.End)
		encoded = a.Add(analysis.Body, text[p.Start:start]) || encoded
		encoded = a.Add(analysis.Boilerplate, text[start:end]) || encoded
		p.Start = end
		if boilerplate[0].End > p.End {
			break
		}
		boilerplate = boilerplate[1:]
	}
	return boilerplate, a.Add(analysis.Body, text[p.Start:p.End]) || encoded
}

// GrepKey names the blob that grep searches first: a document's source where that
// is text of its own, as in HTML, and otherwise its text.
func GrepKey(r *model.Record) model.BlobKey {
	if source := r.ShownSource(); !source.IsZero() && source != r.Text {
		if format, _ := extract.ForMime(r.Mime, extract.Options{}); format.Source {
			return source
		}
	}
	return r.Text
}

// Stamp returns a number that changes with anything that is indexed of a record,
// and with Version.
func Stamp(r *model.Record) uint64 {
	h, source := fnv.New64a(), r.ShownSource()
	fixed := binary.AppendVarint(binary.AppendUvarint([]byte{Version}, uint64(r.Host)), r.Modified.UnixNano())
	for _, part := range [][]byte{fixed, r.Digest[:], r.Text[:], source[:], []byte(r.Path), {0}, []byte(r.Title), {0}, []byte(r.Mime), {0}, []byte(r.Fields)} {
		_, _ = h.Write(part) // It never fails.
	}
	return h.Sum64()
}
