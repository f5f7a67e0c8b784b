// Package schedule decides when a host is scanned, and which of its paths. Watchers,
// timers, fetches and writes mark paths as dirty, and a scan takes them all.
package schedule

import (
	"math/rand/v2"
	"sync"
	"time"

	"inseam/hostsync/exclude"
	"inseam/hostsync/live"
	"inseam/hostsync/status"
)

const (
	// A scan starts once events pause for quietTime, and after debounceLimit at most.
	quietTime     = 20 * time.Millisecond
	debounceLimit = 250 * time.Millisecond
	// maxDirty is how many paths are looked at singly before all is listed.
	maxDirty = 5000
	// After a failure, a full scan is tried at doubling intervals between these.
	firstRetry      = time.Second
	lastLocalRetry  = 15 * time.Second
	lastRemoteRetry = 5 * time.Minute
)

// Schedule has one host's dirty paths, where "" is the whole host. Its goroutine
// runs only while there are any, so an idle host costs no stack.
type Schedule struct {
	host   *live.Host
	status *status.Tracker
	// marked tells of each further dirty path.
	marked chan struct{}

	mu    sync.Mutex
	dirty map[string]bool
	// scan and rescan are nil until Start; retry, while none is due.
	scan          func()
	rescan, retry *time.Timer
	backOff       time.Duration
	// failed says that something is to be tried again.
	looping, scanning, failed bool
}

// New returns a Schedule that only collects paths, until Start.
func New(host *live.Host, tracker *status.Tracker) *Schedule {
	return &Schedule{host: host, status: tracker, dirty: map[string]bool{}, marked: make(chan struct{}, 1)}
}

// Start has scan called now, at the interval of the host's kind, and whenever a
// path is dirty.
func (s *Schedule) Start(scan func()) {
	// Hosts that started together drift apart.
	period := s.host.Traits.Rescan + rand.N(s.host.Traits.Rescan/10+1)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scan, s.rescan = scan, time.AfterFunc(period, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.host.Ctx.Err() == nil {
			s.mark("")
			s.rescan.Reset(period)
		}
	})
	s.mark("")
}

// Stop lets go of the timers, which would keep a stopped host in memory.
func (s *Schedule) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, timer := range []*time.Timer{s.rescan, s.retry} {
		if timer != nil {
			timer.Stop()
		}
	}
}

// Mark asks for a scan of path.
func (s *Schedule) Mark(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mark(path)
}

func (s *Schedule) mark(path string) {
	if len(s.dirty) >= maxDirty || exclude.IsIgnoreFile(path) {
		path = ""
	}
	s.dirty[path] = true
	select {
	case s.marked <- struct{}{}:
	default:
	}
	s.startLoop()
}

// Take gives a scan the dirty paths along with its own. The scan ends with Done.
func (s *Schedule) Take(paths []string) (dirty map[string]bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	dirty, s.dirty, s.scanning = s.dirty, map[string]bool{}, true
	for _, path := range paths {
		dirty[path] = true
	}
	return dirty
}

// Done ends a scan.
func (s *Schedule) Done() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scanning = false
}

// Pending reports whether any path is dirty, and whether a scan runs or a full one is due.
func (s *Schedule) Pending() (dirty, scanning bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.dirty) > 0, s.scanning || s.dirty[""]
}

// RetryLater has the host listed again after a pause that grows.
func (s *Schedule) RetryLater() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failed = true
	s.startLoop()
}

// RetrySoon is RetryLater with a pause of some seconds at most.
func (s *Schedule) RetrySoon() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failed, s.backOff = true, min(s.backOff, lastLocalRetry/2)
	s.startLoop()
}

// ResetBackOff makes the pause short again, if nothing is left to try again.
func (s *Schedule) ResetBackOff() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if healthy, _ := s.status.Healthy(); healthy {
		s.backOff = 0
	}
}

func (s *Schedule) startLoop() {
	if s.scan != nil && !s.looping {
		s.looping = s.host.Go(func() {
			for s.due() {
				s.debounce()
				s.scan()
			}
		})
	}
}

// due reports whether a scan is. If not, the caller's loop has ended.
func (s *Schedule) due() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failed && s.retry == nil {
		s.retry = time.AfterFunc(s.nextRetry(), func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.retry = nil
			s.mark("")
		})
	}
	s.failed, s.looping = false, len(s.dirty) > 0 && s.host.Ctx.Err() == nil
	return s.looping
}

// debounce waits for a burst of events to end, so that one scan sees both ends of a
// move and the last state of a save.
func (s *Schedule) debounce() {
	for limit := time.After(debounceLimit); ; {
		select {
		case <-s.marked:
		case <-time.After(quietTime):
			return
		case <-limit:
			return
		}
	}
}

func (s *Schedule) nextRetry() time.Duration {
	last := lastRemoteRetry
	switch f := s.status.Checkpoint().Failure; {
	case f != nil && s.host.Traits.CheapStat:
		last = lastLocalRetry // Such a scan ends at the root, and costs nothing.
	case f != nil && !f.Offline:
		return last // Servers lock out a client that repeats a refused credential.
	}
	s.backOff = min(max(2*s.backOff, firstRetry), last)
	return s.backOff
}
