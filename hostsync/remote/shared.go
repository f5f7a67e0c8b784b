package remote

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// cancelGrace is how long a cancelled call may run on before its connection is
// closed under it, and under every other call.
const cancelGrace = time.Second

// Shared is one connection, or other costly thing, that overlapping calls use.
// It is opened on demand, and closed when idle or broken.
//
// A call tells that the server answered by returning an error with a kind. Any
// other error is taken to have broken the connection.
type Shared[T io.Closer] struct {
	Pacer
	open    func(context.Context) (T, error)
	opening *semaphore.Weighted

	mu      sync.Mutex
	current *lease[T]
}

type lease[T io.Closer] struct {
	value T
	users int
	idle  *time.Timer
	once  sync.Once
}

// NewShared does not yet call open, whose context covers only the opening.
func NewShared[T io.Closer](open func(context.Context) (T, error)) *Shared[T] {
	return &Shared[T]{open: open, opening: semaphore.NewWeighted(1)}
}

// Do runs a call that may be repeated: it is, once, if the connection turns out
// to have died since its last use, and after each pause that it asks for.
func (s *Shared[T]) Do(ctx context.Context, call func(T) error) error {
	release, err := s.Hold(ctx, call)
	if err == nil {
		release()
	}
	return err
}

// Once runs a call that must not be repeated.
func (s *Shared[T]) Once(ctx context.Context, call func(T) error) error {
	release, _, err := s.try(ctx, call)
	if err == nil {
		release()
	}
	return Explain(err)
}

// Hold is Do for a call whose result needs the connection until release.
func (s *Shared[T]) Hold(ctx context.Context, call func(T) error) (release func(), err error) {
	err = s.Pace(ctx, func() (err error) {
		start, reused := time.Now(), false
		release, reused, err = s.try(ctx, call)
		if err != nil && reused && !answered(err) && ctx.Err() == nil && time.Since(start) < StallTimeout {
			release, _, err = s.try(ctx, call)
		}
		return err
	})
	return release, Explain(err)
}

func (s *Shared[T]) try(ctx context.Context, call func(T) error) (release func(), reused bool, err error) {
	l, reused, err := s.acquire(ctx)
	if err != nil {
		return nil, false, err
	}
	released := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		select {
		case <-released:
		case <-time.After(cancelGrace):
			s.drop(l)
		}
	})
	release = sync.OnceFunc(func() {
		stop()
		close(released)
		s.release(l)
	})
	start := time.Now()
	if err = call(l.value); err == nil {
		return release, reused, nil
	}
	if !answered(err) && !errors.Is(err, ctx.Err()) {
		s.drop(l)
		if time.Since(start) >= StallTimeout {
			err = errors.Join(errStalled, err)
		}
	}
	release()
	return nil, reused, err
}

func (s *Shared[T]) acquire(ctx context.Context) (l *lease[T], reused bool, err error) {
	if err := s.opening.Acquire(ctx, 1); err != nil {
		return nil, false, err
	}
	defer s.opening.Release(1)
	s.mu.Lock()
	if l = s.current; l != nil {
		l.users++
	}
	s.mu.Unlock()
	if l != nil {
		return l, true, nil
	}
	value, err := s.open(ctx)
	if err != nil {
		return nil, false, err
	}
	l = &lease[T]{value: value, users: 1}
	s.mu.Lock()
	defer s.mu.Unlock()
	l.idle = time.AfterFunc(idleTimeout, func() { s.closeIfIdle(l) })
	s.current = l
	return l, false, nil
}

func (s *Shared[T]) release(l *lease[T]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l.users--
	if l.users == 0 && s.current == l {
		l.idle.Reset(idleTimeout)
	}
}

func (s *Shared[T]) closeIfIdle(l *lease[T]) {
	s.mu.Lock()
	unused := l.users == 0 && s.current == l
	if unused {
		s.current = nil
	}
	s.mu.Unlock()
	if unused {
		s.drop(l)
	}
}

func (s *Shared[T]) drop(l *lease[T]) {
	s.mu.Lock()
	if s.current == l {
		s.current = nil
	}
	l.idle.Stop()
	s.mu.Unlock()
	l.once.Do(func() { _ = l.value.Close() }) // nothing is buffered, so nothing is lost
}

// Close closes what is open.
func (s *Shared[T]) Close() error {
	s.mu.Lock()
	l := s.current
	s.mu.Unlock()
	if l != nil {
		s.drop(l)
	}
	return nil
}
