package storage

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/dgraph-io/badger/v4"
)

func TestARestingStoreReadsWritesAndRewritesNothing(t *testing.T) {
	f := newFixture(t)
	count := func() uint64 {
		n, err := Look(f.Store, func(v *View) (uint64, error) { return v.number(numberKey("test")) })
		if err != nil {
			t.Fatal(err)
		}
		return n
	}
	for round := range uint64(3) {
		err := f.Commit(t.Context(), Interactive, func(tx *Tx) error { tx.increment(numberKey("test")); return nil })
		if err = errors.Join(err, f.flushMemTables()); err != nil {
			t.Fatal(err)
		}
		tables := filesOf(filepath.Join(f.dir, badgerDir), ".sst")
		if !f.rest() || count() != round+1 {
			t.Fatalf("round %d: resting is %v, and the count %d", round, f.resting != nil, count())
		}
		if now := filesOf(filepath.Join(f.dir, badgerDir), ".sst"); !slices.Equal(now, tables) {
			t.Errorf("the tables %v became %v", tables, now)
		}
		if err := f.db.Update(func(txn *badger.Txn) error { return txn.Delete(newKey(keyFlush)) }); !errors.Is(err, badger.ErrBlockedWrites) {
			t.Errorf("Badger is not at rest: a write gives %v", err)
		}
	}
}

func TestARestLosesNothingHoweverItEnds(t *testing.T) {
	gone := noise(7, 2000)
	for name, end := range map[string]func(f *fixture) *fixture{
		"kill": func(f *fixture) *fixture {
			dir := f.TempDir()
			f.must(os.CopyFS(dir, os.DirFS(f.dir)))
			return openFixture(f.T, dir)
		},
		"backup": func(f *fixture) *fixture {
			dir := f.TempDir()
			var backup bytes.Buffer
			f.must(errors.Join(f.Backup(f.Context(), &backup), Restore(f.Context(), dir, &backup)))
			return openFixture(f.T, dir)
		},
		"close": func(f *fixture) *fixture { f.must(f.Close()); f.open(f.dir); return f },
		"sweep": func(f *fixture) *fixture { return f },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.put("kept", "text")
			if f.remove(f.put("gone", gone)); !f.rest() {
				t.Fatal("the store does not rest")
			}
			f = end(f)
			if f.must(f.Sweep(t.Context())); f.text("kept") != "text" || f.sound().Records != 1 || f.onDisk(gone) {
				t.Errorf("kept is %q; the deleted text is on the disk: %v", f.text("kept"), f.onDisk(gone))
			}
		})
	}
}
