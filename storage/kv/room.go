package kv

import (
	"fmt"

	"inseam/storage/model"
)

// Badger writes through memory maps, so a full disk would end the process. These
// floors of free space keep room for its flushes and the index's merges. Documents
// also leave room for the compaction that they bring on.
const (
	DocumentFloor = 128 << 20
	controlFloor  = 40 << 20
	// OpenFloor is what Badger touches when it opens and answers reads.
	OpenFloor = 1 << 20
)

// Disk returns how many bytes a disk has left.
type Disk func() (uint64, error)

// Need fails with ErrDiskFull if fewer bytes are free. A file system that cannot
// tell is not held up for it.
func (d Disk) Need(bytes uint64) error {
	if free, err := d(); err == nil && free < bytes {
		return model.Unavailable.Errorf("%w (%d MB free, %d MB needed); syncs and writes go on once there is room",
			model.ErrDiskFull, free>>20, bytes>>20)
	}
	return nil
}

// Admit says why a commit would be refused now. A damaged database takes no more
// documents, since the compactions that they bring on would spread the damage.
func (db *DB) Admit(priority Priority) error {
	switch {
	case priority == Control:
		return db.disk.Need(controlFloor)
	case db.damaged.Load():
		return fmt.Errorf("no more documents are stored: %w", model.ErrDamaged)
	}
	return db.disk.Need(DocumentFloor + db.compactionSize())
}

// compactionSize is what Badger's largest compaction writes before it deletes anything.
// Blobs' keys are hashes, so that is all of level 0 and of the level that it joins.
func (db *DB) compactionSize() (size uint64) {
	for _, l := range db.badger.Levels() {
		if l.Level == 0 || l.IsBaseLevel {
			size += uint64(l.Size)
		}
	}
	return size
}
