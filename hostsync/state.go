package hostsync

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"inseam/storage"
	"inseam/storage/model"
)

var stateTable = storage.NewTable[state]("sync")

// savedProblemBytes bounds the sample of problems that outlasts a restart.
const savedProblemBytes = 100 << 10

// state is what a worker knows of its host across restarts. Its slices are
// replaced, never changed.
type state struct {
	// Listed says that the host was once listed completely.
	Listed   bool      `json:"listed,omitempty"`
	SyncedAt time.Time `json:"syncedAt,omitzero"`
	Root     string    `json:"root,omitempty"`
	Revision string    `json:"revision,omitempty"`
	Mounts   []string  `json:"mounts,omitempty"`
	// Rules is the sum of the ignore files by which forwards and versions were
	// last checked.
	Rules   uint64   `json:"rules,omitempty"`
	Failure *failure `json:"failure,omitempty"`
	// Held is how many deletions await a person; Deleted, the recent ones.
	Held    int        `json:"held,omitempty"`
	Deleted []deletion `json:"deleted,omitempty"`

	// Keys has the versions of files that proved to be private keys, by path.
	Keys map[string]string `json:"keys,omitempty"`

	// These stand in until the first full pass after a start.
	Backlog  backlog   `json:"backlog,omitzero"`
	Skipped  int       `json:"skipped,omitempty"`
	Problems []Problem `json:"problems,omitempty"`
}

// failure is why a host as a whole is not syncing.
type failure struct {
	Since   time.Time `json:"since"`
	Reason  string    `json:"reason"`
	Offline bool      `json:"offline,omitempty"`
	// Swapped says that the root is another, empty directory.
	Swapped bool `json:"swapped,omitempty"`
}

// backlog counts files that are known but not fetched.
type backlog struct {
	Files int `json:"files,omitempty"`
	// Stale are those of them that have an earlier record.
	Stale int `json:"stale,omitempty"`
}

func (b *backlog) add(known bool, n int) {
	b.Files += n
	if known {
		b.Stale += n
	}
}

// trouble is why one file or folder could not be read.
type trouble struct {
	err error
	// file says that it is a listed file; known, that it has an earlier record.
	file, known bool
}

// progress is the part of a worker that Status reports. The worker's mu guards it.
type progress struct {
	state, saved state
	// surveyed says that a full pass has succeeded since the start.
	surveyed bool
	skipped  map[string]string
	troubles map[string]trouble
	// keys is state.Keys as it is now, and with no bound.
	keys map[string]string
	// summary is of troubles, and nil when that has changed.
	summary *troubleSummary
	// dropped are the files that were left when the host went away.
	dropped backlog
	// cursor is of the last listing that was synced in full.
	cursor   string
	backOff  time.Duration
	deferral deferral
}

func (w *worker) loadState() {
	v := w.store.View()
	defer v.Close()
	saved, _, err := stateTable.Get(v, storage.Key(w.host.ID))
	if err != nil {
		w.log.Warn("a host's sync state is lost; it is listed afresh", "host", w.host.Name, "error", err)
	}
	w.progress = progress{
		state: saved, saved: saved, dropped: saved.Backlog,
		skipped: map[string]string{}, troubles: map[string]trouble{}, keys: map[string]string{},
	}
	maps.Copy(w.keys, saved.Keys)
}

// saveState stores the state if it has changed. A new time of sync and a shrinking
// backlog are worth a write only at the end.
func (w *worker) saveState(last bool) {
	w.saving.Lock()
	defer w.saving.Unlock()
	w.mu.Lock()
	now := w.state
	now.Backlog, now.Keys = w.backlog(), w.someKeys(savedProblemBytes)
	if w.surveyed {
		now.Skipped, now.Problems = len(w.skipped), w.saved.Problems
	}
	compared := now
	if !last {
		compared.SyncedAt = w.saved.SyncedAt
		if w.saved.Backlog.Files == 0 && now.Backlog.Files <= w.traits.Parallel {
			compared.Backlog = w.saved.Backlog
		}
	}
	same := reflect.DeepEqual(compared, w.saved)
	if w.surveyed && (last || !same) {
		now.Problems = w.listProblems(savedProblemBytes)
		same = same && slices.Equal(now.Problems, w.saved.Problems)
	}
	w.mu.Unlock()
	if same {
		return
	}
	err := w.store.Commit(context.Background(), storage.Control, func(tx *storage.Tx) error {
		stateTable.Put(tx, storage.Key(w.host.ID), now)
		return nil
	})
	if err != nil {
		w.log.Debug("a host's sync state was not stored", "host", w.host.Name, "error", err)
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.saved = now
}

func (w *worker) backlog() backlog {
	return backlog{Files: w.queued.Files + w.dropped.Files, Stale: w.queued.Stale + w.dropped.Stale}
}

// someKeys returns the keys up to a size. The rest are read once after each start.
func (w *worker) someKeys(size int) map[string]string {
	if len(w.keys) == 0 {
		return nil
	}
	some := map[string]string{}
	for _, path := range slices.Sorted(maps.Keys(w.keys)) {
		if size -= len(path) + len(w.keys[path]); size >= 0 {
			some[path] = w.keys[path]
		}
	}
	return some
}

// listProblems returns the troubles and then what is skipped, up to a size.
func (w *worker) listProblems(size int) (problems []Problem) {
	add := func(p Problem) {
		if size -= len(p.Path) + len(p.Reason) + 50; size >= 0 {
			problems = append(problems, p)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(w.troubles)) {
		add(Problem{Path: path, Outcome: Unread, Reason: w.troubles[path].err.Error()})
	}
	for _, path := range slices.Sorted(maps.Keys(w.skipped)) {
		add(Problem{Path: path, Outcome: Skipped, Reason: w.skipped[path]})
	}
	return problems
}

// noteTrouble records why path could not be read, and has it tried again soon if
// that may help.
func (w *worker) noteTrouble(path string, t trouble) {
	w.troubles[path], w.summary = t, nil
	if passing(t.err) {
		w.retryLater()
	}
}

// passing reports whether an error may go away by itself.
func passing(err error) bool { return model.KindOf(err) == model.Unavailable }
