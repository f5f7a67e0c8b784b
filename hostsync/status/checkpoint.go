package status

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"inseam/hostsync/live"
	"inseam/storage"
	"inseam/storage/model"
)

var table = storage.NewTable[stored]("sync")

// savedProblemBytes bounds the sample of problems that outlasts a restart.
const savedProblemBytes = 100 << 10

// Checkpoint is what one scan leaves for the next. Its slices are replaced, never
// changed.
type Checkpoint struct {
	// Listed says that the host was once listed completely.
	Listed   bool      `json:"listed,omitempty"`
	SyncedAt time.Time `json:"syncedAt,omitzero"`
	Root     string    `json:"root,omitempty"`
	Revision string    `json:"revision,omitempty"`
	Mounts   []string  `json:"mounts,omitempty"`
	// FirstSynced is when a scan had first ended with no file waiting.
	FirstSynced time.Time `json:"firstSynced,omitzero"`
	// Rules is the sum of the ignore files by which forwards and versions were
	// last checked.
	Rules   uint64   `json:"rules,omitempty"`
	Failure *Failure `json:"failure,omitempty"`
	// Held is how many deletions await a person; Deleted, the recent ones.
	Held    int        `json:"held,omitempty"`
	Deleted []Deletion `json:"deleted,omitempty"`
	// HeldPaths are the first of the held deletions.
	HeldPaths []string `json:"heldPaths,omitempty"`
}

// Deletion is the documents deleted in about one minute.
type Deletion struct {
	At    time.Time `json:"at"`
	Count int       `json:"count"`
}

// stored is a checkpoint, with what is reported until the first full scan after a start.
type stored struct {
	Checkpoint
	Keys     map[string]string `json:"keys,omitempty"`
	Backlog  backlog           `json:"backlog,omitzero"`
	Unread   backlog           `json:"unread,omitzero"`
	Skipped  int               `json:"skipped,omitempty"`
	Problems []Problem         `json:"problems,omitempty"`
}

// Load returns a host's Tracker, as it was last saved.
func Load(host *live.Host) *Tracker {
	v := host.Store.View()
	defer v.Close()
	saved, _, err := table.Get(v, storage.Key(host.ID))
	if err != nil {
		host.Log.Warn("a host's sync state is lost; it is listed afresh", "error", err)
	}
	t := &Tracker{
		host: host, now: saved.Checkpoint, saved: saved, dropped: saved.Backlog,
		skipped: map[string]string{}, unread: map[string]unread{}, keys: map[string]string{},
	}
	maps.Copy(t.keys, saved.Keys)
	return t
}

// Delete removes what was saved of a host.
func Delete(tx *storage.Tx, host model.HostID) { table.Delete(tx, storage.Key(host)) }

// Save stores the state if it has changed. A new time of sync and a shrinking
// backlog are worth a write only in the last call.
func (t *Tracker) Save(last bool) {
	t.saving.Lock()
	defer t.saving.Unlock()
	now, changed := t.snapshot(last)
	if !changed {
		return
	}
	err := t.host.Store.Commit(context.Background(), storage.Control, func(tx *storage.Tx) error {
		table.Put(tx, storage.Key(t.host.ID), now)
		return nil
	})
	if err != nil {
		t.host.Log.Debug("a host's sync state was not stored", "error", err)
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.saved = now
}

func (t *Tracker) snapshot(last bool) (now stored, changed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.now.FirstSynced.IsZero() && !t.now.SyncedAt.IsZero() && t.backlog().Files == 0 {
		t.now.FirstSynced = t.host.Store.Now()
	}
	now = stored{t.now, t.someKeys(savedProblemBytes), t.backlog(), t.unreadCount(), t.skippedCount(), t.saved.Problems}
	compared := now
	if !last {
		compared.SyncedAt = t.saved.SyncedAt
		if t.saved.Backlog.Files == 0 && now.Backlog.Files <= t.host.Traits.Parallel {
			compared.Backlog = t.saved.Backlog
		}
	}
	changed = !reflect.DeepEqual(compared, t.saved)
	if last || changed {
		now.Problems = t.listProblems(savedProblemBytes)
	}
	return now, changed || !slices.Equal(now.Problems, t.saved.Problems)
}

// someKeys returns the keys up to a size. The rest are read once after each start.
func (t *Tracker) someKeys(size int) map[string]string {
	if len(t.keys) == 0 {
		return nil
	}
	some := map[string]string{}
	for _, path := range slices.Sorted(maps.Keys(t.keys)) {
		if size -= len(path) + len(t.keys[path]); size >= 0 {
			some[path] = t.keys[path]
		}
	}
	return some
}
