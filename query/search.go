package query

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"inseam/indexer"
	"inseam/indexer/cores"
	"inseam/storage"
	"inseam/storage/model"
)

// The limits of a search.
const (
	DefaultTopK = 10
	MaxTopK     = 100
	MaxOffset   = 10000
)

// SearchRequest asks for ranked documents.
type SearchRequest struct {
	Q string
	// Hosts narrows the search, unless it is nil.
	Hosts []model.HostID
	// TopK is DefaultTopK if 0.
	TopK, Offset int
	// Path is a glob on the path within a host.
	Path string
	// Exclude has words that a document must not have.
	Exclude string
	// A document must be modified at ModifiedAfter or later, and before
	// ModifiedBefore. A zero time sets no bound.
	ModifiedAfter, ModifiedBefore time.Time
}

// SearchResult is the answer to a SearchRequest.
type SearchResult struct {
	Hits      []Hit
	Unmatched []Unmatched
	// Incomplete says that time ran out, or a stored text was damaged, before
	// every candidate was checked. The hits are right, but there may be others.
	Incomplete bool
	// NoPath says that no document has such a path, and NoPhrase that none which
	// passes the filters has the phrases.
	NoPath, NoPhrase bool
}

// Hit is a document that was found.
type Hit struct {
	Record *model.Record
	Score  float64
	// Snippet is a stretch of the text, unchanged. Marks are the matched words in
	// it, in order and apart.
	Snippet string
	Marks   []Span
	// Line and Page count from 1. They are 0 where there is no text, or no pages.
	Line, Page int
	// Offset is where the snippet starts in the text, in bytes.
	Offset int
	// AlsoAt has up to maxCopies identical copies that the search also covers.
	AlsoAt []*model.Record

	phraseAt int // where a required phrase is in the text, or -1
}

func (r *SearchRequest) check() error {
	switch {
	case r.Q == "":
		return model.Invalid.Errorf("q is empty; give some words to search for")
	case r.TopK < 0 || r.TopK > MaxTopK:
		return model.Invalid.Errorf("topK must be from 1 to %d", MaxTopK)
	case r.Offset < 0 || r.Offset > MaxOffset:
		return model.Invalid.Errorf("offset must be from 0 to %d; narrow the search to see more", MaxOffset)
	}
	return cmp.Or(checkLength("q", r.Q), checkLength("exclude", r.Exclude))
}

// Search ranks the documents that access may search.
func (s *Searcher) Search(ctx context.Context, access *model.Access, request SearchRequest) (*SearchResult, error) {
	if err := request.check(); err != nil {
		return nil, err
	}
	cores.Want()
	scope, err := s.scope(access, model.Search, request.Hosts, request.Path)
	if err != nil {
		return nil, err
	}
	scope.filter.After, scope.filter.Before = request.ModifiedAfter, request.ModifiedBefore
	index, err := s.indexer.View(ctx, access.Network, scope.spaces())
	if err != nil {
		return nil, err
	}
	defer index.Close()
	catalog := s.store.View()
	defer catalog.Close()

	limited, cancel := context.WithTimeout(ctx, s.budget)
	defer cancel()
	c := &search{scope: scope, catalog: catalog, seen: map[model.Digest]bool{}, indexed: map[model.RecordID]indexer.Hit{}}
	ranking, err := c.rankInTime(limited, index, request, s.budget)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return nil, model.Unavailable.Errorf("the index did not answer in time; try again, and if q and exclude are long, with fewer words")
	} else if err != nil {
		return nil, err
	}
	if err := c.fill(limited, ranking, request.Offset, request.Offset+cmp.Or(request.TopK, DefaultTopK)); err != nil {
		return nil, err
	}
	if len(c.seen) == 0 && !c.Incomplete {
		c.NoPath, c.NoPhrase = c.globMisses(limited, index), c.plan.required != nil
	}
	return &c.SearchResult, ctx.Err()
}

