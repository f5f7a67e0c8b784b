package retrieve

import (
	"context"

	"inseam/indexer"
)

// InOrder is Best for a scope that is sorted by time. No score then puts the documents
// with every word first, so it gives only those, unless there are none.
func (r *Retriever) InOrder(ctx context.Context, count int) (documents []*Document, err error) {
	if every := r.Plan.EveryWord(); len(every.Of) > 1 {
		strict := r.filter
		strict.Need = indexer.Need{Of: []indexer.Need{strict.Need, every}}
		if r.ranking, err = r.index.Rank(ctx, r.Plan.Clauses, strict); err != nil {
			return nil, err
		}
		if documents, err = r.Best(ctx, count); documents != nil || err != nil || r.Incomplete {
			return documents, err
		}
		if r.ranking, err = r.index.Rank(ctx, r.Plan.Clauses, r.filter); err != nil {
			return nil, err
		}
	}
	return r.Best(ctx, count)
}
