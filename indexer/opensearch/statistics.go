package opensearch

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"inseam/indexer"
	"inseam/indexer/analysis"
)

// The uses of a clause take a search of its own, so a query of more clauses than
// this is weighed without them.
const maxMeasured = 64

// totals sums up the documents of a view.
type totals struct {
	documents int
	lengths   [analysis.Fields]int
	languages analysis.Languages
}

// bucket is a group of an aggregation. Only those by language have a key.
type bucket struct {
	Key       analysis.Language
	Documents int `json:"doc_count"`
}

// summing is a search that sums up those of the view's documents that match a
// query. The cluster keeps its answer until the next change.
func (v *view) summing(query, aggregations object) object {
	parts := object{"filter": v.within}
	if query != nil {
		parts["must"] = query
	}
	return object{"size": 0, "track_total_hits": false, "query": object{"bool": parts}, "aggs": aggregations}
}

func (v *view) aggregate(ctx context.Context, query, aggregations object, into any) error {
	a, err := v.search(ctx, v.summing(query, aggregations))
	if err != nil {
		return err
	}
	return json.Unmarshal(a.Aggregations, into)
}

func (v *view) sum(ctx context.Context) error {
	if v.totals != nil {
		return nil
	}
	var reply struct {
		Body, Title, Path struct{ Value float64 }
		Languages         struct{ Buckets []bucket }
	}
	sum := func(field string) object { return object{"sum": object{"field": field}} }
	err := v.aggregate(ctx, nil, object{
		"body": sum("bodyLength"), "title": sum("titleLength"), "path": sum("pathLength"),
		"languages": object{"terms": object{"field": "language", "size": 64}},
	}, &reply)
	if err != nil {
		return err
	}
	v.totals = &totals{lengths: [...]int{analysis.Body: int(reply.Body.Value), analysis.Title: int(reply.Title.Value), analysis.Path: int(reply.Path.Value)}}
	for _, b := range reply.Languages.Buckets {
		v.totals.documents += b.Documents
		v.totals.languages = v.totals.languages.With(b.Key)
	}
	return nil
}

func (v *view) Languages(ctx context.Context) (analysis.Languages, error) {
	if err := v.sum(ctx); err != nil {
		return 0, err
	}
	return v.totals.languages, nil
}

// count returns how many of the view's documents match each clause.
func (v *view) count(ctx context.Context, clauses []indexer.Clause) (counts []int, err error) {
	for part := range slices.Chunk(clauses, maxParts) {
		each, some := make([]object, len(part)), indexer.Need{Op: indexer.AnyOf}
		for i, clause := range part {
			need := matching(clause)
			each[i], some.Of = allOf(exactly(need), exactly(sides(clause))), append(some.Of, need)
		}
		var reply struct{ Each struct{ Buckets []bucket } }
		if err := v.aggregate(ctx, exactly(some), object{"each": object{"filters": object{"filters": each}}}, &reply); err != nil {
			return nil, err
		}
		if len(reply.Each.Buckets) != len(part) {
			return nil, errPartial
		}
		for _, b := range reply.Each.Buckets {
			counts = append(counts, b.Documents)
		}
	}
	return counts, nil
}

// measure returns how many of the view's documents match each clause, and how
// often their bodies and titles have it.
func (v *view) measure(ctx context.Context, clauses []indexer.Clause) (matches, uses []int, err error) {
	if len(clauses) == 0 || len(clauses) > maxMeasured {
		matches, err = v.count(ctx, clauses)
		return matches, matches, err
	}
	var body bytes.Buffer
	for _, clause := range clauses {
		body.WriteString(`{"allow_partial_search_results":false}` + "\n")
		request := v.summing(counting(clause), object{"uses": object{"stats": object{"script": usesScript}}})
		if err := json.NewEncoder(&body).Encode(request); err != nil {
			return nil, nil, err
		}
	}
	var reply struct{ Responses []answer }
	if err := v.call(ctx, http.MethodPost, v.path+"/_msearch", body.Bytes(), &reply); err != nil {
		return nil, nil, err
	}
	if len(reply.Responses) != len(clauses) {
		return nil, nil, errPartial
	}
	for _, a := range reply.Responses {
		var sums struct{ Uses struct{ Count, Sum float64 } }
		if a.Detail != nil {
			return nil, nil, v.refused(&a.refusal)
		} else if !a.whole() || json.Unmarshal(a.Aggregations, &sums) != nil {
			return nil, nil, errPartial
		}
		matches, uses = append(matches, int(sums.Uses.Count)), append(uses, int(sums.Uses.Sum))
	}
	return matches, uses, nil
}
