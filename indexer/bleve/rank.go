package bleve

import (
	"cmp"
	"context"
	"math"
	"runtime/debug"
	"slices"
	"sync"

	"inseam/indexer"
	"inseam/indexer/analysis"
)

// accumulator sums up one kind of score, for every document or every passage of a snapshot.
type accumulator struct {
	scores  []float32
	matches []match // of the current clause
	model   indexer.Model
}

// match is a document or passage, by its number in the snapshot, and its score before the clause's weight.
type match struct {
	number uint32
	score  float32
}

func (a *accumulator) reset(size int) {
	a.scores, a.matches = slices.Grow(a.scores[:0], size)[:size], a.matches[:0]
	clear(a.scores)
}

// extend returns room for n more matches.
func (a *accumulator) extend(n int) []match {
	a.matches = slices.Grow(a.matches, n)[:len(a.matches)+n]
	return a.matches[len(a.matches)-n:]
}

// endClause adds the matches to the scores.
func (a *accumulator) endClause(weight float64) {
	for _, m := range a.matches {
		a.scores[m.number] += float32(weight) * m.score
	}
	a.matches = a.matches[:0]
}

// scorer holds a query's working memory.
type scorer struct {
	documents, passages accumulator
	sums                []documentSum
	intersection, seen  []posting
}

var scorers = sync.Pool{New: func() any { return new(scorer) }}

// Rank scores one clause after another.
func (v *view) Rank(ctx context.Context, clauses []indexer.Clause, filter indexer.Filter) (_ *indexer.Ranking, err error) {
	defer v.index.guard(&err, debug.SetPanicOnFault(true))
	if v.scorer == nil {
		v.scorer = scorers.Get().(*scorer)
	}
	s := v.scorer
	s.documents.reset(v.documents)
	s.passages.reset(v.passages)
	s.documents.model, s.passages.model = v.sum.Models()

	ranking := &indexer.Ranking{Passages: v.sum.Passages, Matches: make([]int, len(clauses))}
	for i, clause := range clauses {
		uses, err := v.matchClause(ctx, clause)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		frequency := indexer.Frequency{Documents: len(s.documents.matches), Passages: len(s.passages.matches), Uses: uses}
		inDocument, inPassage := v.sum.Weights(clause, frequency)
		s.documents.endClause(inDocument)
		s.passages.endClause(inPassage)
		ranking.Matches[i] = frequency.Passages
	}
	needed, err := v.meet(ctx, filter.Need)
	if err != nil {
		return nil, err
	}
	c := &collector{view: v, needed: needed, filter: filter, done: newBitset(v.documents)}
	ranking.Next = c.next
	if filter.Order != indexer.Best {
		ranking.Next = (&timeline{collector: c, all: len(clauses) == 0, passed: make([]int, len(v.parts))}).next
	}
	return ranking, nil
}

// matchClause gives the scorer the matches of a clause, and returns its uses.
func (v *view) matchClause(ctx context.Context, clause indexer.Clause) (uses int, err error) {
	if clause.Sides[0] == "" {
		lists, err := v.postings.ofClause(ctx, clause)
		for n, list := range lists {
			uses += v.scorer.match(v.parts[n], list.postings, v.visible)
		}
		return uses, err
	}
	left, leftErr := v.postings.ofTerms(clause.Sides[0])
	right, rightErr := v.postings.ofTerms(clause.Sides[1])
	if err := cmp.Or(leftErr, rightErr); err != nil {
		return 0, err
	}
	bigram := analysis.HashBigram(clause.Terms[0])
	for n, p := range v.parts {
		// A bigram is taken to be in a passage as often as the rarer of its words.
		both := intersect(v.scorer.intersection[:0], left[n].postings, right[n].postings)
		v.scorer.intersection = slices.DeleteFunc(both, func(in posting) bool { return !p.bigrams[in.passage].MayHave(bigram) })
		uses += v.scorer.match(p, v.scorer.intersection, v.visible)
	}
	return uses, nil
}

// documentSum is what the postings of a document add up to.
type documentSum struct {
	doc    uint32
	counts analysis.DocumentCounts
}

// match scores the postings of one part, and the documents that they add up to.
func (s *scorer) match(p *part, postings []posting, visible []bool) (uses int) {
	if p.dead != nil || slices.ContainsFunc(p.totals, func(t spaceTotals) bool { return !visible[t.space] }) {
		s.seen = slices.DeleteFunc(append(s.seen[:0], postings...), func(in posting) bool {
			doc := p.passages[in.passage].document
			return !visible[p.documents[doc].space] || p.dead.has(doc)
		})
		postings = s.seen
	}
	s.matchPassages(p, postings)
	return s.matchDocuments(p, s.sumUp(p, postings))
}

func (s *scorer) matchPassages(p *part, postings []posting) {
	model, rows, matches := s.passages.model, p.passages, s.passages.extend(len(postings))
	for i, in := range postings {
		row := rows[in.passage]
		if in.counts <= analysis.BodyOnly {
			matches[i] = match{p.firstPassage + in.passage, model.InBody(uint16(in.counts), row.body)}
		} else {
			score := model.Score(uint16(in.counts&analysis.BodyOnly), in.counts, p.documents[row.document].lengths(row.body))
			matches[i] = match{p.firstPassage + in.passage, score}
		}
	}
}

// sumUp has no branch for where a document ends, which a processor cannot foresee.
func (s *scorer) sumUp(p *part, postings []posting) []documentSum {
	s.sums = slices.Grow(s.sums[:0], len(postings)+1)[:len(postings)+1]
	sums, rows, n := s.sums, p.passages, 0
	last := documentSum{doc: math.MaxUint32}
	for _, in := range postings {
		doc, starts := rows[in.passage].document, 0
		if doc != last.doc {
			starts = 1
		}
		keep := uint16(starts - 1)
		before := analysis.DocumentCounts{Body: last.counts.Body & keep, Rest: last.counts.Rest & analysis.Counts(keep)}
		n, last = n+starts, documentSum{doc, before.With(in.counts)}
		sums[n] = last
	}
	return sums[1 : n+1]
}

func (s *scorer) matchDocuments(p *part, sums []documentSum) (uses int) {
	model, rows, matches := s.documents.model, p.documents, s.documents.extend(len(sums))
	for i, sum := range sums {
		d, whole := &rows[sum.doc], sum.counts
		uses += int(whole.Body)
		if whole.Rest == 0 {
			matches[i] = match{p.firstDocument + sum.doc, model.InBody(whole.Body, d.body)}
		} else {
			uses += whole.Rest.In(analysis.Title)
			matches[i] = match{p.firstDocument + sum.doc, model.Score(whole.Body, whole.Rest, d.lengths(d.body))}
		}
	}
	return uses
}
