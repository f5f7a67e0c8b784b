package indexer

import (
	"context"
	"time"

	"inseam/storage/model"
)

var errStopped = model.Unavailable.Errorf("the index is closed")

// checkpoint is how far an index has come. It is stored in the index.
type checkpoint struct {
	Version int    `json:"version"`
	Epoch   uint64 `json:"epoch"`
	Seq     uint64 `json:"seq"`
	// Building says that the records after Scanned may be missing.
	Building bool           `json:"building,omitempty"`
	Scanned  model.RecordID `json:"scanned,omitempty"`
}

// status is what a follower shows to other goroutines.
type status struct {
	index Index // nil until it is open, and while it is down
	down  error
	at    checkpoint

	opened     time.Time
	headAtOpen uint64
	// busy says that a batch is under way that is too large to wait for.
	busy bool
	// Each Reindex asks for a scan of the catalog that starts after it.
	scansAsked, scansDone uint64

	// outgoing follows the index that answers until this one has caught up.
	// catchingUp says that this may be at any moment.
	outgoing   *follower
	catchingUp bool
}

func (s *status) holds(seq uint64) bool { return s.index != nil && s.at.Seq >= seq && !s.at.Building }

func (f *follower) status() status {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.state
}

// update changes the status and wakes those who await it.
func (f *follower) update(change func(*status)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change(&f.state)
	close(f.changed)
	f.changed = make(chan struct{})
}

func (f *follower) setDown(cause error) {
	f.update(func(s *status) { s.index, s.down = nil, cause })
}

// await returns when done says so, or the index is down. While anyone awaits,
// the follower does not linger for a larger batch.
func (f *follower) await(ctx context.Context, done func(*status) bool) error {
	for {
		f.mu.Lock()
		s, changed := f.state, f.changed
		f.mu.Unlock()
		if done(&s) {
			return nil
		}
		if s.down != nil {
			return s.down
		}
		select {
		case f.flushNow <- struct{}{}:
		default:
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// reach returns when the index holds every change up to seq.
func (f *follower) reach(ctx context.Context, seq uint64) error {
	return f.await(ctx, func(s *status) bool { return s.holds(seq) })
}

// awaitReplay waits for the index to open, and then for a short while for it to
// reach the changes that were made before.
func (f *follower) awaitReplay(ctx context.Context) error {
	if err := f.await(ctx, func(s *status) bool { return s.index != nil }); err != nil {
		return err
	}
	brief, cancel := context.WithDeadline(ctx, f.status().opened.Add(firstWait))
	defer cancel()
	if err := f.await(brief, func(s *status) bool { return s.holds(s.headAtOpen) }); brief.Err() == nil {
		return err
	}
	return ctx.Err()
}

// acquire returns the index, which stays open until release is called.
func (f *follower) acquire() (index Index, release func(), err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.state.down != nil {
		return nil, nil, f.state.down
	}
	if f.state.index == nil {
		return nil, nil, model.Unavailable.Errorf("the index is opening; try again shortly")
	}
	f.users.Add(1)
	return f.state.index, f.users.Done, nil
}
