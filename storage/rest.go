package storage

import (
	"slices"
	"time"

	"github.com/dgraph-io/badger/v4"
)

// restAfter is how long after the last commit Badger's compactors are stopped. They
// look for work forty times a second, which would keep a laptop's processor awake.
const restAfter = 3 * time.Second

// rest stops Badger's compactors and its writer until wake, while reads go on. It
// reports whether it did, which it does not while they have work.
//
// The one call that stops them for a caller is the start of a stream write. With a
// memtable that is not empty it stops them and refuses, so nothing is rewritten.
func (s *Store) rest() bool {
	if !s.sweeper.running.TryLock() {
		return false
	}
	defer s.sweeper.running.Unlock()
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.checkRoom(Control) != nil || slices.ContainsFunc(s.db.Levels(), compactionDue) ||
		s.db.Update(func(txn *badger.Txn) error { return txn.Delete(newKey(keyFlush)) }) != nil {
		return false
	}
	s.resting = s.db.NewStreamWriter()
	_ = s.resting.PrepareIncremental()
	return true
}

func compactionDue(l badger.LevelInfo) bool { return l.Score >= 1 && (l.Level == 0 || l.Adjusted >= 1) }

// wake ends any rest. The caller holds writing, or is the store's last user.
func (s *Store) wake() {
	if s.resting != nil {
		s.resting.Cancel()
		s.resting = nil
	}
}
