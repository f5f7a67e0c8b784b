package storage

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"inseam/storage/blob"
	"inseam/storage/model"
)

func TestARestoredBackupIsTheStoreUnderANewEpoch(t *testing.T) {
	f := newFixture(t)
	large := noise(1, 3<<20)
	f.put("large", large)
	sealed := f.Seal("credential", []byte("secret"))
	var backup bytes.Buffer
	f.must(f.Backup(t.Context(), &backup))
	whole := backup.Bytes()

	dir := filepath.Join(t.TempDir(), "data")
	flipped := bytes.Clone(whole)
	flipped[len(flipped)/2] ^= 1
	for name, bad := range map[string][]byte{"cut": whole[:len(whole)-1], "cut early": whole[:20], "flipped": flipped, "other": []byte("hello")} {
		if err := Restore(t.Context(), dir, bytes.NewReader(bad)); !errors.Is(err, model.Invalid) {
			t.Errorf("a %s file gives %v", name, err)
		}
	}
	f.must(Restore(t.Context(), dir, bytes.NewReader(whole)))
	if err := Restore(t.Context(), dir, bytes.NewReader(whole)); !errors.Is(err, model.Conflict) {
		t.Errorf("restoring over a store gives %v", err)
	}
	restored := openFixture(t, dir)
	plain, err := restored.Unseal("credential", sealed)
	restored.sound()
	if restored.text("large") != large || string(plain) != "secret" || restored.Epoch() == f.Epoch() {
		t.Errorf("unsealed %q (%v), epochs %d and %d", plain, err, f.Epoch(), restored.Epoch())
	}
}

func TestDamageIsFoundAndIsNeverWrongText(t *testing.T) {
	f := newFixture(t)
	text := noise(2, 4000)
	r := f.put("a", text)
	f.put("b", noise(3, 100<<10)) // Damage in a table's last block would keep it from opening.
	f.must(f.Close())
	for name, data := range contents(t, f.dir) {
		if at := strings.Index(data, text[2000:2016]); at >= 0 {
			f.must(os.WriteFile(name, []byte(data[:at]+"DAMAGE"+data[at+6:]), 0o600))
		}
	}
	f.open(f.dir)
	_, readErr := Look(f.Store, func(v *View) ([]byte, error) { return v.BlobBytes(r.Text) })
	report, err := f.Verify(t.Context())
	f.must(err)
	if !errors.Is(readErr, blob.ErrDamaged) || len(report.Faults) != 1 || !strings.Contains(report.Faults[0], ".sst is damaged") {
		t.Errorf("reading gives %v, and the report is %+v", readErr, report)
	}
	_, putErr := f.tryPut("c", "more")
	for _, err := range []error{putErr, f.Backup(t.Context(), io.Discard), f.Sweep(t.Context())} {
		if !errors.Is(err, model.ErrDamaged) {
			t.Errorf("work on a damaged store gives %v", err)
		}
	}
}

func TestVerifyFindsWrongCounters(t *testing.T) {
	f := newFixture(t)
	r := f.put("a", "text")
	f.commit(func(tx *Tx) error { tx.count(r.Space(), Counts{Indexed: 1}, 1); return nil })
	if report, err := f.Verify(t.Context()); err != nil || len(report.Faults) != 1 {
		t.Errorf("the report is %+v (%v)", report, err)
	}
}
