package bleve

import (
	"context"
	"runtime/debug"
	"slices"

	"inseam/indexer"
	"inseam/storage/model"
)

func (c *collector) lookup(ctx context.Context, ids []model.RecordID) (_ []indexer.Hit, err error) {
	defer c.index.guard(&err, debug.SetPanicOnFault(true))
	found, err := c.locate(ids)
	if err != nil {
		return nil, err
	}
	c.complete(found)
	hits := make([]indexer.Hit, len(found))
	for i, d := range found {
		if hits[i], err = c.hit(d.part, d.doc); err != nil {
			return nil, err
		}
		hits[i].Score, hits[i].Passages = float64(c.scorer.documents[d.part.firstDocument+d.doc].total()), c.bestPassages(d.part, d.doc)
	}
	return hits, ctx.Err()
}

// locate returns those of some documents that the view sees, without scores.
func (v *view) locate(ids []model.RecordID) (found []scoredDocument, err error) {
	keys := make([]string, len(ids))
	for i, id := range ids {
		keys[i] = documentKey(id)
	}
	for _, p := range v.parts {
		passages, err := p.segment.DocNumbers(keys)
		if err != nil {
			return nil, v.index.fail(err)
		}
		for _, number := range passages.ToArray() {
			if doc := p.passages[number].document; p.documents[doc].first == number && v.sees(p, doc) {
				found = append(found, scoredDocument{part: p, doc: doc})
			}
		}
	}
	return found, nil
}

// complete adds to the scores of some documents the clauses that were skipped in them.
func (c *collector) complete(documents []scoredDocument) {
	for i := range c.pending {
		clause := &c.pending[i]
		// Clauses may share a set.
		lacking, scored := newBitset(c.documents), slices.Clone(clause.scored)
		if scored == nil {
			scored = newBitset(c.documents)
		}
		for _, d := range documents {
			if number := d.part.firstDocument + d.doc; !scored.has(number) {
				lacking.add(number)
				scored.add(number)
			}
		}
		clause.scored = scored
		c.scorer.add(c.parts, clause, lacking)
	}
}
