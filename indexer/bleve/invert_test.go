package bleve

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"inseam/indexer"
	"inseam/indexer/analysis"
	"inseam/storage/model"
)

func TestEachTermFindsJustItsDocuments(t *testing.T) {
	// Terms that share their first eight bytes, or are a prefix of another, meet the sort's ties.
	words := []string{"ab", "abcdefg", "abcdefgj", "abcdefgh", "abcdefghk", "abcdefghj", "zebra", "über", "漢字"}
	random, want := rand.New(rand.NewPCG(1, 2)), map[string]int{}
	var documents []indexer.Document
	for id := 1; id <= 60; id++ {
		var text []string
		for _, n := range random.Perm(len(words))[:random.IntN(len(words))] {
			text = append(text, words[n])
			want[words[n]]++
		}
		documents = append(documents, document(id, strings.Join(text, " ")))
	}
	x := open(t, New(t.TempDir(), nil))
	defer x.Close()
	must(t, x.Apply(t.Context(), indexer.Batch{Put: documents}))
	for _, word := range words {
		if got := hitsOf(t, x, analysis.Tokens([]byte(word))[0].Term); len(got) != want[word] {
			t.Errorf("%s finds %d documents, want %d", word, len(got), want[word])
		}
	}
}

func TestPostingsAreReadBackFromEachKindOfContainer(t *testing.T) {
	const count = 3 * roaringMaxArray
	has := map[string]func(id int) bool{
		"always": func(int) bool { return true }, "runs": func(id int) bool { return id%100 < 7 },
		"dense": func(id int) bool { return id%2 == 0 }, "sparse": func(id int) bool { return id%50 == 0 },
	}
	want := map[string][]model.RecordID{}
	var documents []indexer.Document
	for id := 1; id <= count; id++ {
		// The long words are many enough for a second round of the radix sort.
		text := fmt.Sprintf("abcdefgh%dx", id)
		for word, holds := range has {
			if holds(id) {
				text, want[word] = text+" "+word, append(want[word], model.RecordID(id))
			}
		}
		documents = append(documents, document(id, text))
	}
	x := open(t, New(t.TempDir(), nil))
	defer x.Close()
	must(t, x.add(t.Context(), share{documents: func(yield func(*indexer.Document) bool) {
		for i := 0; i < count && yield(&documents[i]); {
			i++
		}
	}}, nil, indexer.Batch{}))
	view, err := x.View(t.Context(), []model.Space{space})
	must(t, err)
	defer view.Close()
	for word := range has {
		ranking, err := view.Rank(t.Context(), []indexer.Clause{{Terms: []string{word}, Weight: 1}}, indexer.Filter{})
		must(t, err)
		hits, err := ranking.Next(t.Context(), count)
		must(t, err)
		var got []model.RecordID
		for _, hit := range hits {
			got = append(got, hit.ID)
		}
		if slices.Sort(got); !slices.Equal(got, want[word]) {
			t.Errorf("%s finds %d documents, want %d", word, len(got), len(want[word]))
		}
	}
}

func TestSharesGiveEachDocumentOnce(t *testing.T) {
	documents := make([]indexer.Document, 1000)
	for i := range documents {
		documents[i].Size = minShare
	}
	var running sync.WaitGroup
	for _, s := range divide(documents) {
		running.Go(func() {
			for d := range s.documents {
				d.Stamp++
			}
		})
	}
	running.Wait()
	if i := slices.IndexFunc(documents, func(d indexer.Document) bool { return d.Stamp != 1 }); i >= 0 {
		t.Errorf("document %d was given %d times", i, documents[i].Stamp)
	}
}
