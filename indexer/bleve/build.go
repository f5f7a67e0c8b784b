package bleve

import (
	"context"
	"sync"

	"inseam/indexer"
	"inseam/indexer/cores"
)

// maxDocuments keeps a new segment's document numbers within 16 bits.
const maxDocuments = 1 << 16

// Fewer documents than bulkDocuments are changes that someone waits for.
const bulkDocuments = 64

// build makes a segment of documents. It analyses those that are not ready.
func build(ctx context.Context, documents []indexer.Document, ready []*analysed) (*built, error) {
	run := cores.Share
	if len(documents) < bulkDocuments {
		run = func(work func()) { work() }
	}
	own := sync.OnceValue(newAnalyst)
	for i := range documents {
		if ready[i] == nil {
			var err error
			if run(func() { ready[i], err = own().analyse(ctx, &documents[i]) }); err != nil {
				return nil, err
			}
		}
	}
	var segment *built
	var err error
	run(func() { segment, err = write(documents, ready) })
	return segment, err
}

// write makes the segment, and lets go of ready.
func write(documents []indexer.Document, ready []*analysed) (*built, error) {
	in := invert(ready)
	size := 4*len(in.postings) + 20*len(in.terms) + 256
	for i := range documents {
		size += len(documents[i].Path) + len(ready[i].bigrams) + 96
	}
	w := &writer{out: make([]byte, 0, size)}
	var entry []byte
	for i := range documents {
		entry = appendEntry(entry[:0], &documents[i], ready[i].summary, ready[i].bigrams)
		w.document(documentKey(documents[i].ID), entry)
	}
	clear(ready)
	return w.finish(in)
}
