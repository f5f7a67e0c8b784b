package bleve

import (
	"cmp"
	"context"

	"inseam/indexer"
	"inseam/indexer/analysis"
	"inseam/indexer/cores"
	"inseam/indexer/passage"
)

// maxPassages keeps the numbers of a new segment's passages within 16 bits.
const maxPassages = 1 << 16

// analysed is a document's terms, in the numbers of its builder's analyzer.
type analysed struct {
	analysis.Document
	source *indexer.Document
	layout passage.Layout
}

// builder analyses the documents of one segment after another. It serves one goroutine.
type builder struct {
	priority *cores.Priority
	analyzer *analysis.Analyzer
	ready    []*analysed
	passages int
}

// newBuilder returns one for about so many bytes of text.
func newBuilder(bytes int, priority *cores.Priority) *builder {
	b := &builder{priority: priority, analyzer: analysis.NewAnalyzer()}
	b.analyzer.FilterBigrams()
	b.analyzer.Expect(bytes)
	return b
}

func (b *builder) analyze(ctx context.Context, d *indexer.Document) (a *analysed, err error) {
	a = &analysed{source: d}
	b.priority.Share(func() {
		a.layout, err = d.Analyze(ctx, b.analyzer)
		a.Document = b.analyzer.Finish()
	})
	return a, cmp.Or(err, ctx.Err())
}

func (b *builder) fits(a *analysed) bool { return b.passages+len(a.Passages) <= maxPassages }

func (b *builder) add(a *analysed) {
	b.ready, b.passages = append(b.ready, a), b.passages+len(a.Passages)
}

// contents is what a segment is written from.
type contents struct {
	documents []*analysed
	spellings analysis.Spellings
}

// take returns the documents that were added since the last call.
func (b *builder) take() contents {
	c := contents{b.ready, b.analyzer.Spellings()}
	b.ready, b.passages = nil, 0
	return c
}

// write makes the segment, and lets go of ready.
func write(ready []*analysed, spellings analysis.Spellings) (*built, error) {
	in := invert(ready, spellings)
	size := 4*len(in.postings) + 20*len(in.terms) + 256
	for _, a := range ready {
		size += len(a.source.Path) + len(a.layout) + len(a.Pairs) + 96
		for _, p := range a.Passages {
			size += len(p.Bigrams) + 24
		}
	}
	w := &writer{out: make([]byte, 0, size)}
	var entry []byte
	for _, a := range ready {
		entry = appendEntry(entry[:0], a.source, a)
		w.document(documentKey(a.source.ID), entry, len(a.Passages))
	}
	clear(ready)
	return w.finish(in)
}
