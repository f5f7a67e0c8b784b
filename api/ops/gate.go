package ops

import (
	"context"
	"sync"

	"inseam/storage/model"
)

// maxWaiting is how many calls of one caller may queue at a gate.
const maxWaiting = 256

// Gate lets each caller run a few calls at once, and queues the rest, so that
// no token takes the whole server.
type Gate struct {
	width int
	mu    sync.Mutex
	lanes map[laneKey]*lane
}

type laneKey struct {
	person model.PersonID
	grant  model.GrantID
}

type lane struct {
	running chan struct{}
	present int
}

// NewGate returns a gate that runs width calls of each caller at once.
func NewGate(width int) *Gate { return &Gate{width: width, lanes: map[laneKey]*lane{}} }

// Enter waits for the caller's turn, which lasts until leave is called.
func (g *Gate) Enter(ctx context.Context, c Caller) (leave func(), err error) {
	key := laneKey{c.Person, c.Grant}
	g.mu.Lock()
	l := g.lanes[key]
	if l == nil {
		l = &lane{running: make(chan struct{}, g.width)}
		g.lanes[key] = l
	}
	l.present++
	crowded := l.present > g.width+maxWaiting
	g.mu.Unlock()

	depart := func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		l.present--
		if l.present == 0 {
			delete(g.lanes, key)
		}
	}
	if crowded {
		depart()
		return nil, model.Unavailable.Errorf("this token already has %d calls waiting; let them finish, then try again", maxWaiting)
	}
	select {
	case l.running <- struct{}{}:
		return func() { <-l.running; depart() }, nil
	case <-ctx.Done():
		depart()
		return nil, ctx.Err()
	}
}
