package query

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"inseam/indexer"
	"inseam/indexer/schema"
	"inseam/query/filter"
	"inseam/query/rank"
	"inseam/query/retrieve"
)

// Sort is the order of a search's hits.
type Sort string

// The orders. The times are those of modification.
const (
	Relevance Sort = "relevance"
	Newest    Sort = "newest"
	Oldest    Sort = "oldest"
)

var orders = map[Sort]indexer.Order{"": indexer.Best, Relevance: indexer.Best, Newest: indexer.Newest, Oldest: indexer.Oldest}

// listChars is CharsPerHit for hits in the order of time, which are read as a list.
const listChars = 100

// Filter is one field:value of a query. Its String can be put into one.
type Filter = filter.Filter

// narrows reports whether the request asks for anything without its Q.
func (r *SearchRequest) narrows() bool {
	return orders[r.Sort] != indexer.Best || r.Hosts != nil || r.Path+r.NotPath+r.Exclude != "" || !r.ModifiedAfter.IsZero() || !r.ModifiedBefore.IsZero()
}

// applyFilters moves the filters in a request's Q, and its order, into the scope. What
// has no words left is sorted by time.
func applyFilters(ctx context.Context, in filter.Documents, scope *retrieve.Scope, request *SearchRequest) (*filter.Condition, error) {
	words, groups, err := filter.Cut(ctx, in.Index, request.Q)
	if err != nil {
		return nil, err
	}
	condition, err := filter.NewCondition(ctx, in, groups)
	if err != nil {
		return nil, err
	}
	scope.Filter.Need, scope.Filter.Order, scope.Passes = condition.Need, orders[request.Sort], condition.Holds
	request.Q = words
	for _, f := range slices.Concat(groups...) {
		// The name shows the way to its definition.
		if f.Field == schema.Defines && !f.Not && words == "" {
			request.Q, request.Mode = request.Q+" "+schema.BareName(f.Value)+"()", Words
		}
	}
	if request.Q = strings.TrimSpace(request.Q); request.Q == "" {
		scope.Filter.Order = cmp.Or(scope.Filter.Order, indexer.Newest)
	}
	if scope.Filter.Order != indexer.Best {
		request.Mode = Words
	}
	return condition, nil
}

// listPage returns a page of documents that are in the order of time.
func listPage(retriever *retrieve.Retriever, ranker *rank.Ranker, found []*retrieve.Document, request SearchRequest) (page, error) {
	p, read := page{mode: Words, byTime: true}, ranker.ReadBest
	if len(retriever.Plan.Clauses) == 0 {
		read = ranker.ReadOpening
	}
	for _, d := range found[min(request.Offset, len(found)):] {
		document := &rank.Document{Document: d}
		if err := read(document); err != nil {
			return p, err
		}
		p.documents = append(p.documents, document)
	}
	return p, nil
}
