package opensearch

import (
	"slices"
	"strings"

	"inseam/indexer"
	"inseam/storage/model"
)

// maxNarrowing is how many terms of a query may go to a Need, outside a NoneOf.
const maxNarrowing = 128

// minPrefix is the length, in bytes, from which a prefix leaves few documents.
const minPrefix = 3

// allOf combines filters. Here and below, a nil query is one that always holds.
func allOf(queries ...object) object {
	switch queries = slices.DeleteFunc(queries, func(q object) bool { return q == nil }); len(queries) {
	case 0:
		return nil
	case 1:
		return queries[0]
	}
	return object{"bool": object{"filter": queries}}
}

func anyOf(queries ...object) object {
	switch {
	case len(queries) == 0:
		return object{"match_none": object{}}
	case slices.ContainsFunc(queries, func(q object) bool { return q == nil }):
		return nil
	case len(queries) == 1:
		return queries[0]
	}
	return object{"bool": object{"should": queries}}
}

// level is the start of the names of the fields of documents, or of those of passages.
type level string

const ofDocument, ofPassage level = "", "passages."

func (l level) terms() string { return string(l) + "terms" }

func (l level) term(text string) object { return object{"term": object{l.terms(): text}} }

func idsFrom(id model.RecordID) object {
	return object{"range": object{"id": object{"gte": min(id, 1<<63-1)}}}
}

// filterQuery returns a filter as a query, with its times to the second.
func filterQuery(filter indexer.Filter) object {
	room := maxNarrowing
	queries := []object{ofDocument.exactly(affordable(filter.Need, &room))}
	if !filter.After.IsZero() {
		queries = append(queries, object{"range": object{"modified": object{"gte": filter.After.Unix()}}})
	}
	if !filter.Before.IsZero() {
		queries = append(queries, object{"range": object{"modified": object{"lte": filter.Before.Add(-1).Unix()}}})
	}
	if filter.Glob != "" {
		var paths []object
		for _, expression := range expressions(filter.Glob) {
			paths = append(paths, object{"regexp": object{"path": object{"value": expression, "flags": "NONE"}}})
		}
		queries = append(queries, anyOf(paths...))
	}
	return allOf(queries...)
}

// affordable returns a need without the pairs, which are not kept here, and the parts that are not
// worth asking: terms beyond room, and a walk through the whole dictionary beside a cheaper way.
func affordable(need indexer.Need, room *int) indexer.Need {
	switch need.Op {
	case indexer.NoneOf:
		return need
	case indexer.HasPair:
		return indexer.Need{}
	case indexer.AllOf, indexer.AnyOf:
		narrowed := need.Op == indexer.AllOf && slices.ContainsFunc(need.Of, narrowsCheaply)
		kept := indexer.Need{Op: need.Op}
		for _, part := range need.Of {
			if !narrowed || part.Op != indexer.HasSuffix && part.Op != indexer.HasInfix {
				kept.Of = append(kept.Of, affordable(part, room))
			}
		}
		return kept
	}
	if *room--; *room < 0 {
		return indexer.Need{}
	}
	return need
}

func narrowsCheaply(need indexer.Need) bool {
	return need.Op == indexer.HasTerm || need.Op == indexer.HasPrefix && len(need.Text) >= minPrefix ||
		need.Op == indexer.AllOf && slices.ContainsFunc(need.Of, narrowsCheaply)
}

var wildcardEscapes = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`)

// exactly returns the query for a need.
func (l level) exactly(need indexer.Need) object {
	switch need.Op {
	case indexer.AllOf:
		queries := make([]object, len(need.Of))
		for i, part := range need.Of {
			queries[i] = l.exactly(part)
		}
		return allOf(queries...)
	case indexer.AnyOf:
		// A set of terms counts as one part of a query, however large.
		terms, others := l.alternatives(need, nil, nil)
		if terms != nil {
			others = append(others, object{"terms": object{l.terms(): terms}})
		}
		return anyOf(others...)
	case indexer.NoneOf:
		if some := l.exactly(indexer.Need{Op: indexer.AnyOf, Of: need.Of}); some != nil {
			return object{"bool": object{"must_not": some}}
		}
		return anyOf()
	case indexer.HasPrefix:
		return object{"prefix": object{l.terms(): need.Text}}
	case indexer.HasSuffix:
		return object{"wildcard": object{l.terms(): "*" + wildcardEscapes.Replace(need.Text)}}
	case indexer.HasInfix:
		return object{"wildcard": object{l.terms(): "*" + wildcardEscapes.Replace(need.Text) + "*"}}
	}
	return l.term(need.Text)
}

// alternatives appends the terms, and the other queries, of which any meets a need.
func (l level) alternatives(need indexer.Need, terms []string, others []object) ([]string, []object) {
	switch {
	case need.Op == indexer.HasTerm:
		return append(terms, need.Text), others
	case need.Op == indexer.AnyOf, need.Op == indexer.AllOf && len(need.Of) == 1:
		for _, part := range need.Of {
			terms, others = l.alternatives(part, terms, others)
		}
		return terms, others
	}
	return terms, append(others, l.exactly(need))
}
