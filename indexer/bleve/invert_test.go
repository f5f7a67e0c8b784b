package bleve

import (
	"math/rand/v2"
	"strings"
	"testing"

	"inseam/indexer"
	"inseam/indexer/analysis"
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
