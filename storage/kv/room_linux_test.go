//go:build integration

package kv

import (
	"crypto/rand"
	"errors"
	"log/slog"
	"slices"
	"syscall"
	"testing"
	"time"

	"inseam/storage/model"

	"github.com/dgraph-io/badger/v4"
)

// On a disk of this size, a compaction of twice the floor comes due near the end.
func TestDocumentsThatFillADiskLeaveRoomToCompactThem(t *testing.T) {
	disk := t.TempDir()
	if err := syscall.Mount("none", disk, "tmpfs", 0, "size=620m"); err != nil {
		t.Fatalf("this test mounts a tmpfs, and so needs root: %v", err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(disk, syscall.MNT_DETACH) })
	db, err := Open(disk, func() (uint64, error) { return FreeSpace(disk) }, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	compactionDue := func(l badger.LevelInfo) bool { return l.Score >= 1 && (l.Level == 0 || l.Adjusted >= 1) }
	n := 0
	for ; err == nil; n++ {
		err = db.Commit(t.Context(), Bulk, func(tx *Tx) error { tx.Set(NewKey(Block).Text(rand.Text()), make([]byte, 200<<10)); return nil })
		for slices.ContainsFunc(db.badger.Levels(), compactionDue) {
			time.Sleep(10 * time.Millisecond)
		}
	}
	if checkErr := db.Check(t.Context()); !errors.Is(err, model.ErrDiskFull) || n < 500 || checkErr != nil {
		t.Errorf("document %d gives %v, and a check %v", n, err, checkErr)
	}
}
