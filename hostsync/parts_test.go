package hostsync

import (
	"crypto/sha256"
	"strings"
	"testing"

	"inseam/indexer/extract"
	"inseam/storage"
	"inseam/storage/model"
)

var longText = strings.Repeat("a quiet pond\n", extract.MaxWholeText/10)

func (f *fixture) putRecord(r *model.Record) {
	f.Helper()
	f.must(f.store.Commit(f.Context(), storage.Control, func(tx *storage.Tx) error { return tx.PutRecord(r) }))
}

func TestRepairStoresTheLostPartOfALongText(t *testing.T) {
	f := newFixture(t, files{"a.log": longText})
	whole := f.record("a.log")
	parts, err := storage.Look(f.store, func(v *storage.View) ([]*model.Record, error) { return v.Parts(whole, 3) })
	f.must(err)
	parts[2].Text = model.BlobKey{1}
	f.putRecord(parts[2])

	f.must(f.Repair(t.Context(), whole))
	v := f.store.View()
	defer v.Close()
	text, err := v.Text(whole)
	f.must(err)
	if all, err := text.Range(0, text.Size()); string(all) != longText {
		t.Errorf("it has %d of %d bytes (%v)", len(all), len(longText), err)
	}
}

func TestATextThatWasStoredWholeKeepsItsETagInParts(t *testing.T) {
	f := newFixture(t, files{"a.log": longText})
	r := f.record("a.log")
	r.HasMembers, r.Partial, r.KeptTag, r.Digest = false, false, "", sha256.Sum256([]byte(longText))
	f.putRecord(r)
	f.sync()
	if now := f.record("a.log"); !now.InParts() || now.ETag() != r.ETag() {
		t.Errorf("the etag was %s, and the record is %+v", r.ETag(), now)
	}
}
