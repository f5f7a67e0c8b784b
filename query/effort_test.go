package query_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"inseam/indexer"
	"inseam/query"
	"inseam/query/searchtest"
	"inseam/storage/model"
)

// ranker stands between a search and the index.
type ranker func(ctx context.Context, view indexer.View, clauses []indexer.Clause, filter indexer.Filter) (*indexer.Ranking, error)

type watchedEngine struct {
	indexer.Engine
	rank ranker
}

type watchedIndex struct {
	indexer.Index
	rank ranker
}

type watchedView struct {
	indexer.View
	rank ranker
}

func (e watchedEngine) Open(ctx context.Context, network model.NetworkID) (indexer.Index, error) {
	index, err := e.Engine.Open(ctx, network)
	return watchedIndex{index, e.rank}, err
}

func (x watchedIndex) View(ctx context.Context, spaces []model.Space) (indexer.View, error) {
	view, err := x.Index.View(ctx, spaces)
	return watchedView{view, x.rank}, err
}

func (v watchedView) Rank(ctx context.Context, clauses []indexer.Clause, filter indexer.Filter) (*indexer.Ranking, error) {
	return v.rank(ctx, v.View, clauses, filter)
}

func watchedWorld(t *testing.T, rank ranker) *searchtest.World {
	return searchtest.NewWorld(t, func(t testing.TB, dir string) indexer.Engine { return watchedEngine{embedded(t, dir), rank} })
}

// slowWorld's index runs out of time on a search with more prefixes than it bears.
func slowWorld(t *testing.T, bears int) *searchtest.World {
	return watchedWorld(t, func(ctx context.Context, view indexer.View, clauses []indexer.Clause, filter indexer.Filter) (*indexer.Ranking, error) {
		prefixes := prefixesIn(filter.Need)
		for _, clause := range clauses {
			prefixes += min(len(clause.Prefix), 1)
		}
		if prefixes > bears {
			return nil, context.DeadlineExceeded
		}
		return view.Rank(ctx, clauses, filter)
	})
}

func prefixesIn(need indexer.Need) (count int) {
	if need.Op == indexer.HasPrefix {
		return 1
	}
	for _, part := range need.Of {
		count += prefixesIn(part)
	}
	return count
}

func outcome(result *query.SearchResult) string {
	return fmt.Sprint(slices.Sorted(slices.Values(searchtest.Paths(result))), result.Incomplete, result.Unmatched)
}

func TestPrefixesThatTakeTooLongStillGiveHits(t *testing.T) {
	for bears, want := range map[int]string{0: "[word] true []", 1: "[long word] true []", 3: "[long short word] false []"} {
		w := slowWorld(t, bears)
		w.Put(searchtest.File{Path: "short", Text: "auk"}, searchtest.File{Path: "long", Text: "petrel"}, searchtest.File{Path: "word", Text: "b"})
		if got := outcome(w.Search(query.SearchRequest{Q: "a* b* pet*"})); got != want {
			t.Errorf("with time for %d prefixes: got %s, want %s", bears, got, want)
		}
	}
}

func TestExcludedPrefixesThatTakeTooLongStillExclude(t *testing.T) {
	for _, bears := range []int{0, 100} {
		w := slowWorld(t, bears)
		w.Put(
			searchtest.File{Path: "kept", Text: "tern redraft"},
			searchtest.File{Path: "tern", NameOnly: true},
			searchtest.File{Path: "text", Text: "tern DRAFTED"},
			searchtest.File{Path: "late", Text: strings.Repeat("tern and more\n", 20000) + "drafts"},
			searchtest.File{Path: "part", Text: "tern firstDraft"},
			searchtest.File{Path: "accent", Text: "tern Ébauche"},
			searchtest.File{Path: "script", Text: "tern Черновик"},
			searchtest.File{Path: "drafts/path", Text: "tern one"},
			searchtest.File{Path: "title", Title: "Drafting", Text: "tern two"},
			searchtest.File{Path: "word", Text: "tern gulls"})
		if got := outcome(w.Search(query.SearchRequest{Q: "tern", Exclude: "dra* eb* черн* gull"})); got != "[kept tern] false []" {
			t.Errorf("with time for %d prefixes: got %s", bears, got)
		}
	}
}

func TestStopWordsAreRerankedDeeplyOnlyWithoutQuotes(t *testing.T) {
	proposed := 0
	w := watchedWorld(t, func(ctx context.Context, view indexer.View, clauses []indexer.Clause, filter indexer.Filter) (*indexer.Ranking, error) {
		ranking, err := view.Rank(ctx, clauses, filter)
		if err != nil {
			return nil, err
		}
		next := ranking.Next
		ranking.Next = func(ctx context.Context, n int) ([]indexer.Hit, error) {
			hits, err := next(ctx, n)
			proposed += len(hits)
			return hits, err
		}
		return ranking, nil
	})
	var files []searchtest.File
	for i := range 120 {
		files = append(files, searchtest.File{Path: fmt.Sprint(i), Text: fmt.Sprint(strings.Repeat("to be or not ", 1+i%3), i)})
	}
	w.Put(files...)
	for q, depth := range map[string]int{`"to be or not"`: 10, "to be or not": 100} {
		proposed = 0
		first := searchtest.Paths(w.Search(query.SearchRequest{Q: q}))
		if proposed < depth || proposed >= depth+10 {
			t.Errorf("%s took %d candidates, want about %d", q, proposed, depth)
		}
		second := searchtest.Paths(w.Search(query.SearchRequest{Q: q, Offset: 10}))
		if all := w.Find(q); !slices.Equal(append(first, second...), all[:20]) {
			t.Errorf("%s has the pages %q and %q, but the hits %q", q, first, second, all[:20])
		}
	}
}
