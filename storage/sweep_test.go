package storage

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"inseam/storage/model"
)

// noise is bytes that do not compress, and so can be found in the store's files.
func noise(seed byte, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return string(data)
}

func (f *fixture) onDisk(text string) bool {
	for _, data := range contents(f.T, f.dir) {
		if strings.Contains(data, text[len(text)/2:][:16]) {
			return true
		}
	}
	return false
}

func TestWhatIsDeletedLeavesTheDisk(t *testing.T) {
	f := newFixture(t)
	small, large, kept := noise(1, 2000), noise(2, 3<<20+100), noise(3, 2000)
	old := f.put("old", large)
	f.put("kept", kept)
	f.must(f.Close())
	f.open(f.dir)
	recent := f.put("recent", small)
	if !f.onDisk(small) || !f.onDisk(large) {
		t.Fatal("the test cannot see the bytes")
	}
	f.remove(old)
	f.remove(recent)
	f.must(f.Sweep(t.Context()))
	if f.onDisk(small) || f.onDisk(large) || f.text("kept") != kept {
		t.Errorf("left on disk: small %v, large %v", f.onDisk(small), f.onDisk(large))
	}

	f.commit(func(tx *Tx) error { return tx.RemoveHost(f.host.ID) })
	f.must(f.Sweep(t.Context()))
	if f.onDisk(kept) || f.sound().Records != 0 {
		t.Error("a removed host's text is left")
	}
}

func TestASweepThatWasCutShortIsCompactedByTheNext(t *testing.T) {
	f := newFixture(t)
	text := noise(5, 2000)
	r := f.put("a", text)
	f.remove(r)
	// The disk fills up between the removal of the blob and the compaction.
	f.askedForRoom = func() {
		if !f.hasBlob(r.Text) {
			f.free.Store(0)
		}
	}
	if err := f.Sweep(t.Context()); !errors.Is(err, model.ErrDiskFull) || !f.onDisk(text) {
		t.Fatalf("the first sweep gives %v", err)
	}
	f.askedForRoom = nil
	f.free.Store(1 << 40)
	f.must(f.Sweep(t.Context()))
	if f.onDisk(text) {
		t.Error("the text is left on the disk")
	}
}

func TestAViewDuringASweepDelaysARemovalButDoesNotPreventIt(t *testing.T) {
	f := newFixture(t)
	text := noise(6, 2000)
	r := f.put("a", text)
	// Tables on either side keep a later compaction away from the blob.
	for i := range 60 {
		f.put(fmt.Sprint(i), noise(byte(10+i), 200<<10))
	}
	early := f.View()
	f.remove(r)
	// The first sweep is stopped once it has removed the blob.
	ctx, stop := context.WithCancel(t.Context())
	f.askedForRoom = func() {
		if !f.hasBlob(r.Text) {
			stop()
		}
	}
	err := f.Sweep(ctx)
	if tables, _ := filepath.Glob(filepath.Join(f.dir, badgerDir, "*.sst")); !errors.Is(err, context.Canceled) || len(tables) > 0 {
		t.Errorf("the sweep gives %v, and made %d tables with the blob in view", err, len(tables))
	}
	if data, err := early.BlobBytes(r.Text); err != nil || string(data) != text {
		t.Errorf("the view lost the blob: %v", err)
	}
	early.Close()
	f.must(f.Sweep(t.Context()))
	if f.onDisk(text) {
		t.Error("the text is left on the disk")
	}
}

func TestVersionsForwardsAndChangesExpire(t *testing.T) {
	f := newFixture(t)
	text := noise(4, 2000)
	r := f.put("a", text)
	f.commit(func(tx *Tx) error { tx.KeepVersion(r, "agent", "", Result{}); tx.DeleteRecord(r); return nil })
	sweepAfter := func(d time.Duration) {
		f.skew.Store(int64(d))
		f.must(f.Sweep(t.Context()))
	}
	sweepAfter(model.VersionLife - time.Hour)
	if f.sound().Versions != 1 {
		t.Error("the version went early")
	}
	sweepAfter(model.VersionLife + time.Hour)
	if f.sound().Versions != 0 || f.onDisk(text) || f.Counts(r.Space()).Bytes != 0 {
		t.Error("the version or its space is left")
	}
	if changes, err := f.changes(0); len(changes) != 2 {
		t.Errorf("the log was trimmed ahead of its follower: %v", err)
	}

	f.Followed(r.Network, 2)
	sweepAfter(forwardLife + time.Hour)
	f.put("b", "later")
	v := f.View()
	defer v.Close()
	_, timeErr := v.SeqBefore(r.Network, time.Now().Add(-time.Hour))
	_, seqErr := f.changes(0)
	if !errors.Is(timeErr, ErrTrimmed) || !errors.Is(seqErr, ErrTrimmed) {
		t.Errorf("an old time gives %v, an old position %v", timeErr, seqErr)
	}
	seq, err := v.SeqBefore(r.Network, f.now().Add(-time.Hour))
	if known, _ := v.Knows(r.Host, "a"); known || seq != 2 || err != nil {
		t.Errorf("the forward is left: %v; a recent time gives %d, %v", known, seq, err)
	}
}

func TestASweepNeverTakesABlobThatIsBeingReused(t *testing.T) {
	f := newFixture(t)
	var sweeping sync.WaitGroup
	done := make(chan struct{})
	sweeping.Go(func() {
		for {
			select {
			case <-done:
				return
			default:
				if err := f.sweeper.sweepBlobs(t.Context()); err != nil {
					t.Error(err)
				}
			}
		}
	})
	defer sweeping.Wait()
	defer close(done)
	for i := range 300 {
		text := noise(byte(i%2), 70<<10) + fmt.Sprint(i%3) // These share blocks.
		f.put("a", text)
		if f.text("a") != text {
			t.Fatalf("round %d has other text", i)
		}
	}
}
