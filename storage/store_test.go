package storage

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"inseam/storage/blob"
	"inseam/storage/kv"
	"inseam/storage/model"
)

// fixture is a store with one host, a clock that can be moved and a disk that can
// be filled.
type fixture struct {
	*testing.T
	*Store
	host       *model.Host
	skew, free atomic.Int64
	// askedForRoom, if set, runs at each look at the disk.
	askedForRoom func()
}

func newFixture(t *testing.T) *fixture {
	f := openFixture(t, t.TempDir())
	var err error
	f.host, err = f.PutHost(t.Context(), model.Host{Network: f.Directory().Networks()[0].ID, Name: "notes", Kind: "folder"})
	f.must(err)
	return f
}

func openFixture(t *testing.T, dir string) *fixture {
	f := &fixture{T: t}
	f.free.Store(1 << 40)
	f.open(dir)
	t.Cleanup(func() { f.free.Store(1 << 40); f.must(f.Close()) })
	f.host = f.Directory().HostNamed(f.Directory().Networks()[0].ID, "notes")
	return f
}

func (f *fixture) open(dir string) {
	var err error
	f.Store, err = Open(dir, Options{
		Create: true,
		Now:    func() time.Time { return time.Now().Add(time.Duration(f.skew.Load())) },
		FreeSpace: func(string) (uint64, error) {
			if f.askedForRoom != nil {
				f.askedForRoom()
			}
			return uint64(f.free.Load()), nil
		},
	})
	f.must(err)
}

// killed opens a copy of the files as they are now.
func (f *fixture) killed() *fixture {
	dir := f.TempDir()
	f.must(os.CopyFS(dir, withoutLocks{os.DirFS(f.dir)}))
	return openFixture(f.T, dir)
}

// withoutLocks leaves out the lock files, which Windows lets nobody read.
type withoutLocks struct{ fs.FS }

func (w withoutLocks) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(w.FS, name)
	return slices.DeleteFunc(entries, isLock), err
}

func isLock(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), "lock") }

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) commit(apply func(*Tx) error) {
	f.Helper()
	f.must(f.Commit(f.Context(), Interactive, apply))
}

func (f *fixture) tryPut(path, text string) (*model.Record, error) {
	r := &model.Record{Host: f.host.ID, Path: path, Size: int64(len(text)), Digest: sha256.Sum256([]byte(text))}
	claim := f.Claim(SourceKey(f.host.Network, r.Digest))
	defer claim.Release()
	r.Text, r.Source = claim.Key, claim.Key
	if !claim.Stored {
		if err := claim.Stage(f.Context(), Bulk, PackSource([]byte(text))); err != nil {
			return nil, err
		}
	}
	return r, f.Commit(f.Context(), Bulk, func(tx *Tx) error { tx.PutBlob(claim); return tx.PutRecord(r) })
}

func (f *fixture) put(path, text string) *model.Record {
	f.Helper()
	r, err := f.tryPut(path, text)
	f.must(err)
	return r
}

func (f *fixture) remove(r *model.Record) {
	f.commit(func(tx *Tx) error { tx.DeleteRecord(r); return nil })
}

func (f *fixture) text(path string) string {
	f.Helper()
	v := f.View()
	defer v.Close()
	r, err := v.RecordAt(f.host.ID, path)
	f.must(err)
	if r == nil {
		return "(none)"
	}
	data, err := v.BlobBytes(r.Text)
	f.must(err)
	return string(data)
}

func (f *fixture) hasBlob(k model.BlobKey) bool {
	_, err := Look(f.Store, func(v *View) (*blob.Reader, error) { return v.Blob(k) })
	return err == nil
}

func (f *fixture) sound() *Report {
	f.Helper()
	report, err := f.Verify(f.Context())
	f.must(err)
	if len(report.Faults) > 0 {
		f.Errorf("faults: %q", report.Faults)
	}
	return report
}

func (f *fixture) changes(after uint64) (changes []Change, err error) {
	v := f.View()
	defer v.Close()
	err = v.Changes(f.host.Network, after, func(ch Change) bool { changes = append(changes, ch); return true })
	return changes, err
}

