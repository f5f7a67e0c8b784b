package hostsync

import (
	"slices"
	"sync"
	"testing"

	"inseam/storage"
)

func TestAChangedReaderRereadsOnlyItsFilesOnceTheHostIsBack(t *testing.T) {
	content := files{"old.md": "read by an earlier version", "new.txt": "read by this one"}
	f := newFixture(t, content)
	old := *f.record("old.md")
	current := old.Extractor
	old.Extractor = "markdown/0"
	f.must(f.store.Commit(f.Context(), storage.Control, func(tx *storage.Tx) error { return tx.PutRecord(&old) }))

	f.rename(".", "../away")
	f.restart()
	if f.Sync(f.Context(), f.host.ID) == nil {
		t.Fatal("a host that is off was synced")
	}
	f.expect(content)

	var mu sync.Mutex
	var opened []string
	f.before.Store(new(func(call, path string) error {
		mu.Lock()
		defer mu.Unlock()
		if _, isDocument := content[path]; call == "open" && isDocument {
			opened = append(opened, path)
		}
		return nil
	}))
	f.rename("../away", ".")
	f.sync()
	f.expect(content)
	if got := f.record("old.md").Extractor; got != current || !slices.Equal(opened, []string{"old.md"}) {
		t.Errorf("opened %q, and the reader is %s", opened, got)
	}
}
