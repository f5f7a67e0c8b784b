package opensearch

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"slices"

	"inseam/indexer"
	"inseam/indexer/analysis"
	"inseam/storage/model"
)

var (
	//go:embed counts.painless
	countsSource string
	//go:embed score.painless
	scoreSource string

	// Their figures come as parameters, so the cluster compiles each script once.
	scoreScript = countsSource + scoreSource
	usesScript  = countsSource + "return inBody + inTitle;"
)

// A cluster takes 1,024 parts in a query. So many go to clauses; of a longer
// text's, those that weigh least are not scored.
const maxParts = 700

// Rank counts each clause's documents first, since a score needs that.
func (v *view) Rank(ctx context.Context, clauses []indexer.Clause, filter indexer.Filter) (*indexer.Ranking, error) {
	if err := v.sum(ctx); err != nil {
		return nil, err
	}
	frequencies, err := v.measure(ctx, clauses)
	if err != nil {
		return nil, err
	}
	type weighed struct {
		indexer.Clause
		inDocument, inPassage float64
	}
	var all []weighed
	ranking := &indexer.Ranking{Passages: v.totals.Passages}
	for i, clause := range clauses {
		// Documents may have come since the sum, and a clause in more than all has no weight.
		ranking.Passages, ranking.Matches = max(ranking.Passages, frequencies[i].Passages), append(ranking.Matches, frequencies[i].Passages)
		if inDocument, inPassage := v.totals.Weights(clause, frequencies[i]); frequencies[i].Documents > 0 && clause.Weight > 0 {
			all = append(all, weighed{clause, inDocument, inPassage})
		}
	}
	slices.SortStableFunc(all, func(a, b weighed) int { return cmp.Compare(b.inPassage, a.inPassage) })
	documentModel, passageModel := v.totals.Models()
	var ofDocuments, ofPassages []object
	parts := 0
	for _, w := range all {
		parts += 3 * (max(len(w.Terms), 2) + len(sides(w.Clause).Of))
		if parts <= maxParts {
			ofDocuments = append(ofDocuments, ofDocument.score(w.Clause, w.inDocument, &documentModel, analysis.MaxUses))
			ofPassages = append(ofPassages, ofPassage.score(w.Clause, w.inPassage, &passageModel, int(analysis.BodyOnly)))
		}
	}
	bestPassage := func(option string, value any) object {
		return object{"nested": object{"path": "passages", "score_mode": "max", "query": object{"bool": object{"should": ofPassages}}, option: value}}
	}
	shares := []object{
		bestPassage("inner_hits", object{"size": indexer.MaxPassages, "sort": []string{"_score", "passages.number"}, "_source": false}),
		{"dis_max": object{"queries": []object{{"bool": object{"should": ofDocuments}}, bestPassage("boost", indexer.DocumentFloor)}}},
	}
	c := &cursor{index: v.index, order: filter.Order, ended: len(ofDocuments) == 0, given: map[model.RecordID]bool{}}
	c.query = object{"bool": object{"should": shares, "minimum_should_match": 1, "filter": allOf(v.within, filterQuery(filter))}}
	if len(clauses) == 0 && filter.Order != indexer.Best {
		c.query, c.ended = object{"bool": object{"filter": allOf(v.within, filterQuery(filter))}}, false
	}
	ranking.Next = c.next
	var scoring []object
	if len(ofDocuments) > 0 {
		scoring = []object{c.query}
	}
	ranking.Lookup = func(ctx context.Context, ids []model.RecordID) ([]indexer.Hit, error) {
		return v.lookup(ctx, ids, scoring)
	}
	return ranking, nil
}

// lookup returns some documents, with the scores that some queries give them.
func (v *view) lookup(ctx context.Context, ids []model.RecordID, scoring []object) (hits []indexer.Hit, err error) {
	for some := range slices.Chunk(ids, maxPage) {
		query := object{"filter": allOf(v.within, object{"terms": object{"id": some}})}
		if scoring != nil {
			query["should"] = scoring
		}
		a, err := v.search(ctx, describing(object{"bool": query}, len(some)))
		if err != nil {
			return nil, err
		}
		for _, found := range a.Hits.Hits {
			hits = append(hits, found.hit())
		}
	}
	return hits, nil
}

