package hostsync

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"inseam/hostsync/exclude"
	"inseam/hostsync/source"
	"inseam/storage"
)

const (
	// A pass starts once events pause for quietTime, and after gatherTime at most.
	quietTime  = 20 * time.Millisecond
	gatherTime = 250 * time.Millisecond
	// maxDirty is how many paths are looked at singly before all is listed.
	maxDirty = 5000
	// After a failure, a full pass is tried at doubling intervals between these.
	firstRetry      = time.Second
	lastLocalRetry  = 15 * time.Second
	lastRemoteRetry = 5 * time.Minute
)

// worker syncs one host, under the settings that the host had when it was made.
type worker struct {
	*Syncer
	host   *storage.Host
	src    source.Source
	traits source.Traits
	rules  *exclude.Rules

	ctx    context.Context
	cancel context.CancelFunc
	// users counts the worker's goroutines, and callers that are inside it.
	users             sync.WaitGroup
	starting, halting sync.Once
	replaced          chan struct{}

	// passing is held for a pass; wake tells the loop of dirty paths, and retry
	// that something failed.
	passing, wake, retry chan struct{}
	saving               sync.Mutex
	batch                batch
	// firstLook, if set, cancels a pass that nobody waits for.
	firstLook atomic.Pointer[context.CancelFunc]
	// hanging counts the calls to the source that readers gave up on.
	hanging atomic.Int32

	mu       sync.Mutex
	stopping bool
	progress
	queue
	// dirty has the paths to look at, where "" is all.
	dirty map[string]bool
	// locks has the paths being changed; touched, during a pass, those that were
	// locked at any time since it began.
	locks   map[string]chan struct{}
	touched map[string]bool
}

func (s *Syncer) newWorker(host *storage.Host) *worker {
	w := &worker{
		Syncer: s, host: host, replaced: make(chan struct{}),
		passing: make(chan struct{}, 1), wake: make(chan struct{}, 1), retry: make(chan struct{}, 1),
		dirty: map[string]bool{}, locks: map[string]chan struct{}{},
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
		w.users.Go(w.loop)
		w.changed("")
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

// changed asks for a look at path, where "" is the whole host.
func (w *worker) changed(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.markDirty(path)
}

func (w *worker) markDirty(path string) {
	if len(w.dirty) >= maxDirty || exclude.IsIgnoreFile(path) {
		path = ""
	}
	w.dirty[path] = true
	signal(w.wake)
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (w *worker) loop() {
	// Hosts that started together drift apart.
	period := w.traits.Rescan + rand.N(w.traits.Rescan/10+1)
	rescan := time.NewTicker(period)
	defer rescan.Stop()
	var retry <-chan time.Time
	for {
		select {
		case <-w.ctx.Done():
			return
		case <-w.wake:
			w.gather()
			_ = w.pass(w.ctx, unattended) // A failure is in the host's state.
		case <-rescan.C:
			w.changed("")
		case <-w.retry:
			if retry == nil {
				retry = time.After(w.nextRetry())
			}
		case <-retry:
			retry = nil
			w.changed("")
		}
	}
}

// gather waits for a burst of events to end, so that one pass sees both ends of a
// move and the last state of a save.
func (w *worker) gather() {
	for limit := time.After(gatherTime); ; {
		select {
		case <-w.wake:
		case <-time.After(quietTime):
			return
		case <-limit:
			return
		}
	}
}

func (w *worker) nextRetry() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	last := lastRemoteRetry
	if w.traits.CheapStat && w.state.Failure != nil {
		last = lastLocalRetry // Such a pass ends at the root, and costs nothing.
	}
	if f := w.state.Failure; f != nil && !f.Offline && !w.traits.CheapStat {
		return last // Servers lock out a client that repeats a refused credential.
	}
	w.backOff = min(max(2*w.backOff, firstRetry), last)
	return w.backOff
}
