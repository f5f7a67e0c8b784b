package bleve

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"inseam/indexer"
)

func TestAClosedIndexKeepsNoFileThatWasMergedAway(t *testing.T) {
	e := New(t.TempDir(), nil)
	x := open(t, e)
	for id := 1; id <= 4; id++ {
		must(t, x.Apply(t.Context(), indexer.Batch{Put: []indexer.Document{document(id, fmt.Sprint("note word", id))}}))
		<-x.lastBatch
	}
	must(t, x.scorch.ForceMerge(t.Context(), nil))
	must(t, x.Apply(t.Context(), indexer.Batch{Checkpoint: []byte("last")}))
	must(t, x.Close())
	files, err := filepath.Glob(filepath.Join(e.path(1), "*.zap"))
	must(t, err)
	if len(files) != 1 {
		t.Errorf("one segment has the files %q", files)
	}
	x = open(t, e)
	defer x.Close()
	if hits := hitsOf(t, x, "note"); len(hits) != 4 {
		t.Errorf("%d hits, want 4", len(hits))
	}
}

func TestMergesWaitForASyncUnlessItMakesManySegments(t *testing.T) {
	x := open(t, New(t.TempDir(), nil))
	defer x.Close()
	segments := func() int {
		count, _, _, err := x.purgeState()
		must(t, err)
		return count
	}
	id := 0
	growTo := func(count int) {
		for segments() < count {
			id++
			large := document(id, "wren\n")
			large.Size = minShare
			x.persister.hurry()
			must(t, x.Apply(t.Context(), indexer.Batch{Put: []indexer.Document{large}}))
			<-x.lastBatch
			if id > 4*mostWaiting {
				t.Fatalf("%d batches left %d segments", id, segments())
			}
		}
	}
	awaitMerge := func(after string) {
		for deadline := time.Now().Add(time.Minute); segments() >= mostWaiting/2; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%d segments stay after %s", segments(), after)
			}
		}
	}
	growTo(mostWaiting - 1)
	x.Rest()
	awaitMerge("the sync")
	growTo(mostWaiting / 2)
	x.lastBulk.Store(new(time.Now().Add(-bulkOver)))
	awaitMerge("a sync without a rest")
	growTo(mostWaiting - 1)
	id++
	must(t, x.Apply(t.Context(), indexer.Batch{Put: []indexer.Document{document(id, "wren\n")}}))
	awaitMerge("one too many")
	if hits := len(hitsOf(t, x, "wren")); hits != id {
		t.Errorf("%d of %d documents are found", hits, id)
	}
}
