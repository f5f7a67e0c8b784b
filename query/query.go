// Package query answers searches and greps from the index and the stored text.
//
// A search takes five steps, each in a package of its own: filter takes out the fields
// that are asked for, parse plans the rest, retrieve takes the candidates from the
// index and checks them, rank reads their best passages, and snippet cuts what is
// shown. Before that last step, fuse may add what is near in meaning. Whatever lies
// outside the caller's Access has no effect on a result, a score or a suggestion.
package query

import (
	"context"
	"time"

	"inseam/indexer"
	"inseam/indexer/cores"
	"inseam/indexer/meaning"
	"inseam/indexer/outline"
	"inseam/query/filter"
	"inseam/query/match"
	"inseam/query/parse"
	"inseam/query/retrieve"
	"inseam/query/snippet"
	"inseam/storage"
	"inseam/storage/model"
)

// defaultBudget is the time after which a call returns what it has.
const defaultBudget = 1500 * time.Millisecond

// Span is a stretch of a text, in bytes.
type Span = outline.Span

// Searcher answers queries. It is safe for concurrent use.
type Searcher struct {
	store    *storage.Store
	indexer  *indexer.Indexer
	meaning  *meaning.Index
	priority *cores.Priority
	turns    turns
	budget   time.Duration
}

// New returns a searcher over a store and its indexer.
func New(store *storage.Store, x *indexer.Indexer) *Searcher {
	return &Searcher{store: store, indexer: x, turns: newTurns(), budget: defaultBudget}
}

// SetMeaning lets searches go by meaning too. It is called before any.
func (s *Searcher) SetMeaning(m *meaning.Index) { s.meaning = m }

// SetPriority makes bulk work give way to searches. It is called before any.
func (s *Searcher) SetPriority(p *cores.Priority) { s.priority = p }

// SetBudget changes the time after which a call returns what it has. It is called before any.
func (s *Searcher) SetBudget(budget time.Duration) { s.budget = budget }

// Marks returns the words of text that a search for q matches, in order and apart.
func (s *Searcher) Marks(ctx context.Context, access *model.Access, q string, text []byte) ([]Span, error) {
	if err := retrieve.CheckLength("q", q); err != nil {
		return nil, err
	}
	index, err := s.indexer.View(ctx, access.Network, access.Spaces(model.Search))
	if err != nil {
		return nil, err
	}
	defer index.Close()
	languages, err := index.Languages(ctx)
	if err != nil {
		return nil, err
	}
	if q, _, err = filter.Cut(ctx, index, q); err != nil {
		return nil, err
	}
	plan := parse.NewPlan(parse.Split(q), languages)
	return snippet.Highlights(match.New(plan, plan.Languages).AppendMarks(nil, text), Span{End: len(text)}), nil
}
