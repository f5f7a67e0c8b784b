package hostsync

import (
	"math/rand/v2"
	"time"

	"inseam/hostsync/exclude"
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

// schedule is when a worker looks at its host by itself. Its goroutine runs only
// while there is something to look at, so an idle host costs no stack. The worker's
// mu guards it.
type schedule struct {
	// dirty has the paths to look at, where "" is all.
	dirty map[string]bool
	// wake tells of each further dirty path.
	wake chan struct{}
	// rescan is nil until the worker starts; retry, while none is due.
	rescan, retry *time.Timer
	// failed says that something is to be tried again.
	looping, failed bool
}

// startSchedule has the host listed now, and then at its kind's interval.
func (w *worker) startSchedule() {
	// Hosts that started together drift apart.
	period := w.traits.Rescan + rand.N(w.traits.Rescan/10+1)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.rescan = time.AfterFunc(period, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if !w.stopping {
			w.markDirty("")
			w.rescan.Reset(period)
		}
	})
	w.markDirty("")
}

// stopSchedule lets go of the timers, which would keep a stopped worker in memory.
func (w *worker) stopSchedule() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, timer := range []*time.Timer{w.rescan, w.retry} {
		if timer != nil {
			timer.Stop()
		}
	}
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
	w.rouse()
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// retryLater has the host listed again after a pause that grows.
func (w *worker) retryLater() {
	w.failed = true
	w.rouse()
}

func (w *worker) rouse() {
	if w.rescan != nil && !w.looping && !w.stopping {
		w.looping = true
		w.users.Go(func() {
			for w.due() {
				w.gather()
				_ = w.pass(w.ctx, unattended) // A failure is in the host's state.
			}
		})
	}
}

// due reports whether a pass is. If not, the caller's loop has ended.
func (w *worker) due() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failed && w.retry == nil {
		w.retry = time.AfterFunc(w.nextRetry(), func() {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.retry = nil
			w.markDirty("")
		})
	}
	w.failed, w.looping = false, len(w.dirty) > 0 && !w.stopping
	return w.looping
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
