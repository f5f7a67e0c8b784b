package imap

import (
	"context"
	"sync"
	"time"

	"inseam/hostsync/remote"
)

const (
	day = 24 * time.Hour
	// gmailDaily leaves a fifth of Gmail's 2,500 MB to the person's mail programs.
	// Past those, Gmail locks all of them out for up to a day.
	gmailDaily = 2000e6
)

// budget keeps the downloads of any 24 hours under a number of bytes. Half of them
// may go at once, and the other half is spread over the day. It outlasts restarts.
type budget struct {
	// Pacer is not the connection's, so that looks for new mail go on meanwhile.
	remote.Pacer
	file string

	mu sync.Mutex
	// paidAt is when all that was downloaded will have been earned back.
	paidAt time.Time
}

func loadBudget(file string) *budget {
	paidAt, _ := remote.Load[time.Time](file)
	return &budget{file: file, paidAt: paidAt}
}

// await returns when the next download may start.
func (b *budget) await(ctx context.Context) error {
	turn := b.debt()
	return b.Pace(ctx, func() error {
		// Others may have spent more meanwhile, but each waits only for those before it.
		if wait := time.Until(turn); wait > 0 {
			return remote.Throttle(wait, "downloads are spread out, newest first, to stay under the provider's daily limit")
		}
		return nil
	})
}

// debt returns when the budget is no longer overdrawn.
func (b *budget) debt() time.Time {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.paidAt.Add(-day)
}

// spend counts a download against a daily number of bytes.
func (b *budget) spend(size int, daily float64) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if now := time.Now(); b.paidAt.Before(now) {
		b.paidAt = now
	}
	b.paidAt = b.paidAt.Add(time.Duration(float64(size) / (daily / 2) * float64(day)))
	return remote.Save(b.file, b.paidAt)
}
