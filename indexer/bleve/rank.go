package bleve

import (
	"cmp"
	"context"
	"runtime/debug"
	"slices"
	"sync"

	"inseam/indexer"
	"inseam/indexer/analysis"
)

// board holds a query's working numbers for every document of a snapshot.
type board struct {
	scores  []float32
	counts  []analysis.Counts // all zero between clauses
	present []uint32          // the documents of one part whose count is not zero
	uses    int               // of the clause in the matched documents
	both    []hit
	matched []match
}

// match is a document of the clause in hand.
type match struct {
	doc    uint32
	weight float32
}

var boards = sync.Pool{New: func() any { return new(board) }}

// Rank scores one clause after another into an array of all documents.
func (v *view) Rank(ctx context.Context, clauses []indexer.Clause, filter indexer.Filter) (_ *indexer.Ranking, err error) {
	defer v.index.guard(&err, debug.SetPanicOnFault(true))
	b := v.board
	if b == nil {
		b = boards.Get().(*board)
	}
	v.board = nil // After a failure its counts are not zero, so it is not used again.
	b.scores, b.counts = slices.Grow(b.scores[:0], v.size)[:v.size], slices.Grow(b.counts[:0], v.size)[:v.size]
	clear(b.scores)

	ranking := &indexer.Ranking{Documents: v.sum.documents, Matches: make([]int, len(clauses))}
	bm25 := indexer.NewModel(v.sum.documents, v.sum.lengths)
	for i, clause := range clauses {
		b.matched, b.uses = b.matched[:0], 0
		if err := cmp.Or(v.gather(ctx, b, clause, &bm25), ctx.Err()); err != nil {
			return nil, err
		}
		ranking.Matches[i] = len(b.matched)
		weight := float32(clause.Weight * indexer.Rarity(len(b.matched), v.sum.documents) * indexer.Topicality(len(b.matched), b.uses))
		for _, m := range b.matched {
			b.scores[m.doc] += weight * m.weight
		}
	}
	v.board = b
	needed, err := v.meet(ctx, filter.Need)
	if err != nil {
		return nil, err
	}
	ranking.Next = (&selection{view: v, scores: b.scores, needed: needed, filter: filter}).next
	return ranking, nil
}

// gather adds the documents that match a clause to b.matched.
func (v *view) gather(ctx context.Context, b *board, clause indexer.Clause, bm25 *indexer.Model) error {
	terms, bigram := clause.Terms, clause.Sides[0] != ""
	if bigram {
		terms = clause.Sides[:]
	}
	lists := make([][]termHits, 0, 4)
	for _, term := range terms {
		list, err := v.postings(term)
		if err != nil {
			return err
		}
		lists = append(lists, list)
	}
	for n, p := range v.parts {
		counts := b.counts[p.base : int(p.base)+len(p.rows)]
		b.present = b.present[:0]
		switch {
		case bigram:
			b.addJoined(p, counts, lists[0][n].hits, lists[1][n].hits, analysis.HashBigram(clause.Terms[0]))
		case clause.Prefix != "":
			if err := v.withPrefix(ctx, n, clause.Prefix, func(hits []hit) { b.add(counts, hits) }); err != nil {
				return err
			}
		default:
			for _, list := range lists {
				b.add(counts, list[n].hits)
			}
		}
		v.weigh(b, p, counts, bm25)
	}
	return nil
}

func (b *board) add(counts []analysis.Counts, hits []hit) {
	present := b.present
	for _, h := range hits {
		if before := counts[h.doc]; before != 0 {
			counts[h.doc] = before.Plus(h.counts)
		} else {
			counts[h.doc], present = h.counts, append(present, h.doc)
		}
	}
	b.present = present
}

// addJoined adds the documents that have two words and their bigram, which is
// taken to be there as often as the rarer of them.
func (b *board) addJoined(p *part, counts []analysis.Counts, few, many []hit, bigram analysis.BigramHash) {
	if len(few) > len(many) {
		few, many = many, few
	}
	if len(few) == 0 {
		return
	}
	for _, h := range few {
		counts[h.doc] = h.counts
	}
	both := b.both[:0]
	for _, h := range many {
		if other := counts[h.doc]; other != 0 {
			both = append(both, hit{h.doc, min(h.counts, other)})
		}
	}
	for _, h := range few {
		counts[h.doc] = 0
	}
	b.both = slices.DeleteFunc(both, func(h hit) bool { return !p.bigrams[h.doc].MayHave(bigram) })
	b.add(counts, b.both)
}

// weigh turns the counts of a part's documents into matches, and zeroes them.
func (v *view) weigh(b *board, p *part, counts []analysis.Counts, bm25 *indexer.Model) {
	matched, uses := slices.Grow(b.matched, len(b.present)), b.uses
	rows, visible, dead, base := p.rows, v.visible, p.dead, p.base
	for _, doc := range b.present {
		r, c := &rows[doc], counts[doc]
		if counts[doc] = 0; !visible[r.space] || dead.has(doc) {
			continue
		}
		if uses += int(c & analysis.BodyOnly); c <= analysis.BodyOnly {
			matched = append(matched, match{base + doc, bm25.InBody(c, r.body)})
		} else {
			uses += c.In(analysis.Title)
			matched = append(matched, match{base + doc, bm25.Weigh(c, [...]uint32{r.body, uint32(r.title), uint32(r.path)})})
		}
	}
	b.matched, b.uses = matched, uses
}
