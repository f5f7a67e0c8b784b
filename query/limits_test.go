package query_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"inseam/query"
	"inseam/query/retrieve"
	"inseam/query/searchtest"
	"inseam/storage"
	"inseam/storage/model"
)

func TestBadRequestsAreRefused(t *testing.T) {
	w := searchtest.NewWorld(t, embedded)
	long := strings.Repeat("x", retrieve.MaxQuery+1)
	for want, requests := range map[model.ErrorKind][]any{
		model.Invalid: {
			query.SearchRequest{Q: ""}, query.SearchRequest{Q: "a", TopK: 101}, query.SearchRequest{Q: "a", Offset: -1},
			query.SearchRequest{Q: "a", Path: "[a"}, query.SearchRequest{Q: "a", Path: strings.Repeat("{a,b}", 30)},
			query.GrepRequest{}, query.GrepRequest{Pattern: "(a"}, query.GrepRequest{Pattern: `(?<=a)b`}, query.GrepRequest{Pattern: `a\nb`},
			query.GrepRequest{Pattern: "a", Limit: 1001}, query.GrepRequest{Pattern: "a", After: "0-1-1"},
		},
		model.TooLarge: {query.SearchRequest{Q: long}, query.SearchRequest{Q: "a", Exclude: long}, query.GrepRequest{Pattern: long}},
	} {
		for _, request := range requests {
			var err error
			if search, ok := request.(query.SearchRequest); ok {
				_, err = w.Searcher.Search(t.Context(), w.Access(), search)
			} else {
				_, err = w.Searcher.Grep(t.Context(), w.Access(), request.(query.GrepRequest))
			}
			if !errors.Is(err, want) {
				t.Errorf("%.80v gave %v, want %s", request, err, want)
			}
		}
	}
}

func TestWorkStopsWhenTheCallerLeaves(t *testing.T) {
	w := searchtest.NewWorld(t, embedded)
	w.Put(searchtest.File{Path: "a", Text: "tern"})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, searchErr := w.Searcher.Search(ctx, w.Access(), query.SearchRequest{Q: "tern"})
	_, grepErr := w.Searcher.Grep(ctx, w.Access(), query.GrepRequest{Pattern: "tern"})
	if !errors.Is(searchErr, context.Canceled) || !errors.Is(grepErr, context.Canceled) {
		t.Errorf("got %v and %v", searchErr, grepErr)
	}
}

func TestAGrepWithNoTimeStillGetsToTheEnd(t *testing.T) {
	w := searchtest.NewWorld(t, embedded)
	lines := strings.Repeat(strings.Repeat("no match here\n", 999)+"gull 42\n", 5)
	w.Put(searchtest.File{Path: "a", Text: lines}, searchtest.File{Path: "b", Text: strings.Repeat("x", 4<<20) + "\n" + lines})
	w.Searcher.SetBudget(0)
	var got, skipped []string
	request := query.GrepRequest{Pattern: `\d\d`}
	for more := true; more; {
		page, err := w.Searcher.Grep(t.Context(), w.Access(), request)
		w.Must(err)
		if page.More && page.Next == request.After {
			t.Fatalf("it is stuck at %s", page.Next)
		}
		for _, m := range page.Matches {
			got = append(got, fmt.Sprint(m.Record.Path, m.Line))
		}
		for _, r := range page.Skipped {
			skipped = append(skipped, r.Path)
		}
		more, request.After = page.More, page.Next
	}
	if all := fmt.Sprint(got, skipped); all != "[a1000 a2000 a3000 a4000 a5000 b1001 b2001 b3001 b4001 b5001] [b]" {
		t.Errorf("got %s", all)
	}
}

func TestARemovedHostLeavesTheIndex(t *testing.T) {
	w := searchtest.NewWorld(t, embedded)
	w.Put(searchtest.File{Path: "a", Text: "skua"}, searchtest.File{Host: "b", Path: "b", Text: "a skua"})
	access, gone := w.Access(), w.Host("b")
	w.Must(w.Store.Commit(t.Context(), storage.Control, func(tx *storage.Tx) error { return tx.RemoveHost(gone) }))
	if got := searchtest.Paths(w.SearchAs(access, query.SearchRequest{Q: "skua"})); len(got) != 1 {
		t.Errorf("found %q", got)
	}
	w.Must(w.Store.Sweep(t.Context()))
	w.WantVerified()
}

func FuzzAnyQueryIsAnsweredAndAnyLiteralFound(f *testing.F) {
	const text = "Zürich's getURL(x_y) C++ 天気 ﬁne\u0301 a.b/c"
	f.Add(`"a b" OR "c" d* C++ 天* é_ü* "`, 0, 9)
	f.Add("ﬁ* ½ ǆ㈱ｶﾞ", 12, 22)
	w := searchtest.NewWorld(f, embedded)
	w.Put(searchtest.File{Path: "a", Text: text})
	access := w.Access()
	f.Fuzz(func(t *testing.T, q string, from, to int) {
		request := query.SearchRequest{Q: "x" + q, Exclude: q[:len(q)/8]}
		if _, err := w.Searcher.Search(t.Context(), access, request); err != nil && len(q) < retrieve.MaxQuery {
			t.Errorf("%q gave %v", q, err)
		}
		if runes := []rune(text); 0 <= from && from < to && to <= len(runes) {
			literal := query.GrepRequest{Pattern: string(runes[from:to]), Literal: true, IgnoreCase: len(q)%2 == 0}
			if page, err := w.Searcher.Grep(t.Context(), access, literal); err != nil || len(page.Matches) != 1 {
				t.Errorf("%+v gave %v, %v", literal, page, err)
			}
		}
	})
}
