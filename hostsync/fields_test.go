package hostsync

import (
	"testing"

	"inseam/storage"
)

func TestNotesOfFormat1LoseTitlesFromLaterHeadings(t *testing.T) {
	titles := files{"later.md": "", "opening.md": "Plan"}
	f := newFixture(t, files{"later.md": "Some words.\n\n## Details\n", "opening.md": "# Plan\n"})
	for path := range titles {
		old := *f.record(path)
		old.Title, old.Fields = "Details", ""
		f.must(f.store.Commit(f.Context(), storage.Control, func(tx *storage.Tx) error { return tx.PutRecord(&old) }))
	}
	records, err := withFields(f.store, f.host.Network, 0)
	if err != nil || len(records) != len(titles) {
		t.Fatalf("got %v, %v", records, err)
	}
	for _, r := range records {
		if r.Title != titles[r.Path] {
			t.Errorf("%s has the title %q", r.Path, r.Title)
		}
	}
}
