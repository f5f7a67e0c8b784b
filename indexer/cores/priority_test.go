package cores

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// running returns how many of Count+1 pieces of bulk work start at once.
func running(p *Priority) int {
	var started atomic.Int32
	var all sync.WaitGroup
	finish := make(chan struct{})
	for range Count + 1 {
		all.Go(func() { p.Share(func() { started.Add(1); <-finish }) })
	}
	synctest.Wait()
	defer all.Wait()
	defer close(finish)
	return int(started.Load())
}

func TestASearchKeepsACoreOfItsOwnServerFree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		searched, other := NewPriority(), NewPriority()
		searched.Want()
		if got, want := running(searched), max(Count-1, 1); got != want {
			t.Errorf("%d pieces ran beside a search, want %d", got, want)
		}
		if running(other) != Count+1 || running(nil) != Count+1 {
			t.Error("a search held up work that does not share its Priority")
		}
		time.Sleep(keptFree)
		if running(searched) != Count+1 {
			t.Error("the core stayed free after the search")
		}
	})
}
