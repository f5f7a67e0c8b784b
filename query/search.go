package query

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"inseam/indexer"
	"inseam/query/filter"
	"inseam/query/parse"
	"inseam/query/rank"
	"inseam/query/retrieve"
	"inseam/storage/model"
)

// The limits of a search.
const (
	DefaultTopK = 10
	MaxTopK     = 100
	MaxOffset   = 10000
	// The snippets of a search have CharsPerHit for each hit that was asked for,
	// unless it gives a number up to MaxChars.
	CharsPerHit = 400
	MaxChars    = 40000
)

// SearchRequest asks for ranked documents.
type SearchRequest struct {
	// Q has words, phrases and filters. It may be empty where anything else narrows or sorts.
	Q string
	// Sort is Relevance if empty, or Newest where Q has no words.
	Sort Sort
	// Mode is the highest to use. If empty, it is the highest that is ready and not busy.
	Mode Mode
	// Hosts narrows the search, unless it is nil.
	Hosts []model.HostID
	// TopK is DefaultTopK if 0.
	TopK, Offset int
	// MaxChars bounds the characters of all snippets together.
	MaxChars int
	// Excess, if set, tells by how many bytes a result is too large. The snippets then get
	// shorter until it is not, or until they are too short to say anything.
	Excess func(*SearchResult) int
	// A document must match Path and not NotPath, which are patterns as in a host's includes.
	Path, NotPath string
	// Exclude has words that a document must not have.
	Exclude string
	// A document must be modified at ModifiedAfter or later, and before
	// ModifiedBefore. A zero time sets no bound.
	ModifiedAfter, ModifiedBefore time.Time
}

// SearchResult is the answer to a SearchRequest.
type SearchResult struct {
	Hits []Hit
	// Mode is the one that was used.
	Mode Mode
	// Filters has those of Q that applied. Unmet is one that no document passes.
	Filters   []filter.Group
	Unmet     filter.Group
	Unmatched []Unmatched
	// Incomplete says that time ran out, or a stored text was damaged, before
	// every candidate was checked. The hits are right, but there may be others.
	Incomplete bool
	// NoPath says that no document has such a path, and NoPhrase that none which
	// passes the filters has the phrases.
	NoPath, NoPhrase bool
}

// Unmatched is a word of the query that no searched document has.
type Unmatched = parse.Unmatched

// Hit is a document that was found, with its best passage.
type Hit struct {
	Record *model.Record
	Score  float64
	// ByMeaning says that words did not find it.
	ByMeaning bool
	Passage
	// More has further passages, best first.
	More []Passage
	// AlsoAt has some identical copies that the search also covers.
	AlsoAt []*model.Record
}

// Passage is what is shown of one place in a document.
type Passage struct {
	// Snippet is a stretch of the text, unchanged. Marks are the matched words in
	// it, in order and apart.
	Snippet string
	Marks   []Span
	// Offset is where the snippet starts in the text, in bytes. Line and Page count
	// from 1, and are 0 where there is no text, or no pages.
	Offset, Line, Page int
	// Column is how many bytes of its line come before the snippet.
	Column int
	// Section is the path of headings around the match. Header is the first line of
	// the table that it is in.
	Section, Header string
}

func (r *SearchRequest) check() error {
	switch _, sorts := orders[r.Sort]; {
	case !sorts:
		return model.Invalid.Errorf("sort must be relevance, newest or oldest")
	case strings.TrimSpace(r.Q) == "" && !r.narrows():
		return model.Invalid.Errorf("q is empty; give some words to search for, a filter such as type:mail, or a sort")
	case r.Mode != "" && r.Mode != Words && r.Mode != Hybrid && r.Mode != Best:
		return model.Invalid.Errorf("mode must be words, hybrid or best")
	case r.TopK < 0 || r.TopK > MaxTopK:
		return model.Invalid.Errorf("topK must be from 1 to %d", MaxTopK)
	case r.MaxChars < 0 || r.MaxChars > MaxChars:
		return model.Invalid.Errorf("maxChars must be from 1 to %d", MaxChars)
	case r.Offset < 0 || r.Offset > MaxOffset:
		return model.Invalid.Errorf("offset must be from 0 to %d; narrow the search to see more", MaxOffset)
	}
	return cmp.Or(retrieve.CheckLength("q", r.Q), retrieve.CheckLength("exclude", r.Exclude))
}

// Search ranks the documents that access may search.
func (s *Searcher) Search(ctx context.Context, access *model.Access, request SearchRequest) (*SearchResult, error) {
	if err := request.check(); err != nil {
		return nil, err
	}
	s.priority.Want()
	scope, err := retrieve.NewScope(s.store.Directory(), access, model.Search, request.Hosts, request.Path, request.NotPath)
	if err != nil {
		return nil, err
	}
	scope.Filter.After, scope.Filter.Before = request.ModifiedAfter, request.ModifiedBefore
	index, err := s.indexer.View(ctx, access.Network, scope.Spaces())
	if err != nil {
		return nil, err
	}
	defer index.Close()
	catalog := s.store.View()
	defer catalog.Close()
	condition, err := applyFilters(ctx, filter.Documents{Access: access, Index: index, Catalog: catalog, Directory: s.store.Directory()}, scope, &request)
	if err != nil {
		return nil, err
	}
	models := s.startMeaning(ctx, access.Network, request)
	defer models.end()

	limited, cancel := context.WithTimeout(ctx, s.budget)
	defer cancel()
	retriever := retrieve.New(scope, index, catalog)
	err = retriever.Start(limited, request.Q, request.Exclude, s.budget)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return nil, model.Unavailable.Errorf("the index did not answer in time; try again, and if q and exclude are long, with fewer words")
	} else if err != nil {
		return nil, err
	}
	request.TopK = cmp.Or(request.TopK, DefaultTopK)
	var found []*retrieve.Document
	byTime := scope.Filter.Order != indexer.Best
	if byTime {
		found, err = retriever.InOrder(limited, request.Offset+request.TopK)
	} else {
		found, err = retriever.Best(limited, max(request.Offset+request.TopK, rank.Depth(retriever.Plan), models.depth()))
	}
	if err != nil {
		return nil, err
	}
	result := &SearchResult{Mode: Words, Filters: condition.Groups, Unmatched: retriever.Unmatched, Incomplete: retriever.Incomplete}
	if len(found) == 0 && !result.Incomplete {
		result.NoPath, result.NoPhrase = scope.PathMisses(limited, index), retriever.Plan.Required != nil
		result.Unmet = condition.Unmet(limited, index)
	}

	ranker := rank.New(retriever.Plan, catalog)
	defer ranker.Close()
	var p page
	if byTime {
		request.MaxChars = cmp.Or(request.MaxChars, listChars*request.TopK)
		p, err = listPage(retriever, ranker, found, request)
	} else {
		request.MaxChars = cmp.Or(request.MaxChars, CharsPerHit*request.TopK)
		p, err = rankPage(ctx, retriever, ranker, models, found, request)
	}
	if err != nil {
		return nil, err
	}
	result.Mode, result.Hits = p.mode, make([]Hit, len(p.documents))
	for i, d := range p.documents {
		result.Hits[i] = Hit{Record: d.Record, Score: d.Score, ByMeaning: p.fusion != nil && p.fusion.ByMeaning(d)}
		if result.Hits[i].AlsoAt, err = retriever.Copies(d.Document); err != nil {
			return nil, err
		}
	}
	err = p.fitSnippets(result, request)
	return result, cmp.Or(err, showWholeHits(catalog, result.Hits), ctx.Err())
}
