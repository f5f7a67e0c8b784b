package bleve

import (
	"context"
	"sync"

	"inseam/indexer"
	"inseam/indexer/cores"
)

// maxPassages keeps the numbers of a new segment's passages within 16 bits.
const maxPassages = 1 << 16

// Fewer documents than bulkDocuments are changes that someone waits for.
const bulkDocuments = 64

// build makes a segment of the first documents, as many as fit, and returns their
// number. It analyses those that are not ready.
func build(ctx context.Context, documents []indexer.Document, ready []*analysed) (segment *built, count int, err error) {
	run := cores.Share
	if len(documents) < bulkDocuments {
		run = func(work func()) { work() }
	}
	own := sync.OnceValue(newAnalyzer)
	for passages := 0; count < len(documents); count++ {
		if ready[count] == nil {
			run(func() { ready[count], err = own().analyse(ctx, &documents[count]) })
			if err != nil {
				return nil, 0, err
			}
		}
		if passages += len(ready[count].Passages); passages > maxPassages {
			break
		}
	}
	run(func() { segment, err = write(documents[:count], ready[:count]) })
	return segment, count, err
}

// write makes the segment, and lets go of ready.
func write(documents []indexer.Document, ready []*analysed) (*built, error) {
	in := invert(ready)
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
