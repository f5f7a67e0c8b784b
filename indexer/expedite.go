package indexer

import (
	"context"
	"sync"

	"inseam/storage/model"
)

// claims keeps two batches from holding the same record at once, for then the
// older state could be applied last.
type claims struct {
	mu   sync.Mutex
	held []*claim
}

type claim struct {
	ids      map[model.RecordID]bool
	released chan struct{}
}

// take waits for the earlier claims on any of ids, so claims are served in order.
// The caller releases its claim, after an error too.
func (c *claims) take(ctx context.Context, ids map[model.RecordID]bool) (release func(), err error) {
	mine := &claim{ids: ids, released: make(chan struct{})}
	c.mu.Lock()
	earlier := c.held
	c.held = append(earlier[:len(earlier):len(earlier)], mine)
	c.mu.Unlock()
	for _, other := range earlier {
		if err == nil && overlap(ids, other.ids) {
			select {
			case <-other.released:
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		var rest []*claim
		for _, other := range c.held {
			if other != mine {
				rest = append(rest, other)
			}
		}
		c.held = rest
		close(mine.released)
	}, err
}

func overlap(a, b map[model.RecordID]bool) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	for id := range a {
		if b[id] {
			return true
		}
	}
	return false
}

// expedite waits for the follower if that is about to apply seq, and otherwise
// indexes the record out of turn. The follower does so again when it gets there.
func (f *follower) expedite(ctx context.Context, seq uint64, record model.RecordID) error {
	applied := false
	err := f.await(ctx, func(s *status) bool {
		applied = s.holds(seq)
		return applied || s.index != nil && (s.busy || s.at.Building || seq-s.at.Seq > smallRecords)
	})
	if applied || err != nil {
		return err
	}
	index, release, err := f.acquire()
	if err != nil {
		return err
	}
	defer release()
	return f.apply(ctx, index, map[model.RecordID]bool{record: true}, Batch{})
}
