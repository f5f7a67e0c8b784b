package bleve

import (
	"context"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"inseam/indexer"
	"inseam/indexer/analysis"
	"inseam/indexer/passage"
	"inseam/storage"
)

// Terms that share their first eight bytes, or are a prefix of another, meet the sort's ties.
var preparedWords = []string{"a", "ab", "abcdefg", "abcdefgh", "abcdefghi", "abcdefghj", "zebra", "über", "漢字"}

func TestPreparedDocumentsRankAsOthersDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	plain, mixed := open(t, New(t.TempDir(), nil)), open(t, New(t.TempDir(), nil))
	defer plain.Close()
	defer mixed.Close()
	var documents, given []indexer.Document
	for id := 1; id <= 600; id++ {
		var text strings.Builder
		for range random.IntN(8) {
			fmt.Fprint(&text, preparedWords[random.IntN(len(preparedWords))], " ")
		}
		d := document(id, text.String())
		d.Path, d.Stamp = fmt.Sprint(id), 1
		documents = append(documents, d)
		switch id % 3 {
		case 0:
			mixed.Prepare(t.Context(), d)
			d.Analyze = func(context.Context, *analysis.Analyzer) (passage.Layout, error) { return nil, storage.ErrDamaged }
		case 1:
			earlier := document(id, "zebra zebra")
			earlier.Path = d.Path
			mixed.Prepare(t.Context(), earlier)
		}
		if given = append(given, d); id%100 == 0 {
			mixed.prepared.idle = nil // The next analyzer numbers its terms in another way.
		}
	}
	must(t, plain.Apply(t.Context(), indexer.Batch{Put: documents}))
	must(t, mixed.Apply(t.Context(), indexer.Batch{Put: given}))
	for _, word := range preparedWords {
		term := analysis.Tokens([]byte(word))[0].Term
		if want, got := hitsOf(t, plain, term), hitsOf(t, mixed, term); len(want) == 0 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %d hits differ from the %d of unprepared documents", word, len(got), len(want))
		}
	}
	if left := len(mixed.prepared.documents); left != 200 {
		t.Errorf("%d prepared documents are left, want the 200 that no batch had", left)
	}
}

func TestWhatNoBatchTakesIsDroppedHoweverSmallTheBatches(t *testing.T) {
	x := open(t, New(t.TempDir(), nil))
	defer x.Close()
	x.Prepare(t.Context(), document(1, "saved again before it was indexed"))
	for _, a := range x.prepared.documents {
		a.at = a.at.Add(-2 * preparedLife)
	}
	next := document(2, "another")
	next.Path = "other"
	must(t, x.Apply(t.Context(), indexer.Batch{Put: []indexer.Document{next}}))
	if len(x.prepared.documents) != 0 || x.prepared.bytes != 0 {
		t.Errorf("%d bytes are still held", x.prepared.bytes)
	}
}
