package cores

import (
	"sync/atomic"
	"time"
)

// attention is how long after a search a core stays free for the next.
const attention = 100 * time.Millisecond

var (
	started = time.Now()
	// wantedUntil is a time since started.
	wantedUntil atomic.Int64
	allButOne   = make(chan struct{}, max(Count-1, 1))
)

// Want asks bulk work to leave a core free for a moment.
func Want() { wantedUntil.Store(int64(time.Since(started) + attention)) }

// Wanted reports whether Want was called a moment ago.
func Wanted() bool { return int64(time.Since(started)) < wantedUntil.Load() }

// Share runs a short piece of bulk work, which must not wait for anything. While a
// core is wanted, such pieces take turns on the others.
func Share(work func()) {
	if Wanted() {
		allButOne <- struct{}{}
		defer func() { <-allButOne }()
	}
	work()
}
