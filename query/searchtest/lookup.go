package searchtest

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"inseam/indexer"
	"inseam/storage/model"
)

func aLookupScoresAsTheRankingDoes(t *testing.T, w *World) {
	files := []File{{Path: "none", Text: "gull"}}
	for n := range 200 {
		text := strings.Repeat("duck ", 1+n%7) + strings.Repeat("pond ", n%3) + fmt.Sprint("n", n)
		if n%40 == 0 {
			text += " heron"
		}
		files = append(files, File{Path: fmt.Sprint(n), Text: text})
	}
	var ids []model.RecordID
	for _, record := range w.Commit(files...) {
		ids = append(ids, record.ID)
	}
	w.Wait()
	view, err := w.Indexer.View(t.Context(), w.Network, w.Access().Spaces(model.Search))
	w.Must(err)
	defer view.Close()
	rank := func(first int, words ...string) (*indexer.Ranking, []indexer.Hit) {
		var clauses []indexer.Clause
		for _, word := range words {
			clauses = append(clauses, indexer.Clause{Terms: []string{word}, Weight: 1})
		}
		ranking, err := view.Rank(t.Context(), clauses, indexer.Filter{})
		w.Must(err)
		hits, err := ranking.Next(t.Context(), first)
		w.Must(err)
		return ranking, hits
	}
	for _, words := range [][]string{{"heron", "duck", "pond"}, {"swan"}} {
		_, all := rank(len(ids), words...)
		want := map[model.RecordID]float64{}
		for _, hit := range all {
			want[hit.ID] = hit.Score
		}
		// So few first hits let an engine skip the common words in the other documents.
		ranking, _ := rank(2, words...)
		for _, some := range [][]model.RecordID{ids[:50], ids} {
			hits, err := ranking.Lookup(t.Context(), some)
			if err != nil || len(hits) != len(some) {
				t.Fatalf("%q: %d hits for %d documents, %v", words, len(hits), len(some), err)
			}
			for _, hit := range hits {
				if math.Abs(hit.Score-want[hit.ID]) > 1e-5*want[hit.ID] {
					t.Errorf("%q: document %d scores %v, and %v in the ranking", words, hit.ID, hit.Score, want[hit.ID])
				}
			}
		}
	}
}
