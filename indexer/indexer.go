package indexer

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"inseam/storage"
	"inseam/storage/model"
)

// firstWait bounds how long after its start an index holds searches back to
// replay what it had not persisted.
const firstWait = 3 * time.Second

// Indexer follows every network's change log. It is safe for concurrent use.
type Indexer struct {
	store  *storage.Store
	engine Engine
	log    *slog.Logger

	mu        sync.Mutex
	followers map[model.NetworkID]*follower
	stopped   bool
}

// New returns an indexer, which does nothing until Run.
func New(store *storage.Store, engine Engine, log *slog.Logger) *Indexer {
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	x := &Indexer{store: store, engine: engine, log: log, followers: map[model.NetworkID]*follower{}}
	for _, network := range store.Directory().Networks() {
		x.follower(network.ID) // It notes the head before anything is written.
	}
	return x
}

// Run follows every network, present and future, and drops the indexes of those
// that are removed. When ctx ends it closes the indexes and returns nil. An
// index that fails is tried again, and is unavailable meanwhile.
func (x *Indexer) Run(ctx context.Context) error {
	var running sync.WaitGroup
	defer x.stop()
	defer running.Wait()
	running.Go(func() { x.dropRemoved(ctx) })
	started := map[model.NetworkID]context.CancelFunc{}
	for {
		directory := x.store.Directory()
		for _, network := range directory.Networks() {
			if started[network.ID] == nil {
				own, cancel := context.WithCancel(ctx)
				started[network.ID] = cancel
				running.Go(func() {
					x.follower(network.ID).run(own)
					x.dropRemoved(ctx, network.ID)
				})
			}
		}
		for id, cancel := range started {
			if directory.Network(id) == nil {
				cancel()
				delete(started, id)
			}
		}
		select {
		case <-directory.Stale():
		case <-ctx.Done():
			return nil
		}
	}
}

// dropRemoved drops the indexes of those networks that no longer exist. Given
// none, it looks at every index. What it fails to drop waits for the next start.
func (x *Indexer) dropRemoved(ctx context.Context, networks ...model.NetworkID) {
	var err error
	if len(networks) == 0 {
		networks, err = x.engine.Networks(ctx)
	}
	for _, id := range networks {
		if err == nil && x.store.Directory().Network(id) == nil {
			err = x.engine.Drop(ctx, id)
		}
	}
	if err != nil && ctx.Err() == nil {
		x.log.Warn("could not drop the index of a removed network", "error", err)
	}
}

// stop releases those who wait on a network that Run never reached.
func (x *Indexer) stop() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.stopped = true
	for _, f := range x.followers {
		f.setDown(errStopped)
	}
}

func (x *Indexer) follower(network model.NetworkID) *follower {
	x.mu.Lock()
	defer x.mu.Unlock()
	f := x.followers[network]
	if f == nil {
		f = newFollower(x, network)
		if x.stopped || x.store.Directory().Network(network) == nil {
			f.setDown(errStopped)
		}
		x.followers[network] = f
	}
	return f
}

// Wait returns when everything up to change seq is searchable. It fails at once
// with Unavailable if the index is down.
func (x *Indexer) Wait(ctx context.Context, network model.NetworkID, seq uint64) error {
	return x.waitOn(network, func(f *follower) error { return f.reach(ctx, seq) })
}

// WaitRecord returns when one record, as of change seq, is searchable. Unlike
// Wait it goes ahead of a sync's backlog and of a rebuild.
func (x *Indexer) WaitRecord(ctx context.Context, network model.NetworkID, seq uint64, record model.RecordID) error {
	return x.waitOn(network, func(f *follower) error { return f.expedite(ctx, seq, record) })
}

// Pending counts, by space, the records whose present state is not yet
// searchable, because the index lags or is being rebuilt. It is nil when there
// are none, and then costs next to nothing. Soon after a start it waits as View
// does, since an index that is only opening lacks nothing.
func (x *Indexer) Pending(network model.NetworkID) map[model.Space]int {
	for f := x.answering(network); ; {
		if s := f.status(); s.index == nil && s.down == nil {
			brief, cancel := context.WithTimeout(context.Background(), firstWait)
			_ = f.awaitReplay(brief) // What is still missing then is counted.
			cancel()
		}
		waited := f
		if f = x.answering(network); f == waited {
			return f.pending()
		}
	}
}

// Reindex indexes every record of a network afresh, from the store alone, and
// returns when that is done. Searches give full answers meanwhile.
func (x *Indexer) Reindex(ctx context.Context, network model.NetworkID) error {
	f := x.follower(network)
	var asked uint64
	f.update(func(s *status) { s.scansAsked++; asked = s.scansAsked })
	return f.await(ctx, func(s *status) bool { return s.scansDone >= asked })
}

// View opens a network's index as if it held only these spaces. Soon after a
// start it first waits for changes that the index had not persisted.
func (x *Indexer) View(ctx context.Context, network model.NetworkID, spaces []model.Space) (View, error) {
	f := x.follower(network)
	if outgoing := f.status().outgoing; outgoing != nil {
		if view, err := outgoing.view(ctx, spaces); err == nil {
			return view, nil
		}
	}
	return f.view(ctx, spaces)
}

func (f *follower) view(ctx context.Context, spaces []model.Space) (View, error) {
	if s := f.status(); !s.holds(s.headAtOpen) {
		if err := f.awaitReplay(ctx); err != nil {
			return nil, err
		}
	}
	index, release, err := f.acquire()
	if err != nil {
		return nil, err
	}
	view, err := index.View(ctx, spaces)
	if err != nil {
		release()
		return nil, err
	}
	return &heldView{View: view, release: release}, nil
}

// heldView keeps its index open.
type heldView struct {
	View
	release func()
}

func (v *heldView) Close() {
	v.View.Close()
	v.release()
}
