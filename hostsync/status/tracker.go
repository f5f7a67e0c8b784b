// Package status records how a host's sync is doing, reports it, and keeps it
// across restarts. The other stages tell it what happens; it calls none of them.
package status

import (
	"errors"
	"maps"
	"sync"
	"time"

	"inseam/hostsync/live"
	"inseam/storage/model"
)

// The errors that a person can accept with `inseam host confirm`.
var (
	ErrSwapped   = model.Unavailable.Errorf("the folder is empty, and is not the one that was synced; is its disk mounted?")
	ErrUnmounted = model.Conflict.Errorf("a disk was mounted here, and is not now; if that is meant, run `inseam host confirm`")
)

// Tracker has the state of one host. It is safe for concurrent use.
type Tracker struct {
	host   *live.Host
	saving sync.Mutex

	mu    sync.Mutex
	now   Checkpoint
	saved stored
	// scanned says that a full scan has succeeded since the start.
	scanned bool
	// skipped has reasons by path; keys, the versions of files that are private keys.
	skipped, keys map[string]string
	unread        map[string]unread
	// summary is of unread, and nil when that has changed.
	summary *unreadSummary
	// dropped are the files that were queued when the host went away.
	queued, dropped backlog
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

func (t *Tracker) backlog() backlog {
	return backlog{Files: t.queued.Files + t.dropped.Files, Stale: t.queued.Stale + t.dropped.Stale}
}

// unread is why one file or folder could not be read.
type unread struct {
	err error
	// file says that it is a listed file; known, that it has an earlier record.
	file, known bool
}

// Checkpoint returns the checkpoint as it is now.
func (t *Tracker) Checkpoint() Checkpoint {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.now
}

// Update changes the checkpoint in memory.
func (t *Tracker) Update(change func(*Checkpoint)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.now)
}

// Queued adds n, which may be negative, to the files that wait to be fetched.
// known says that they have an earlier record.
func (t *Tracker) Queued(known bool, n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.queued.add(known, n)
}

// Fetched notes that a file's record is up to date.
func (t *Tracker) Fetched(path string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, failedBefore := t.unread[path]; failedBefore {
		delete(t.unread, path)
		t.summary = nil
	}
	delete(t.skipped, path)
}

// FetchFailed notes why a file could not be read.
func (t *Tracker) FetchFailed(path string, known bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unread[path], t.summary = unread{err, true, known}, nil
}

// FoundKey notes that this version of a file is a private key, and so is skipped.
func (t *Tracker) FoundKey(path, version, reason string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.skipped[path], t.keys[path] = reason, version
}

// Keys returns the versions of the private keys by path, after it has dropped
// those that may have changed.
func (t *Tracker) Keys(changed func(path, version string) bool) map[string]string {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.keys, changed)
	return maps.Clone(t.keys)
}

// Findings are what a scan saw besides documents.
type Findings struct {
	// Covers reports whether the scan looked at a path; Full, that it looked at all.
	Covers func(path string) bool
	Full   bool
	// Skipped has reasons by path; Unlisted, the folders that could not be read.
	Skipped  map[string]string
	Unlisted map[string]error
}

// Scanned replaces what was known about the paths that a scan covered. It returns
// the files among them whose last fetch had failed.
func (t *Tracker) Scanned(f Findings) (failedBefore map[string]bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	failedBefore = map[string]bool{}
	for path, u := range t.unread {
		if f.Covers(path) {
			failedBefore[path] = u.file
			delete(t.unread, path)
		}
	}
	for dir, err := range f.Unlisted {
		t.unread[dir] = unread{err: err}
	}
	maps.DeleteFunc(t.skipped, func(path, _ string) bool { return f.Covers(path) })
	maps.Copy(t.skipped, f.Skipped)
	t.summary = nil
	if f.Full {
		t.scanned, t.dropped = true, backlog{}
	}
	return failedBefore
}

// Failure is why a host as a whole is not syncing.
type Failure struct {
	Since   time.Time `json:"since"`
	Reason  string    `json:"reason"`
	Offline bool      `json:"offline,omitempty"`
	// Swapped says that the root is another, empty directory.
	Swapped bool `json:"swapped,omitempty"`
}

// Fail takes the host off. What is queued counts as pending until a full scan.
func (t *Tracker) Fail(err error) {
	f := &Failure{
		Since: t.host.Store.Now().UTC(), Reason: err.Error(), Swapped: errors.Is(err, ErrSwapped),
		Offline: live.Transient(err) && !errors.Is(err, model.ErrDiskFull),
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if old := t.now.Failure; old != nil && old.Offline == f.Offline {
		f.Since = old.Since
	} else {
		t.host.Log.Warn("a host is not syncing", "reason", f.Reason)
	}
	t.now.Failure, t.dropped = f, t.backlog()
}

// Healthy reports whether nothing is queued or to be tried again, and whether no
// file or folder has failed to be read.
func (t *Tracker) Healthy() (healthy, complete bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	up := t.now.Failure == nil && t.now.Held == 0
	return up && t.queued.Files == 0 && !t.summarize().transient, up && len(t.unread) == 0
}
