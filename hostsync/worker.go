package hostsync

import (
	"context"
	"sync"
	"sync/atomic"

	"inseam/hostsync/exclude"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

// worker syncs one host, under the settings that the host had when it was made.
type worker struct {
	*Syncer
	host   *model.Host
	src    source.Source
	traits source.Traits
	rules  *exclude.Rules

	ctx    context.Context
	cancel context.CancelFunc
	// users counts the worker's goroutines, and callers that are inside it.
	users             sync.WaitGroup
	starting, halting sync.Once
	replaced          chan struct{}

	// passing is held for a pass.
	passing chan struct{}
	saving  sync.Mutex
	batch   batch
	// firstLook, if set, cancels a pass that nobody waits for.
	firstLook atomic.Pointer[context.CancelFunc]
	// hanging counts the calls to the source that readers gave up on.
	hanging atomic.Int32

	mu       sync.Mutex
	stopping bool
	progress
	queue
	schedule
	// locks has the paths being changed; touched, during a pass, those that were
	// locked at any time since it began.
	locks   map[string]chan struct{}
	touched map[string]bool
}

func (s *Syncer) newWorker(host *model.Host) *worker {
	w := &worker{
		Syncer: s, host: host, replaced: make(chan struct{}),
		passing: make(chan struct{}, 1), locks: map[string]chan struct{}{},
		schedule: schedule{dirty: map[string]bool{}, wake: make(chan struct{}, 1)},
	}
	w.ctx, w.cancel = context.WithCancel(context.Background())
	var err error
	if w.rules, err = exclude.New(host.Include, host.Exclude); err == nil {
		w.src, err = s.open(host, s.cacheDir(host.ID), w.pin)
	}
	if err != nil {
		w.src, w.rules = unopened{err}, new(exclude.Rules)
	}
	w.traits = w.src.Traits()
	w.traits.Parallel = max(w.traits.Parallel, 1)
	w.loadState()
	return w
}

// enter adds a user, unless the worker is stopping.
func (w *worker) enter() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.stopping {
		w.users.Add(1)
	}
	return !w.stopping
}

// start makes the worker sync by itself.
func (w *worker) start() {
	w.starting.Do(func() {
		if !w.enter() {
			return
		}
		defer w.users.Done()
		if watcher, ok := w.src.(source.Watcher); ok {
			w.users.Go(func() { watcher.Watch(w.ctx, w.changed) })
		}
		w.startSchedule()
	})
}

// stop ends the worker, and returns once it has.
func (w *worker) stop() {
	w.halting.Do(func() {
		w.mu.Lock()
		w.stopping = true
		w.mu.Unlock()
		w.cancel()
		w.users.Wait()
		w.stopSchedule()
		err := w.src.Close()
		if w.store.Directory().Host(w.host.ID) != nil {
			w.saveState(true)
		} else {
			err = w.forgetHost(context.Background(), w.host.ID)
		}
		if err != nil {
			w.log.Debug("a host did not close cleanly", "host", w.host.Name, "error", err)
		}
		w.Syncer.mu.Lock()
		if w.workers[w.host.ID] == w {
			delete(w.workers, w.host.ID)
		}
		w.Syncer.mu.Unlock()
		close(w.replaced)
	})
}

// within returns a context that also ends when the worker stops.
func (w *worker) within(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	detach := context.AfterFunc(w.ctx, cancel)
	return ctx, func() { detach(); cancel() }
}
