package searchtest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"inseam/query"
)

func anAbsentIdentifierFindsNoOther(t *testing.T, w *World) {
	w.Put(texts(
		"paid", "Invoice INV-20931 is paid", "amount", "The rent is 20933 a year", "apart", "INV no. 77120",
		"flush", "def flush_write_buffer()", "fused", "the readahead window", "price", "It costs 18450",
	)...)
	for _, q := range []string{"INV-20932", "inv20932", "INV-20933", "INV20933", "flush_window", "flushWindow", "20931-20933"} {
		result := w.Search(query.SearchRequest{Q: q})
		if len(result.Hits) > 0 || len(result.Unmatched) != 1 || result.Unmatched[0].Word != q {
			t.Errorf("%q found %q with %v unmatched", q, Paths(result), result.Unmatched)
		}
		wantSet(t, q+" by time", Paths(w.Search(query.SearchRequest{Q: q, Sort: query.Newest})))
	}
	for q, want := range map[string]string{
		"INV20931": "paid", "INV-77120": "apart", "flushWriteBuffer": "flush", "flush_write_bufer": "flush",
		"read_ahead": "fused", "18,450.00": "price", "invoice 20932": "paid",
	} {
		wantSet(t, q, w.Find(q), want)
	}
}

func aQuestionIsRankedByItsSubject(t *testing.T, w *World) {
	w.Put(texts(
		"aside", "I would say that lunch is late", "subject", "The budget is fixed for spring", "other", "A budget needs many more long lines than these",
		"third", "Nothing here", "fourth", "Nor here",
	)...)
	for q, first := range map[string]string{"What did they say about the budget?": "subject", "say budget": "aside"} {
		if got := w.Find(q); len(got) != 3 || got[0] != first {
			t.Errorf("%q found %q, want %q first", q, got, first)
		}
	}
}

// An engine may skip what cannot be among the first hits, and must find the same ones.
func pagesAgreeWithTheWholeRanking(t *testing.T, w *World) {
	random := rand.New(rand.NewPCG(1, 2))
	frequent := rand.NewZipf(random, 1.2, 1, 300)
	words := func(n int) string {
		var text strings.Builder
		for range n {
			fmt.Fprintf(&text, "w%dx ", frequent.Uint64())
		}
		return text.String()
	}
	for batch := range 3 {
		var files []File
		for i := range 120 {
			// Each batch replaces some documents of the last, and has copies.
			files = append(files, File{Path: fmt.Sprint(100*batch + i), Text: words(5 + random.IntN(30)*random.IntN(60))})
			if i%10 == 0 {
				files = append(files, File{Path: fmt.Sprint("copy/", batch, "/", i), Text: files[len(files)-1].Text})
			}
		}
		w.Put(files...)
	}
	for i := range 40 {
		request := query.SearchRequest{Q: words(1+i%6) + fmt.Sprintf("w%dx", 10+random.IntN(100)), TopK: query.MaxTopK, Exclude: []string{"", "w9x"}[i%2]}
		all := w.Search(request).Hits
		request.TopK, request.Offset = 10, 10*(i%3)
		page, want := w.Search(request).Hits, all[min(request.Offset, len(all)):min(request.Offset+10, len(all))]
		if !slices.EqualFunc(page, want, func(a, b query.Hit) bool { return a.Record.ID == b.Record.ID && a.Score == b.Score }) {
			t.Errorf("%+v gives other hits than the whole ranking has there", request)
		}
	}
}