// search is one call of Search.
type search struct {
	SearchResult
	*scope
	catalog *storage.View
	plan    *plan
	seen    map[model.Digest]bool
	indexed map[model.RecordID]indexer.Hit
	phrases phraseFinder
	veto    *veto // nil while the index checks all of exclude
}

// effort is how much of a search's prefixes the index is asked about.
type effort struct {
	// prefixes is how many of the query's stay prefixes.
	prefixes int
	// veto leaves the excluded ones to be looked for in each candidate.
	veto bool
}

// rankInTime asks less and less about the prefixes, whose cost only the index
// knows, until that leaves time for the hits.
func (c *search) rankInTime(ctx context.Context, index indexer.View, request SearchRequest, budget time.Duration) (*indexer.Ranking, error) {
	inQuery := strings.Contains(request.Q, "*")
	if !inQuery && !strings.Contains(request.Exclude, "*") {
		return c.rank(ctx, index, request, effort{})
	}
	for _, try := range []struct {
		effort
		time time.Duration
	}{{effort{MaxQuery, false}, budget * 6 / 10}, {effort{1, true}, budget / 4}} {
		brief, cancel := context.WithTimeout(ctx, try.time)
		ranking, err := c.rank(brief, index, request, try.effort)
		if cancel(); !errors.Is(err, context.DeadlineExceeded) {
			return ranking, err
		}
		c.Incomplete = inQuery
	}
	return c.rank(ctx, index, request, effort{0, true})
}

// rank plans the query and has the index rank it, once more if words were respelled.
func (c *search) rank(ctx context.Context, index indexer.View, request SearchRequest, effort effort) (*indexer.Ranking, error) {
	languages, err := index.Languages(ctx)
	if err != nil {
		return nil, err
	}
	excluded := slices.Compact(slices.Sorted(strings.FieldsSeq(request.Exclude)))
	if effort.veto {
		c.veto, excluded = newVeto(excluded)
	}
	rank := func(pieces []piece) (*indexer.Ranking, error) {
		c.plan = newPlan(pieces, languages)
		c.plan.keepPrefixes(effort.prefixes)
		c.filter.Need = c.plan.need(excluded)
		return index.Rank(ctx, c.plan.clauses, c.filter)
	}
	ranking, err := rank(parse(request.Q))
	if err != nil {
		return nil, err
	}
	var respelled []piece
	if c.Unmatched, respelled, err = respell(ctx, index, c.plan, ranking.Matches); respelled != nil {
		ranking, err = rank(respelled)
	}
	if err != nil {
		return nil, err
	}
	c.plan.appraise(ranking)
	return ranking, nil
}

// fill sets Hits to those from start up to end.
func (c *search) fill(ctx context.Context, ranking *indexer.Ranking, start, end int) error {
	depth := c.plan.rerankDepth()
	if err := c.pull(ctx, ranking, max(end, depth)); errors.Is(err, context.DeadlineExceeded) {
		c.Incomplete = true
	} else if err != nil {
		return err
	}
	r := newReader(c.plan)
	buffer := buffers.Get().(*[]byte)
	r.block = *buffer
	defer func() { *buffer = r.block; buffers.Put(buffer) }()
	for i := range c.Hits {
		if reranked := i < depth && start < depth; reranked || i >= start && i < end {
			closeness, err := c.show(ctx, r, &c.Hits[i])
			if err != nil {
				return err
			}
			if reranked {
				c.Hits[i].Score *= 1 + closenessGain*closeness
			}
		}
	}
	slices.SortStableFunc(c.Hits, func(a, b Hit) int { return cmp.Compare(b.Score, a.Score) })
	c.Hits = c.Hits[min(start, len(c.Hits)):min(end, len(c.Hits))]
	for i := range c.Hits {
		if err := c.addCopies(&c.Hits[i]); err != nil {
			return err
		}
	}
	return nil
}
