package scan

import (
	"context"
	"slices"
	"sync"
)

// locks has the paths that are being changed.
type locks struct {
	mu   sync.Mutex
	held map[string]chan struct{}
	// touched belongs to the running pass, and is nil between passes.
	touched *touched
}

// touched has the paths that were locked at any time since a pass began to list.
// The committer reads it, and never waits for that.
type touched struct{ paths sync.Map }

func (t *touched) has(path string) bool {
	_, found := t.paths.Load(path)
	return found
}

// watch makes t, which may be nil, collect the paths that are or get locked.
func (l *locks) watch(t *touched) *touched {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.touched = t
	for path := range l.held {
		l.touch(path)
	}
	return t
}

func (l *locks) touch(path string) {
	if l.touched != nil {
		l.touched.paths.Store(path, true)
	}
}

// Lock reserves paths for a change. Nothing that a scan or a fetch learned of them
// before is committed afterwards.
func (s *Scanner) Lock(ctx context.Context, paths ...string) (unlock func(), err error) {
	for {
		unlock, busy := s.TryLock(paths...)
		if busy == nil {
			return unlock, nil
		}
		select {
		case <-busy:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// TryLock takes all the locks or none, so that two moves cannot deadlock. In the
// second case it returns a channel that tells when to try again.
func (s *Scanner) TryLock(paths ...string) (unlock func(), busy <-chan struct{}) {
	l := &s.locks
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := slices.IndexFunc(paths, func(path string) bool { return l.held[path] != nil }); i >= 0 {
		return nil, l.held[paths[i]]
	}
	released := make(chan struct{})
	for _, path := range paths {
		l.held[path] = released
		l.touch(path)
	}
	cancelled := s.queue.Cancel(paths)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		for _, path := range paths {
			delete(l.held, path)
		}
		for _, path := range cancelled {
			s.schedule.Mark(path)
		}
		close(released)
	}, nil
}
