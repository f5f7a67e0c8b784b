//go:build integration

package storage

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	"inseam/storage/model"
)

// On a disk of this size, a compaction of twice the floor comes due near the end.
func TestDocumentsThatFillADiskLeaveRoomToCompactThem(t *testing.T) {
	disk := t.TempDir()
	if err := syscall.Mount("none", disk, "tmpfs", 0, "size=620m"); err != nil {
		t.Fatalf("this test mounts a tmpfs, and so needs root: %v", err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(disk, syscall.MNT_DETACH) })
	f := openFixture(t, disk)
	f.freeSpace = freeSpace
	var err error
	f.host, err = f.AddHost(t.Context(), model.Host{Network: f.Directory().Networks()[0].ID, Name: "notes", Kind: "folder"})
	f.must(err)
	text, n := noise(1, 200<<10), 0
	for ; err == nil; n++ {
		_, err = f.tryPut(fmt.Sprint(n), fmt.Sprint(n, text))
		for slices.ContainsFunc(f.db.Levels(), compactionDue) {
			time.Sleep(10 * time.Millisecond)
		}
	}
	if !errors.Is(err, ErrDiskFull) || n < 500 || f.text("0") != fmt.Sprint(0, text) {
		t.Errorf("document %d gives %v", n, err)
	}
}
