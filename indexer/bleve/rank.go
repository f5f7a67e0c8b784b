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
	intersection        []posting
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

// match scores the postings of one part, and the documents that they add up to.
func (s *scorer) match(p *part, postings []posting, visible []bool) (uses int) {
	documents, passages := slices.Grow(s.documents.matches, len(postings)), slices.Grow(s.passages.matches, len(postings))
	rows := p.passages
	for i := 0; i < len(postings); {
		doc := rows[postings[i].passage].document
		d := &p.documents[doc]
		if !visible[d.space] || p.dead.has(doc) {
			i++
			continue
		}
		var whole analysis.DocumentCounts
		for ; i < len(postings) && postings[i].passage < d.end; i++ {
			number, counts := postings[i].passage, postings[i].counts
			whole = whole.With(counts)
			if counts <= analysis.BodyOnly {
				passages = append(passages, match{p.firstPassage + number, s.passages.model.InBody(uint16(counts), rows[number].body)})
			} else {
				score := s.passages.model.Score(uint16(counts&analysis.BodyOnly), counts, d.lengths(rows[number].body))
				passages = append(passages, match{p.firstPassage + number, score})
			}
		}
		uses += int(whole.Body)
		if whole.Rest == 0 {
			documents = append(documents, match{p.firstDocument + doc, s.documents.model.InBody(whole.Body, d.body)})
		} else {
			uses += whole.Rest.In(analysis.Title)
			documents = append(documents, match{p.firstDocument + doc, s.documents.model.Score(whole.Body, whole.Rest, d.lengths(d.body))})
		}
	}
	s.documents.matches, s.passages.matches = documents, passages
	return uses
}
