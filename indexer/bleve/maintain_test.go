package bleve

import (
	"fmt"
	"path/filepath"
	"testing"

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
