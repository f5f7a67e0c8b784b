package cores

import (
	"sync/atomic"
	"time"
)

// keptFree is how long after a search a core stays free for the next.
const keptFree = 100 * time.Millisecond

// Priority lets searches go ahead of bulk work. Searches and bulk work of one server
// share one, and may use it concurrently. With a nil Priority nothing gives way.
type Priority struct {
	started time.Time
	// wantedUntil is a time since started.
	wantedUntil atomic.Int64
	allButOne   chan struct{}
}

// NewPriority returns a Priority that no search has used yet.
func NewPriority() *Priority {
	return &Priority{started: time.Now(), allButOne: make(chan struct{}, max(Count-1, 1))}
}

// Want asks bulk work to leave a core free for a moment.
func (p *Priority) Want() {
	if p != nil {
		p.wantedUntil.Store(int64(time.Since(p.started) + keptFree))
	}
}

// Wanted reports whether Want was called a moment ago.
func (p *Priority) Wanted() bool {
	return p != nil && int64(time.Since(p.started)) < p.wantedUntil.Load()
}

// Share runs a short piece of bulk work, which must not wait for anything. While a
// core is wanted, such pieces take turns on the others.
func (p *Priority) Share(work func()) {
	if p.Wanted() {
		p.allButOne <- struct{}{}
		defer func() { <-p.allButOne }()
	}
	work()
}
