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

// Fewer documents than bulkDocuments are changes that someone waits for.
const bulkDocuments = 64

// analysed is a document's terms, in the numbers of its segment's analyzer.
type analysed struct {
	analysis.Document
	layout passage.Layout
}

// build makes a segment of the first documents, as many as fit, and returns their number.
func build(ctx context.Context, documents []indexer.Document, priority *cores.Priority) (segment *built, count int, err error) {
	run := priority.Share
	if len(documents) < bulkDocuments {
		run = func(work func()) { work() }
	}
	analyzer := analysis.NewAnalyzer()
	analyzer.FilterBigrams()
	var ready []*analysed
	for passages := 0; len(ready) < len(documents); {
		next := new(analysed)
		run(func() {
			next.layout, err = documents[len(ready)].Analyze(ctx, analyzer)
			next.Document = analyzer.Finish()
		})
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, 0, err
		}
		if passages += len(next.Passages); passages > maxPassages {
			break
		}
		ready = append(ready, next)
	}
	run(func() { segment, err = write(documents[:len(ready)], ready, analyzer.Spellings()) })
	return segment, len(ready), err
}

// write makes the segment, and lets go of ready.
func write(documents []indexer.Document, ready []*analysed, spellings analysis.Spellings) (*built, error) {
	in := invert(ready, spellings)
	size := 4*len(in.postings) + 20*len(in.terms) + 256
	for i := range documents {
		size += len(documents[i].Path) + len(ready[i].layout) + 96
		for _, p := range ready[i].Passages {
			size += len(p.Bigrams) + 24
		}
	}
	w := &writer{out: make([]byte, 0, size)}
	var entry []byte
	for i := range documents {
		entry = appendEntry(entry[:0], &documents[i], ready[i])
		w.document(documentKey(documents[i].ID), entry, len(ready[i].Passages))
	}
	clear(ready)
	return w.finish(in)
}
