package storage

import "inseam/storage/model"

// Badger writes through memory maps, so a full disk would end the process. These
// floors of free space keep room for its flushes and the index's merges. Documents
// also leave room for the compaction that they bring on.
const (
	documentFloor = 128 << 20
	controlFloor  = 40 << 20
	// openFloor is what Badger touches when it opens and answers reads.
	openFloor = 1 << 20
)

// ErrDiskFull is the cause of every refusal for lack of space.
var ErrDiskFull = model.Unavailable.Errorf("the server's disk is nearly full")

// Room fails with ErrDiskFull while there is too little space for documents.
func (s *Store) Room() error { return s.checkRoom(Interactive) }

func (s *Store) checkRoom(priority Priority) error {
	if priority == Control {
		return s.needRoom(controlFloor)
	}
	return s.needRoom(documentFloor + s.compactionSize())
}

// compactionSize is what Badger's largest compaction writes before it deletes anything.
// Blobs' keys are hashes, so that is all of level 0 and of the level that it joins.
func (s *Store) compactionSize() (size uint64) {
	if s.db == nil {
		return 0
	}
	for _, l := range s.db.Levels() {
		if l.Level == 0 || l.IsBaseLevel {
			size += uint64(l.Size)
		}
	}
	return size
}

func (s *Store) needRoom(floor uint64) error {
	// Some file systems cannot tell; they are not held up for it.
	if free, err := s.FreeSpace(); err == nil && free < floor {
		return model.Unavailable.Errorf("%w (%d MB free, %d MB needed); syncs and writes go on once there is room",
			ErrDiskFull, free>>20, floor>>20)
	}
	return nil
}

// FreeSpace returns how many bytes the store's disk has left.
func (s *Store) FreeSpace() (uint64, error) { return s.freeSpace(s.dir) }
