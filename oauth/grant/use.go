package grant

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"inseam/storage"
)

const useResolution = time.Minute

// lastUses holds the uses of grants that are not written yet.
type lastUses struct {
	mu sync.Mutex
	at map[Ref]time.Time
}

func (s *Grants) noteUse(c *cachedGrant, g *grantRow, now time.Time) {
	if now.Sub(time.Unix(c.noted.Load(), 0)) < useResolution {
		return
	}
	c.noted.Store(now.Unix())
	s.uses.mu.Lock()
	defer s.uses.mu.Unlock()
	if s.uses.at == nil {
		s.uses.at = map[Ref]time.Time{}
	}
	s.uses.at[g.ref()] = now.UTC().Truncate(time.Second)
}

func (u *lastUses) latest(g *Grant) time.Time {
	u.mu.Lock()
	defer u.mu.Unlock()
	if at := u.at[g.ref()]; at.After(g.Used) {
		return at
	}
	return g.Used
}

// FlushUses writes the last uses that are still in memory.
func (s *Grants) FlushUses(ctx context.Context) error {
	s.uses.mu.Lock()
	uses := maps.Clone(s.uses.at)
	s.uses.mu.Unlock()
	err := storage.CommitEach(ctx, s.store, storage.Control, slices.Collect(maps.Keys(uses)), func(tx *storage.Tx, ref Ref) error {
		g, found, err := grantTable.Get(tx.View, ref.key())
		if found {
			g.Used = uses[ref]
			s.putGrant(tx, &g)
		}
		return err
	})
	if err != nil {
		return err
	}
	s.uses.mu.Lock()
	defer s.uses.mu.Unlock()
	maps.DeleteFunc(s.uses.at, func(ref Ref, at time.Time) bool { return uses[ref].Equal(at) })
	return nil
}
