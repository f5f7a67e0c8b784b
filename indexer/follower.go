package indexer

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"math"
	"sync"
	"time"

	"inseam/storage"
	"inseam/storage/model"
	"inseam/storage/wait"
)

const minRetry, maxRetry = 100 * time.Millisecond, 5 * time.Second

// restAfter is how long the log must stand still before a sync is taken to be over.
const restAfter = 150 * time.Millisecond

var errDamaged = errors.New("it is damaged, and will be rebuilt")

// follower keeps one network's index in step with the catalog.
type follower struct {
	store   *storage.Store
	engine  Engine
	log     *slog.Logger
	network model.NetworkID
	// leaving says that another index is replacing this one.
	leaving bool
	// reachable is the last change that the index can have had from this store. One
	// that was put back to an earlier state may pass its index's checkpoint anew.
	reachable uint64

	mu       sync.Mutex // guards state and changed
	state    status
	changed  chan struct{}
	flushNow chan struct{}
	users    sync.WaitGroup

	claims  claims
	backlog backlog
}

func newFollower(x *Indexer, network model.NetworkID) *follower {
	head, _ := x.store.Head(network)
	return &follower{
		store: x.store, engine: x.engine, log: x.log.With("network", uint64(network)), network: network,
		changed: make(chan struct{}), flushNow: make(chan struct{}, 1), reachable: head,
	}
}

// run follows the log until ctx ends, opening the index again after any failure.
func (f *follower) run(ctx context.Context) {
	defer f.setDown(errStopped)
	for pause := minRetry; ; pause = min(2*pause, maxRetry) {
		began := time.Now()
		err := f.session(ctx)
		if ctx.Err() != nil || errors.Is(err, errNothingToLeave) {
			return
		}
		f.log.Error("the index failed", "error", err)
		if time.Since(began) > time.Minute {
			pause = minRetry
		}
		if wait.For(ctx, pause) != nil {
			return
		}
	}
}

// session opens the index and follows the log until something fails.
func (f *follower) session(ctx context.Context) error {
	open := f.open
	if f.leaving {
		open = f.openOutgoing
	}
	index, at, err := open(ctx)
	if err == nil {
		err = f.follow(ctx, index, at)
	}
	f.setDown(model.Unavailable.Errorf("the search index is down, and nothing is lost; try again shortly: %w", err))
	if index == nil {
		return err
	}
	f.users.Wait()
	err = errors.Join(err, index.Close())
	if isClosed(index.Damaged()) {
		err = errors.Join(err, f.engine.Drop(ctx, f.network))
	}
	return err
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// open returns the index, emptied if its checkpoint is of no use.
func (f *follower) open(ctx context.Context) (Index, checkpoint, error) {
	var at checkpoint
	index, err := f.engine.Open(ctx, f.network)
	if err != nil {
		return nil, at, err
	}
	stored, err := index.Checkpoint(ctx)
	if err != nil {
		return index, at, err
	}
	if json.Unmarshal(stored, &at) == nil && f.continues(at) {
		if at.Version != Version {
			f.log.Info("indexing every document afresh from the store; searches go on")
			at.Version, at.Building, at.Scanned = Version, true, 0
		}
		f.persisted(at.Seq)
		return index, at, nil
	}
	head, _ := f.store.Head(f.network)
	at = checkpoint{Version: Version, Epoch: f.store.Epoch(), Seq: head, Building: head > 0}
	if at.Building {
		f.log.Info("building the index from the store")
	}
	if stored == nil {
		return index, at, nil
	}
	if err := errors.Join(index.Close(), f.engine.Drop(ctx, f.network)); err != nil {
		return nil, at, err
	}
	index, err = f.engine.Open(ctx, f.network)
	return index, at, err
}

// persisted lets the log be trimmed up to seq. An index that is leaving has no say.
func (f *follower) persisted(seq uint64) {
	if !f.leaving {
		f.store.Followed(f.network, seq)
	}
}

// continues reports whether the change log goes on from a checkpoint.
func (f *follower) continues(at checkpoint) bool {
	view := f.store.View()
	defer view.Close()
	err := view.Changes(f.network, at.Seq, func(storage.Change) bool { return false })
	return at.Version <= Version && at.Epoch == f.store.Epoch() && at.Seq <= f.reachable && !errors.Is(err, storage.ErrTrimmed)
}

func (f *follower) follow(ctx context.Context, index Index, at checkpoint) error {
	f.reachable = math.MaxUint64
	w := &walk{follower: f, index: index, at: at, scanning: at.Building}
	if err := f.backlog.reset(f, at); err != nil {
		return err
	}
	head, _ := f.store.Head(f.network)
	f.update(func(s *status) {
		s.index, s.down, s.at, s.busy = index, nil, at, false
		s.opened, s.headAtOpen = time.Now(), head
	})
	var rest <-chan time.Time
	for ctx.Err() == nil {
		head, moved := f.store.Head(f.network)
		f.mu.Lock()
		s, changed := f.state, f.changed
		f.mu.Unlock()
		if !w.scanning && s.scansAsked > s.scansDone {
			w.scanning, w.serves, w.at.Scanned = true, s.scansAsked, 0
		}
		if isClosed(index.Damaged()) {
			return errDamaged
		}
		if head > w.at.Seq || w.scanning {
			if err := w.step(ctx); err != nil {
				return err
			}
			rest = time.After(restAfter)
			continue
		}
		select {
		case <-rest:
			index.Rest()
		case <-moved:
		case <-changed:
		case <-index.Damaged():
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
