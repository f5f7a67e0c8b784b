package ops

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// Budget bounds the bytes that the server works on at once. A share is never
// held while waiting for a client, so no client can keep others from theirs.
type Budget struct {
	size int
	free *semaphore.Weighted
}

// NewBudget returns a budget of size bytes.
func NewBudget(size int) *Budget { return &Budget{size, semaphore.NewWeighted(int64(size))} }

// Take waits for a share of n bytes, or for the whole budget if n is more.
func (b *Budget) Take(ctx context.Context, n int) (release func(), err error) {
	share := int64(min(n, b.size))
	if err := b.free.Acquire(ctx, share); err != nil {
		return nil, err
	}
	return func() { b.free.Release(share) }, nil
}
