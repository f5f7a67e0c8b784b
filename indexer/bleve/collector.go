package bleve

import (
	"cmp"
	"context"
	"math"
	"runtime/debug"
	"slices"

	"inseam/indexer"
)

// collector hands out the best documents of a view, and scores no more than that takes.
type collector struct {
	*view
	needed bitset // nil for all
	filter indexer.Filter
	done   bitset // the documents that were handed out, or failed the filter
	// pending has the clauses that are not yet scored in every document, the rarest first.
	pending []weighted
	started bool
}

type scoredDocument struct {
	part  *part
	doc   uint32
	score float32
}

func (c *collector) next(ctx context.Context, n int) (_ []indexer.Hit, err error) {
	defer c.index.guard(&err, debug.SetPanicOnFault(true))
	// A search that asks again may well go through all its matches.
	open, threshold := c.needed, float32(0)
	if c.started {
		err = c.scoreAll(ctx)
	} else {
		open, threshold, err = c.scoreBest(ctx, n)
	}
	c.started = true
	if err != nil {
		return nil, err
	}
	best, err := c.best(ctx, n, open, threshold)
	if err != nil {
		return nil, err
	}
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

// scoreAll completes the scores of all documents that meet the need.
func (c *collector) scoreAll(ctx context.Context) error {
	for ; len(c.pending) > 0 && ctx.Err() == nil; c.pending = c.pending[1:] {
		clause, rest := &c.pending[0], c.needed
		if clause.scored != nil {
			rest = make(bitset, len(clause.scored))
			for i, scored := range clause.scored {
				if rest[i] = ^scored; c.needed != nil {
					rest[i] &= c.needed[i]
				}
			}
		}
		c.scorer.add(c.parts, clause, rest)
		*clause = weighted{}
	}
	return ctx.Err()
}

// scoreBest completes the scores of some documents, among which are the n best. It returns
// them, or nil for all, and a score that the n best reach. It is MaxScore: once the clauses
// that are left could not lift a document to the nth best score so far, they are not scored in it.
func (c *collector) scoreBest(ctx context.Context, n int) (open bitset, threshold float32, err error) {
	bounds := upperBounds(c.pending)
	open = c.needed
	// whole counts the clauses that skip no document, and scored is at least how many are open.
	whole, scored := 0, 0
	for i := range c.pending {
		clause := &c.pending[i]
		// A new threshold is worth a look at each open document only before a long clause.
		if scored > 0 && clause.matches >= scored/2 {
			best, err := c.best(ctx, n, open, threshold)
			if err != nil {
				return nil, 0, err
			}
			if len(best) == n {
				threshold = best[n-1].score
			}
		}
		if bounds[i].total() < threshold {
			open = c.within(open, bounds[i], threshold)
			clause.scored, scored = open, open.count()
		} else {
			whole, scored = i+1, scored+clause.matches
		}
		if err := ctx.Err(); err != nil {
			return nil, 0, err
		}
		c.scorer.add(c.parts, clause, open)
	}
	c.pending = c.pending[whole:]
	return open, threshold, nil
}

// upperBounds returns, for each clause, the most that it and those after it add to a score.
func upperBounds(clauses []weighted) []documentScore {
	const most = (indexer.Saturation + 1) * 1.001 // with room for rounding
	bounds := make([]documentScore, len(clauses)+1)
	for i, clause := range slices.Backward(clauses) {
		bounds[i] = bounds[i+1].plus(documentScore{most * clause.document, most * clause.passage})
	}
	return bounds
}

// within returns those of some matched documents that a gain would lift to a threshold.
func (c *collector) within(open bitset, gain documentScore, threshold float32) bitset {
	if open == nil {
		open = c.scorer.matched
	}
	kept := newBitset(c.documents)
	for number := open.next(0); number < uint32(c.documents); number = open.next(number + 1) {
		if c.scorer.documents[number].plus(gain).total()*1.001 >= threshold {
			kept.add(number)
		}
	}
	return kept
}

// best returns the n best of some documents, or with nil of all, by their scores so far,
// none of which is under a threshold.
func (c *collector) best(ctx context.Context, n int, among bitset, threshold float32) (best []scoredDocument, err error) {
	if among == nil {
		among = c.scorer.matched
	}
	// Candidates collect up to 2n, and are then cut to the best n, the least of
	// which is the threshold for the rest.
	threshold = max(threshold, math.SmallestNonzeroFloat32)
	for _, p := range c.parts {
		for number := among.next(p.firstDocument); number-p.firstDocument < uint32(len(p.documents)); number = among.next(number + 1) {
			doc, score := number-p.firstDocument, c.scorer.documents[number].total()
			if score < threshold || c.done.has(number) || !c.sees(p, doc) {
				continue
			}
			passes, err := p.passes(&c.filter, doc)
			if err != nil {
				return nil, c.index.fail(err)
			}
			if !passes {
				c.done.add(number)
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
	return keepBest(best, n), nil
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
	d, share := &p.documents[doc], c.scorer.documents[p.firstDocument+doc]
	scores := c.scorer.passages[p.firstPassage+d.first : p.firstPassage+d.end]
	ofDocument := max(share.whole, indexer.DocumentFloor*share.bestPassage)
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
