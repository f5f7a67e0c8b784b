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
const maxParts = 600

// Rank counts each clause's documents first, since a score needs that.
func (v *view) Rank(ctx context.Context, clauses []indexer.Clause, filter indexer.Filter) (*indexer.Ranking, error) {
	if err := v.sum(ctx); err != nil {
		return nil, err
	}
	matches, uses, err := v.measure(ctx, clauses)
	if err != nil {
		return nil, err
	}
	// Documents may have come since the sum, and a clause in more than all has no weight.
	documents := slices.Max(append([]int{v.totals.documents}, matches...))
	var weighed []indexer.Clause
	for i, clause := range clauses {
		clause.Weight *= indexer.Rarity(matches[i], documents) * indexer.Topicality(matches[i], uses[i])
		if matches[i] > 0 && clause.Weight > 0 {
			weighed = append(weighed, clause)
		}
	}
	slices.SortStableFunc(weighed, func(a, b indexer.Clause) int { return cmp.Compare(b.Weight, a.Weight) })
	bm25 := indexer.NewModel(v.totals.documents, v.totals.lengths)
	var scores []object
	terms := 0
	for _, clause := range weighed {
		if terms += max(len(clause.Terms), 2) + len(sides(clause).Of); terms <= maxParts {
			scores = append(scores, score(clause, &bm25))
		}
	}
	c := &cursor{index: v.index, ended: len(scores) == 0, given: map[model.RecordID]bool{}}
	c.query = object{"bool": object{"should": scores, "minimum_should_match": 1, "filter": allOf(v.within, passing(filter))}}
	return &indexer.Ranking{Documents: documents, Matches: matches, Next: c.next}, nil
}

func score(clause indexer.Clause, bm25 *indexer.Model) object {
	params := object{"weight": clause.Weight * (indexer.Saturation + 1), "saturation": indexer.Saturation}
	for f, name := range [...]string{analysis.Body: "body", analysis.Title: "title", analysis.Path: "path"} {
		params[name+"Base"], params[name+"Slope"] = bm25.Divisor(analysis.Field(f))
	}
	return object{"script_score": object{"query": counting(clause), "script": object{"source": scoreScript, "params": params}}}
}

// counting returns a query whose score is a clause's counts, since a term's score
// is its frequency.
func counting(clause indexer.Clause) object {
	if clause.Prefix != "" {
		// Only a list of the words could add up their counts, and the cluster cuts such
		// a list by what the whole network has. So a longer word counts once.
		once := object{"constant_score": object{"filter": exactly(matching(clause))}}
		return object{"dis_max": object{"queries": []object{once, term(clause.Prefix)}}}
	}
	terms := make([]object, len(clause.Terms))
	for i, text := range clause.Terms {
		terms[i] = term(text)
	}
	query := object{"should": terms, "minimum_should_match": 1}
	if both := sides(clause); !both.Always() {
		query["filter"] = exactly(both)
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

// cursor pages through a ranking. The query fixes all that a score depends on,
// so only a document that changes meanwhile can move, and it is given once.
type cursor struct {
	*index
	query object
	after []json.Number
	given map[model.RecordID]bool
	ended bool
}

func (c *cursor) next(ctx context.Context, n int) (hits []indexer.Hit, err error) {
	for !c.ended && len(hits) < n {
		size := min(n-len(hits), maxPage)
		request := object{"query": c.query, "sort": []string{"_score", "id", "language"}, "size": size}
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
		for _, hit := range a.Hits.Hits {
			score, _ := hit.Sort[0].Float64() // It was decoded as a number.
			if id := model.RecordID(integer(hit.Sort[1])); !c.given[id] {
				language := analysis.Languages(0).With(analysis.Language(integer(hit.Sort[2])))
				c.given[id], hits = true, append(hits, indexer.Hit{ID: id, Score: score, Language: language})
			}
			c.after = hit.Sort
		}
		c.ended = len(a.Hits.Hits) < size
	}
	return hits, nil
}
