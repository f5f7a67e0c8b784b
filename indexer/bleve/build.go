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
	w := new(writer)
	var entry []byte
	for i := range documents {
		d := &documents[i]
		if ready[i] == nil {
			var err error
			if run(func() { ready[i], err = own().analyse(ctx, d) }); err != nil {
				return nil, err
			}
		}
		entry = appendEntry(entry[:0], d, ready[i].summary, ready[i].joints)
		w.document(documentKey(d.ID), entry)
	}
	return w.finish(invert(ready))
}
