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

// The uses and passages of a clause take a search of its own, so a query of more clauses than
// this is weighed without them.
const maxMeasured = 64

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
		Body, Title, Path, Passages struct{ Value float64 }
		Languages                   struct{ Buckets []bucket }
	}
	sum := func(field string) object { return object{"sum": object{"field": field}} }
	err := v.aggregate(ctx, nil, object{
		"body": sum("bodyLength"), "title": sum("titleLength"), "path": sum("pathLength"),
		"passages":  object{"sum": object{"field": "passageCount", "missing": 1}},
		"languages": object{"terms": object{"field": "language", "size": 64}},
	}, &reply)
	if err != nil {
		return err
	}
	v.totals = &indexer.Totals{Passages: int(reply.Passages.Value), Lengths: [...]int{analysis.Body: int(reply.Body.Value), analysis.Title: int(reply.Title.Value), analysis.Path: int(reply.Path.Value)}}
	for _, b := range reply.Languages.Buckets {
		v.totals.Documents += b.Documents
		v.totals.Languages = v.totals.Languages.With(b.Key)
	}
	return nil
}

func (v *view) Languages(ctx context.Context) (analysis.Languages, error) {
	if err := v.sum(ctx); err != nil {
		return 0, err
	}
	return v.totals.Languages, nil
}

// count returns how many of the view's documents match each clause.
func (v *view) count(ctx context.Context, clauses []indexer.Clause) (counts []int, err error) {
	for part := range slices.Chunk(clauses, maxParts) {
		each, some := make([]object, len(part)), indexer.Need{Op: indexer.AnyOf}
		for i, clause := range part {
			need := matching(clause)
			each[i], some.Of = allOf(ofDocument.exactly(need), ofDocument.exactly(sides(clause))), append(some.Of, need)
		}
		var reply struct{ Each struct{ Buckets []bucket } }
		if err := v.aggregate(ctx, ofDocument.exactly(some), object{"each": object{"filters": object{"filters": each}}}, &reply); err != nil {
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

// measure returns how common each clause is in the view.
func (v *view) measure(ctx context.Context, clauses []indexer.Clause) (frequencies []indexer.Frequency, err error) {
	if len(clauses) == 0 || len(clauses) > maxMeasured {
		counts, err := v.count(ctx, clauses)
		for _, n := range counts {
			frequencies = append(frequencies, indexer.Frequency{Documents: n, Passages: n, Uses: n})
		}
		return frequencies, err
	}
	var body bytes.Buffer
	for _, clause := range clauses {
		body.WriteString(`{"allow_partial_search_results":false}` + "\n")
		request := v.summing(ofDocument.counting(clause), object{
			"uses":     object{"stats": object{"script": object{"source": usesScript, "params": object{"mostInBody": analysis.MaxUses}}}},
			"passages": object{"nested": object{"path": "passages"}, "aggs": object{"matching": object{"filter": ofPassage.counting(clause)}}},
		})
		if err := json.NewEncoder(&body).Encode(request); err != nil {
			return nil, err
		}
	}
	var reply struct{ Responses []answer }
	if err := v.call(ctx, http.MethodPost, v.path+"/_msearch", body.Bytes(), &reply); err != nil {
		return nil, err
	}
	if len(reply.Responses) != len(clauses) {
		return nil, errPartial
	}
	for _, a := range reply.Responses {
		var sums struct {
			Uses     struct{ Count, Sum float64 }
			Passages struct{ Matching bucket }
		}
		if a.Detail != nil {
			return nil, v.refused(&a.refusal)
		} else if !a.whole() || json.Unmarshal(a.Aggregations, &sums) != nil {
			return nil, errPartial
		}
		// A document that an earlier version indexed whole has no passages.
		documents := int(sums.Uses.Count)
		frequencies = append(frequencies, indexer.Frequency{Documents: documents, Passages: max(sums.Passages.Matching.Documents, documents), Uses: int(sums.Uses.Sum)})
	}
	return frequencies, nil
}
