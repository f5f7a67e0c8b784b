// Package retrieve takes a query's candidates from the index, and keeps those that
// pass every check: access, filters, phrases, excluded words and copies.
//
// The index only proposes. Each document is checked against the catalog, and its
// phrases against its text.
package retrieve

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"inseam/indexer"
	"inseam/query/match"
	"inseam/query/parse"
	"inseam/storage"
	"inseam/storage/model"
)

// Retriever finds the documents of one search. It serves one goroutine.
type Retriever struct {
	// Plan and Unmatched are set by Start.
	Plan      *parse.Plan
	Unmatched []parse.Unmatched
	// Incomplete says that some candidates could not be checked.
	Incomplete bool

	scope   *Scope
	index   indexer.View
	catalog *storage.View
	ranking *indexer.Ranking
	filter  indexer.Filter // the scope's, with the phrases and excluded words
	seen    map[model.Digest]*Document
	// wholes has the admitted part of each long text.
	wholes   map[wholeKey]*Document
	checks   wholeChecks
	phrases  match.PhraseFinder
	excluded *excludedPrefixes // nil while the index checks all excluded words
}

// New returns a retriever over views that stay open while it and its documents are used.
func New(scope *Scope, index indexer.View, catalog *storage.View) *Retriever {
	return &Retriever{scope: scope, index: index, catalog: catalog, seen: map[model.Digest]*Document{}, wholes: map[wholeKey]*Document{}}
}

// effort is how much of a search's prefixes the index is asked about.
type effort struct {
	// prefixes is how many of the query's stay prefixes.
	prefixes int
	// excludeLater leaves the excluded ones to be looked for in each candidate.
	excludeLater bool
}

// Start has the index score a query. It asks less and less about the prefixes, whose
// cost only the index knows, until that leaves a part of the budget for the hits.
func (r *Retriever) Start(ctx context.Context, q, exclude string, budget time.Duration) error {
	inQuery := strings.Contains(q, "*")
	if !inQuery && !strings.Contains(exclude, "*") {
		return r.score(ctx, q, exclude, effort{})
	}
	for _, try := range []struct {
		effort
		time time.Duration
	}{{effort{MaxQuery, false}, budget * 6 / 10}, {effort{1, true}, budget / 4}} {
		brief, cancel := context.WithTimeout(ctx, try.time)
		err := r.score(brief, q, exclude, try.effort)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
		r.Incomplete = inQuery
	}
	return r.score(ctx, q, exclude, effort{0, true})
}

// score plans the query and has the index score it, once more if words were respelled.
func (r *Retriever) score(ctx context.Context, q, exclude string, effort effort) error {
	languages, err := r.index.Languages(ctx)
	if err != nil {
		return err
	}
	excluded := slices.Compact(slices.Sorted(strings.FieldsSeq(exclude)))
	if prefixes, rest := parse.PlainPrefixes(excluded); effort.excludeLater && prefixes != nil {
		r.excluded, excluded = &excludedPrefixes{matcher: match.New(prefixes, 0)}, rest
	}
	score := func(pieces []parse.Piece) (err error) {
		r.Plan = parse.NewPlan(pieces, languages)
		r.Plan.KeepPrefixes(effort.prefixes)
		r.filter = r.scope.Filter
		if err := r.require(ctx, excluded); err != nil {
			return err
		}
		r.ranking, err = r.index.Rank(ctx, r.Plan.Clauses, r.filter)
		return err
	}
	if err := score(parse.Split(q)); err != nil {
		return err
	}
	var respelled []parse.Piece
	if r.Unmatched, respelled, err = r.Plan.Respell(ctx, r.index, r.ranking.Matches); respelled != nil {
		err = score(respelled)
	}
	if err != nil {
		return err
	}
	r.Plan.Weigh(r.ranking)
	return r.requireIdentifier(ctx)
}

// requireIdentifier keeps a query for an identifier that is absent from finding others like it.
func (r *Retriever) requireIdentifier(ctx context.Context) error {
	word, whole := r.Plan.AbsentIdentifier(r.ranking.Matches)
	if word == "" {
		return nil
	}
	ids, err := r.index.Candidates(ctx, indexer.Filter{Need: whole}, 0, 1)
	if err != nil {
		return err
	}
	if len(ids) == 0 && r.Unmatched == nil {
		r.Unmatched = []parse.Unmatched{{Word: word}}
	}
	r.filter.Need.Of = append(r.filter.Need.Of, whole)
	r.ranking, err = r.index.Rank(ctx, r.Plan.Clauses, r.filter)
	return err
}

// Best returns the count best documents that pass every check, or as many as it
// has when ctx runs out. It is called once.
func (r *Retriever) Best(ctx context.Context, count int) (documents []*Document, err error) {
	defer func() {
		if errors.Is(err, context.DeadlineExceeded) {
			r.Incomplete, err = true, nil
		}
	}()
	for ask := count + 2; ; ask *= 4 {
		hits, err := r.ranking.Next(ctx, ask)
		if err != nil {
			return documents, err
		}
		for _, hit := range hits {
			d, err := r.Admit(ctx, hit)
			if d != nil {
				documents = append(documents, d)
			}
			if err != nil || len(documents) == count {
				return documents, err
			}
		}
		if len(hits) < ask {
			return documents, nil
		}
	}
}
