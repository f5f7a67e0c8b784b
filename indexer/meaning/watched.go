package meaning

import (
	"context"
	"sync"
)

// watched is a value whose changes can be waited for.
type watched[T any] struct {
	mu      sync.Mutex
	value   T
	changed chan struct{}
}

// get also returns a channel that the next update closes.
func (w *watched[T]) get() (T, <-chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.changed == nil {
		w.changed = make(chan struct{})
	}
	return w.value, w.changed
}

// update returns the new value.
func (w *watched[T]) update(change func(*T)) T {
	w.mu.Lock()
	defer w.mu.Unlock()
	change(&w.value)
	if w.changed != nil {
		close(w.changed)
		w.changed = nil
	}
	return w.value
}

// await returns the first value for which done holds.
func (w *watched[T]) await(ctx context.Context, done func(T) bool) (T, error) {
	for {
		value, changed := w.get()
		if done(value) {
			return value, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return value, ctx.Err()
		}
	}
}
