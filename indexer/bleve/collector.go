package bleve

import (
	"cmp"
	"context"
	"math"
	"runtime/debug"
	"slices"

	"inseam/indexer"
	"inseam/storage/model"
)

// collector hands out the best documents of a view that has been ranked.
type collector struct {
	*view
	needed bitset // nil for all
	filter indexer.Filter
	done   bitset // the documents that were handed out, or failed the filter
}

type scoredDocument struct {
	part  *part
	doc   uint32
	score float32
}

func (c *collector) next(ctx context.Context, n int) (_ []indexer.Hit, err error) {
	defer c.index.guard(&err, debug.SetPanicOnFault(true))
	// Candidates collect up to 2n, and are then cut to the best n, the least of
	// which is the threshold for the rest.
	var best []scoredDocument
	threshold := float32(math.SmallestNonzeroFloat32)
	for _, p := range c.parts {
		ofDocuments := c.scorer.documents.scores[p.firstDocument:]
		for i, score := range c.scorer.passages.scores[p.firstPassage:][:len(p.passages)] {
			doc := p.passages[i].document
			score += max(ofDocuments[doc], indexer.DocumentFloor*score)
			if score < threshold || c.done.has(p.firstDocument+doc) || c.needed != nil && !c.needed.has(p.firstDocument+doc) {
				continue
			}
			if last := len(best) - 1; last >= 0 && best[last].part == p && best[last].doc == doc {
				best[last].score = max(best[last].score, score)
				continue
			}
			passes, err := p.passes(&c.filter, doc)
			if err != nil {
				return nil, c.index.fail(err)
			}
			if !passes {
				c.done.add(p.firstDocument + doc)
				if ctx.Err() != nil {
					return nil, ctx.Err()
				}
				continue
			}
			if len(best) == 2*n {
				best = keepBest(best, n)
				threshold = best[n-1].score
			}
			best = append(best, scoredDocument{p, doc, score})
		}
	}
	best = keepBest(best, n)
	hits := make([]indexer.Hit, len(best))
	for i, d := range best {
		if hits[i], err = c.hit(d.part, d.doc); err != nil {
			return nil, err
		}
		hits[i].Score, hits[i].Passages = float64(d.score), c.bestPassages(d.part, d.doc)
		c.done.add(d.part.firstDocument + d.doc)
	}
	return hits, ctx.Err()
}

func keepBest(all []scoredDocument, n int) []scoredDocument {
	slices.SortFunc(all, func(a, b scoredDocument) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return cmp.Compare(a.part.ids[a.doc], b.part.ids[b.doc])
	})
	return all[:min(n, len(all))]
}

func (c *collector) bestPassages(p *part, doc uint32) []indexer.ScoredPassage {
	d, ofDocument := &p.documents[doc], c.scorer.documents.scores[p.firstDocument+doc]
	scores := c.scorer.passages.scores[p.firstPassage+d.first : p.firstPassage+d.end]
	ofDocument = max(ofDocument, indexer.DocumentFloor*slices.Max(scores))
	best := make([]indexer.ScoredPassage, 0, min(d.end-d.first, indexer.MaxPassages+1))
	for number, score := range scores {
		at, total := len(best), float64(score+ofDocument)
		for at > 0 && best[at-1].Score < total {
			at--
		}
		if score > 0 && at < indexer.MaxPassages {
			best = slices.Insert(best, at, indexer.ScoredPassage{Number: number, Score: total})
			best = best[:min(len(best), indexer.MaxPassages)]
		}
	}
	return best
}

// hit describes a document, without its scores.
func (v *view) hit(p *part, doc uint32) (indexer.Hit, error) {
	e, err := p.entry(doc)
	if err != nil {
		return indexer.Hit{}, v.index.fail(err)
	}
	hit := indexer.Hit{ID: e.id, Stamp: e.stamp, Layout: slices.Clone(e.layout), Alone: v.alone(e.content)}
	hit.Language = hit.Language.With(e.language)
	return hit, nil
}

func (v *view) Lookup(_ context.Context, ids []model.RecordID) (hits []indexer.Hit, err error) {
	defer v.index.guard(&err, debug.SetPanicOnFault(true))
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
				hit, err := v.hit(p, doc)
				if err != nil {
					return nil, err
				}
				hits = append(hits, hit)
			}
		}
	}
	return hits, nil
}