// contents maps every file below dir to its bytes.
func contents(t *testing.T, dir string) map[string]string {
	all := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !isLock(entry) {
			var data []byte
			data, err = os.ReadFile(path)
			all[path] = string(data)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestAFollowerMissesNoChangeOfManyWriters(t *testing.T) {
	f := newFixture(t)
	const writers, each = 8, 25
	var all sync.WaitGroup
	defer all.Wait()
	for w := range writers {
		all.Go(func() {
			for i := range each {
				if _, err := f.tryPut(fmt.Sprint(w, "/", i), fmt.Sprint("text ", i)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	seen := map[model.RecordID]bool{}
	for seq := uint64(0); seq < writers*each; {
		head, moved := f.Head(f.host.Network)
		if head <= seq {
			<-moved
		}
		changes, err := f.changes(seq)
		f.must(err)
		for _, ch := range changes {
			if seq++; ch.Seq != seq {
				t.Fatalf("change %d came in place of %d", ch.Seq, seq)
			}
			seen[ch.Record] = true
		}
	}
	all.Wait()
	if counts := f.Counts(model.Space{Host: f.host.ID}); len(seen) != writers*each || counts.Indexed != writers*each || f.sound().Blobs != each {
		t.Errorf("%d records seen, counts %+v, report %+v", len(seen), counts, f.sound())
	}
}

func TestAFailedCommitChangesNothing(t *testing.T) {
	f := newFixture(t)
	for name, end := range map[string]func(*Tx) error{
		"an error":  func(*Tx) error { return model.Invalid },
		"a panic":   func(*Tx) error { panic("oops") },
		"too large": func(tx *Tx) error { NewTable[string]("t").Put(tx, "k", strings.Repeat("x", kv.MaxValue)); return nil },
	} {
		err := f.Commit(t.Context(), Control, func(tx *Tx) error {
			_, err := tx.AddNetwork("work")
			return errors.Join(err, tx.PutRecord(&model.Record{Host: f.host.ID, Path: "a"}), end(tx))
		})
		if head, _ := f.Head(f.host.Network); err == nil || head != 0 || f.sound().Records != 0 || f.Directory().NetworkNamed("work") != nil {
			t.Errorf("%s: %v, with head %d", name, err, head)
		}
	}
}

func TestEitherUnicodeSpellingFindsADocument(t *testing.T) {
	f := newFixture(t)
	const nfc, nfd, mixed = "\u00fc/\u00e9", "u\u0308/e\u0301", "\u00fc/e\u0301"
	spell := func(path string) string {
		got, err := Look(f.Store, func(v *View) (string, error) { return v.Spelling(f.host.ID, path) })
		f.must(err)
		return got
	}
	f.put(mixed, "x")
	if spell(nfc) != mixed || spell(nfd) != mixed {
		t.Errorf("found %+q and %+q", spell(nfc), spell(nfd))
	}
	f.put(nfc, "y")
	if spell(nfc) != nfc || spell(mixed) != mixed {
		t.Error("the exact spelling does not come first")
	}
}

func TestOpenRefusesWhatItCannotUse(t *testing.T) {
	f := newFixture(t)
	if _, err := Open(f.dir, Options{}); !errors.Is(err, ErrLocked) {
		t.Errorf("a second Open gives %v", err)
	}
	missing := filepath.Join(t.TempDir(), "missing")
	if _, err := Open(missing, Options{}); !errors.Is(err, model.NotFound) || !strings.Contains(err.Error(), missing) {
		t.Errorf("no store gives %v", err)
	}
	newer := t.TempDir()
	f.must(writeFormat(newer, Format()+1))
	if _, err := Open(newer, Options{Create: true}); err == nil || !strings.Contains(err.Error(), "newer release") || len(contents(t, newer)) != 1 {
		t.Errorf("a newer store gives %v, and has %d files", err, len(contents(t, newer)))
	}
}

func TestEmptyLogsOfACrashDoNotStopTheStore(t *testing.T) {
	f := newFixture(t)
	f.put("a", "text")
	f.must(f.Close())
	for _, name := range []string{"00009.mem", "000009.vlog"} {
		f.must(os.WriteFile(filepath.Join(f.dir, badgerDir, name), nil, 0o600))
	}
	f.open(f.dir)
	if f.text("a") != "text" {
		t.Error("the text is gone")
	}
}

func TestMigrationsRunInOrderAndResumeAfterAFailure(t *testing.T) {
	f := newFixture(t)
	f.must(f.Close())
	defer func(real []migration) { migrations = real }(migrations)
	var ran []int
	step := func(n int) migration {
		return func(context.Context, *Store) error {
			if ran = append(ran, n); len(ran) == 2 {
				return errors.New("cut")
			}
			return nil
		}
	}
	migrations = append(migrations[:len(migrations):len(migrations)], step(1), step(2))
	if _, err := Open(f.dir, Options{}); err == nil {
		t.Fatal("the failure was not reported")
	}
	f.open(f.dir)
	if format, _ := readFormat(f.dir); fmt.Sprint(ran) != "[1 2 2]" || format != Format() {
		t.Errorf("ran %v, to format %d", ran, format)
	}
}

func TestAFullDiskRefusesDocumentsBeforeRevocations(t *testing.T) {
	f := newFixture(t)
	f.put("a", "text")
	f.free.Store(kv.DocumentFloor - 1)
	_, err := f.tryPut("b", "more")
	if control := f.Commit(t.Context(), Control, func(*Tx) error { return nil }); !errors.Is(err, model.ErrDiskFull) || control != nil || f.text("a") != "text" {
		t.Errorf("a document gives %v, a small change %v", err, control)
	}
}
