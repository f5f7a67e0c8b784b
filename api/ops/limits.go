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

// Limits keep any client from taking the server's time or memory. Every adapter shares them.
type Limits struct {
	// Each caller has its turns at these gates: for quick calls, for writes and
	// scans, and for large bodies.
	Lookups, Heavy, Uploads *Gate
	// LargeRequests is the bytes of large messages that are worked on at once. Each
	// is in memory about four times.
	LargeRequests *Budget
	Transfers     *Transfers
	Spools        *Spools
}

func newLimits(c *core) Limits {
	return Limits{NewGate(16), NewGate(4), NewGate(4), NewBudget(28 << 20), NewTransfers(c.stillAllowed), &Spools{store: c.store, byCaller: map[laneKey]int64{}}}
}
