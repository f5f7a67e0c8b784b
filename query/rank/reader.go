package rank

import (
	"bytes"
	"cmp"
	"slices"
	"sync"

	"inseam/indexer"
	"inseam/indexer/outline"
	"inseam/indexer/passage"
	"inseam/query/match"
	"inseam/query/retrieve"
	"inseam/storage/blob"
)

// reader takes passages out of their blocks, into memory that searches share in turn.
type reader struct {
	// block is the last that was decoded: number n of text.
	block []byte
	text  *blob.Reader
	n     int

	passages []byte
	marks    []match.Mark
	phrases  match.PhraseFinder
}

var readers = sync.Pool{New: func() any { return new(reader) }}

func (r *reader) release() {
	r.text, r.passages, r.marks = nil, r.passages[:0], r.marks[:0]
	readers.Put(r)
}

func (r *reader) read(text *blob.Reader, span outline.Span) (_ *Passage, err error) {
	p, first := &Passage{Start: span.Start}, len(r.passages)
	p.LineEnd = text.LineEnd()
	for at := span.Start; at < min(span.End, text.Size()); {
		if n := text.BlockAt(at); r.text != text || r.n != n {
			r.text = nil
			if r.block, err = text.AppendBlock(r.block[:0], n); err != nil {
				return nil, err
			}
			r.text, r.n = text, n
		}
		start, line := text.Start(r.n)
		if at == span.Start {
			p.Line = line + bytes.Count(r.block[:at-start], []byte{p.LineEnd})
			if end := bytes.LastIndexByte(r.block[:at-start], p.LineEnd); end >= 0 {
				p.LineStart = start + end + 1
			} else if p.LineStart, err = text.LineOffset(p.Line); err != nil {
				return nil, err
			}
		}
		r.passages = append(r.passages, r.block[at-start:min(span.End-start, len(r.block))]...)
		at = start + len(r.block)
	}
	p.Bytes = slices.Clip(r.passages[first:])
	return p, nil
}

// mark returns the marks of a text, which is plain if it is known not to be encoded.
func (r *reader) mark(m *match.Matcher, text []byte, plain bool) []match.Mark {
	first := len(r.marks)
	if plain {
		r.marks = m.AppendPlainMarks(r.marks, text)
	} else {
		r.marks = m.AppendMarks(r.marks, text)
	}
	return slices.Clip(r.marks[first:])
}

// markWords finds the query's words in a passage of a document.
func (r *Ranker) markWords(d *Document, p *Passage) {
	p.Syntax, p.Marks = d.Layout.Syntax(), r.reader.mark(r.matcher(d), p.Bytes, !d.Layout.Encoded())
}

// cutAfresh finds the layout and the best passages of a document that has changed
// since it was indexed, or was indexed by an earlier version. It reads all the text.
func (r *Ranker) cutAfresh(d *Document) error {
	text, err := d.Text.Bytes()
	if err != nil {
		return err
	}
	o := outline.Of(d.Record.Mime, text, d.Text.Label())
	spans := passage.Cut(text, o)
	d.Layout = passage.NewLayout(spans, o)
	d.Layout.SetEncoded() // It may be.
	var marks []match.Mark
	for _, span := range spans {
		marks = r.matcher(d).AppendMarks(marks[:0], text[span.Start:span.End])
		if len(marks) > 0 {
			d.Passages = append(d.Passages, retrieve.Passage{Span: span, Score: r.scorer.coverage(marks)})
		}
	}
	slices.SortStableFunc(d.Passages, func(a, b retrieve.Passage) int { return cmp.Compare(b.Score, a.Score) })
	d.Passages = d.Passages[:min(len(d.Passages), indexer.MaxPassages)]
	for i := len(d.Passages) - 1; i >= 0; i-- {
		d.Passages[i].Score *= d.Score / d.Passages[0].Score
	}
	return nil
}
