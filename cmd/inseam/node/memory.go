package node

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

const (
	// headroom is how much garbage may gather between two collections: enough that
	// a small heap is not collected all the time. Only what holds pointers costs the
	// collector time, so only that adds to it, by scanShare percent.
	headroom, scanShare = 112 << 20, 40
	mostPercent         = 400
	// Past softLimit, freed memory goes back to the system at once. A heap that
	// needs more, as during a compaction, moves the limit up with it, but has
	// only tightHeadroom, of which the runtime itself takes about half.
	softLimit, tightHeadroom = 300 << 20, 40 << 20

	// Work has stopped when less than trickle is allocated in quiet.
	quiet   = 2 * time.Second
	trickle = 512 << 10
	// worthReturning is how much must have been allocated since memory was last returned.
	worthReturning = 8 << 20
	// So long after that, the index has dropped its caches; then hosts their connections,
	// and Badger its buffers.
	cachesGone, connectionsGone = 4 * time.Second, 24 * time.Second
)

// pacer sets the collector's pace after each collection, and returns memory to
// the system once work stops. It has no ticker, so an idle server stays asleep.
// On the standard workload, a sync peaks about a sixth lower than with the defaults of
// the runtime, and idle memory is about a third lower.
type pacer struct {
	mu    sync.Mutex
	timer *time.Timer
	// seen and returned are the bytes allocated at the last look, and at the last return.
	seen, returned uint64
	// later is when further returns are due.
	later []time.Time
}

var paceCollector = sync.OnceFunc(func() {
	p := new(pacer)
	p.mu.Lock()
	p.timer = time.AfterFunc(quiet, p.look)
	p.mu.Unlock()
	p.collected(os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "")
})

func (p *pacer) collected(setPace bool) {
	if setPace {
		live, share := metric("/gc/heap/live:bytes"), metric("/gc/scan/heap:bytes")*scanShare/100
		room := max(headroom, share)
		debug.SetGCPercent(int(min(100*room/(live+1)+1, mostPercent)))
		debug.SetMemoryLimit(int64(max(softLimit, live+tightHeadroom+share+share/2)))
	}
	p.timer.Reset(quiet)
	// Nothing points to this, so the next collection runs its cleanup.
	runtime.AddCleanup(new([32]byte), p.collected, setPace)
}

func (p *pacer) look() {
	p.mu.Lock()
	defer p.mu.Unlock()
	allocated, before := metric("/gc/heap/allocs:bytes"), p.seen
	p.seen = allocated
	switch {
	case allocated-before > trickle:
		p.timer.Reset(quiet)
	case allocated-p.returned >= worthReturning:
		p.returned, p.later = allocated, []time.Time{time.Now().Add(cachesGone), time.Now().Add(connectionsGone)}
		runtime.GC() // Pools let go over two collections.
		debug.FreeOSMemory()
	case len(p.later) == 0:
	case time.Now().Before(p.later[0]):
		p.timer.Reset(time.Until(p.later[0]))
	default:
		p.later = p.later[1:]
		debug.FreeOSMemory()
	}
}

func metric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
