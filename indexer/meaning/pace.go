package meaning

import (
	"context"
	"sync/atomic"
	"time"

	"inseam/indexer/cores"
	"inseam/storage"
	"inseam/storage/model"
	"inseam/storage/wait"
)

const (
	// After a piece of work, a worker rests so many times as long while searches come
	// in, and while a sync or the index is busy. So embedding never stops altogether.
	restForSearches, restForSyncs = 3, 50
	// pollInterval is how often a worker looks whether it may go on.
	pollInterval = 100 * time.Millisecond
	// More changes than fewChanges in a second, or waiting for the index, are a sync.
	fewChanges = 8
)

// pace makes background work give way to everything else.
type pace struct {
	store    *storage.Store
	priority *cores.Priority
	// unindexed counts the records that are not yet searchable by their words.
	unindexed func(model.NetworkID) map[model.Space]int
	// slots has room for half of the cores, and spare for the others, which
	// are used only while someone waits for the vectors.
	slots, spare chan struct{}
	waiters      atomic.Int32
	recent       atomic.Pointer[sample]
}

// sample is the sum of the change logs' heads, and the sum about a second earlier.
type sample struct {
	at             time.Time
	changes, prior uint64
}

func newPace(store *storage.Store, unindexed func(model.NetworkID) map[model.Space]int, priority *cores.Priority) *pace {
	half := max(cores.Count/2, 1)
	return &pace{store: store, priority: priority, unindexed: unindexed, slots: make(chan struct{}, half), spare: make(chan struct{}, cores.Count-half)}
}

func (p *pace) syncing() bool {
	var changes uint64
	waiting := 0
	for _, network := range p.store.Directory().Networks() {
		head, _ := p.store.Head(network.ID)
		changes += head
		for _, n := range p.unindexed(network.ID) {
			waiting += n
		}
	}
	s := p.recent.Load()
	if s == nil || time.Since(s.at) > 2*time.Second {
		s = &sample{time.Now(), changes, changes}
	} else if time.Since(s.at) > time.Second/2 {
		s = &sample{time.Now(), changes, s.changes}
	}
	p.recent.Store(s)
	return waiting > fewChanges || changes > s.prior+fewChanges
}

// awaitQuiet waits for syncs to end, for at most a limit.
func (p *pace) awaitQuiet(ctx context.Context, limit time.Duration) {
	for until := time.Now().Add(limit); time.Now().Before(until) && p.syncing() && ctx.Err() == nil; {
		_ = wait.For(ctx, min(pollInterval, time.Until(until)))
	}
}

// acquire waits for a core, on which the caller does one piece of work and then calls rest.
func (p *pace) acquire(ctx context.Context) (rest func(), err error) {
	var spare chan struct{}
	if p.waiters.Load() > 0 && !p.priority.Wanted() {
		spare = p.spare
	}
	taken := p.slots
	select {
	case p.slots <- struct{}{}:
	case spare <- struct{}{}:
		taken = spare
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	began := time.Now()
	return func() {
		worked := min(time.Since(began), time.Second)
		if p.priority.Wanted() {
			_ = wait.For(ctx, restForSearches*worked)
		}
		p.awaitQuiet(ctx, restForSyncs*worked)
		<-taken
	}, nil
}