func (l level) score(clause indexer.Clause, weight float64, bm25 *indexer.Model, mostInBody int) object {
	params := object{
		"weight": weight * float64(indexer.Saturation+1), "saturation": indexer.Saturation, "mostInBody": mostInBody,
		"base": bm25.Base, "slope": bm25.Slope, "longest": bm25.Longest, "lengths": []level{l + "bodyLength", l + "titleLength", l + "pathLength"},
	}
	return object{"script_score": object{"query": l.counting(clause), "script": object{"source": scoreScript, "params": params}}}
}

// counting returns a query whose score is a clause's counts, since a term's score
// is its frequency.
func (l level) counting(clause indexer.Clause) object {
	if clause.Prefix != "" {
		// Only a list of the words could add up their counts, and the cluster cuts such
		// a list by what the whole network has. So a longer word counts once.
		once := object{"constant_score": object{"filter": l.exactly(matching(clause))}}
		return object{"dis_max": object{"queries": []object{once, l.term(clause.Prefix)}}}
	}
	terms := make([]object, len(clause.Terms))
	for i, text := range clause.Terms {
		terms[i] = l.term(text)
	}
	query := object{"should": terms, "minimum_should_match": 1}
	if both := sides(clause); !both.Always() {
		query["filter"] = l.exactly(both)
	}
	return object{"bool": query}
}

// matching is met by the documents that have one of a clause's terms.
func matching(clause indexer.Clause) indexer.Need {
	if clause.Prefix != "" {
		return indexer.Need{Op: indexer.HasPrefix, Text: clause.Prefix}
	}
	return indexer.Need{Op: indexer.AnyOf, Of: hasEach(clause.Terms)}
}

// sides is what a bigram needs besides itself, which keeps only the ends of its words.
func sides(clause indexer.Clause) indexer.Need {
	if clause.Sides[0] == "" {
		return indexer.Need{}
	}
	return indexer.Need{Of: hasEach(clause.Sides[:])}
}

func hasEach(terms []string) []indexer.Need {
	needs := make([]indexer.Need, len(terms))
	for i, text := range terms {
		needs[i] = indexer.Need{Op: indexer.HasTerm, Text: text}
	}
	return needs
}

// hitValues are sorted by, which is the cheapest way to have them returned.
var hitValues = []any{"_score", "id", "language", "stamp"}

// describing is a search whose entries can be turned into hits.
func describing(query object, size int) object {
	return object{"query": query, "sort": hitValues, "docvalue_fields": []string{"layout"}, "size": size}
}

func (e *foundEntry) hit() indexer.Hit {
	values := e.Sort[len(e.Sort)-len(hitValues):]
	hit := indexer.Hit{ID: model.RecordID(integer(values[1])), Stamp: integer(values[3])}
	hit.Score, _ = values[0].Float64() // It was decoded as a number.
	hit.Language = hit.Language.With(analysis.Language(integer(values[2])))
	if len(e.Fields.Layout) > 0 {
		hit.Layout = e.Fields.Layout[0]
	}
	var ofDocument float64
	for i, p := range e.InnerHits.Passages.Hits.Hits {
		score, _ := p.Sort[0].Float64()
		if i == 0 {
			ofDocument = hit.Score - score
		}
		hit.Passages = append(hit.Passages, indexer.ScoredPassage{Number: int(integer(p.Sort[1])), Score: ofDocument + score})
	}
	return hit
}

// cursor pages through a ranking. The query fixes all that a score depends on,
// so only a document that changes meanwhile can move, and it is given once.
type cursor struct {
	*index
	query object
	order indexer.Order
	after []json.Number
	given map[model.RecordID]bool
	ended bool
}

func (c *cursor) next(ctx context.Context, n int) (hits []indexer.Hit, err error) {
	for !c.ended && len(hits) < n {
		size := min(n-len(hits), maxPage)
		request := describing(c.query, size)
		if c.order != indexer.Best {
			sortByTime(request, c.order)
		}
		if c.after != nil {
			request["search_after"] = c.after
		}
		a, err := c.search(ctx, request)
		if c.after == nil && errors.Is(err, context.DeadlineExceeded) {
			// Nothing is known yet, which must not look like having found nothing.
			err = model.Unavailable.Errorf("the OpenSearch cluster did not answer in time; try again, or use fewer words")
		}
		if err != nil {
			return nil, err
		}
		for _, found := range a.Hits.Hits {
			if hit := found.hit(); !c.given[hit.ID] {
				c.given[hit.ID], hits = true, append(hits, hit)
			}
			c.after = found.Sort
		}
		c.ended = len(a.Hits.Hits) < size
	}
	return hits, nil
}
