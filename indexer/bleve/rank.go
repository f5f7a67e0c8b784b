package bleve

import (
	"cmp"
	"context"
	"runtime/debug"
	"slices"

	"inseam/indexer"
)

// maxPending is how many postings of one query may wait to be scored.
const maxPending = 1 << 20

// weighted is a clause with its postings, and the weights of its two scores.
type weighted struct {
	lists             []postingList // by part
	matches           int
	document, passage float32
	// scored has the documents whose scores include the clause, and is nil while none does.
	scored bitset
}

// Rank weighs the clauses, and leaves it to the collector to score those that matter.
func (v *view) Rank(ctx context.Context, clauses []indexer.Clause, filter indexer.Filter) (_ *indexer.Ranking, err error) {
	defer v.index.guard(&err, debug.SetPanicOnFault(true))
	needed, err := v.meet(ctx, filter.Need)
	if err != nil {
		return nil, err
	}
	if v.scorer == nil {
		v.scorer = scorers.Get().(*scorer)
	}
	v.scorer.reset(v)
	c := &collector{view: v, needed: needed, filter: filter, done: newBitset(v.documents)}
	ranking := &indexer.Ranking{Passages: v.sum.Passages, Matches: make([]int, len(clauses)), Next: c.next, Lookup: c.lookup}
	waiting := 0
	for i, clause := range clauses {
		lists, err := v.postings.ofClause(ctx, clause)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		frequency := v.frequency(lists)
		ranking.Matches[i] = frequency.Passages
		if frequency.Passages == 0 || clause.Weight == 0 {
			continue
		}
		inDocument, inPassage := v.sum.Weights(clause, frequency)
		c.pending = append(c.pending, weighted{lists: lists, matches: frequency.Passages, document: float32(inDocument), passage: float32(inPassage)})
		if waiting += frequency.Passages; waiting > maxPending {
			if err := c.scoreAll(ctx); err != nil {
				return nil, err
			}
			waiting = 0
		}
	}
	// The order is the same for any page, so that sums are rounded alike.
	slices.SortStableFunc(c.pending, func(a, b weighted) int { return cmp.Compare(a.matches, b.matches) })
	if filter.Order != indexer.Best {
		ranking.Next = (&timeline{collector: c, all: len(clauses) == 0, passed: make([]int, len(v.parts))}).next
		err = c.scoreAll(ctx)
	}
	return ranking, err
}

// frequency tells how common a clause is among the documents that the view sees.
func (v *view) frequency(lists []postingList) (sum indexer.Frequency) {
	for n, p := range v.parts {
		f := lists[n].frequency
		if slices.ContainsFunc(p.totals, func(t spaceTotals) bool { return !v.visible[t.space] }) {
			f = v.postings.frequency(p, lists[n].postings, v.visible)
		}
		sum.Documents, sum.Passages, sum.Uses = sum.Documents+f.Documents, sum.Passages+f.Passages, sum.Uses+f.Uses
	}
	return sum
}
