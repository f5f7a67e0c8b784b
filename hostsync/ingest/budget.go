package ingest

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"inseam/hostsync/source"
	"inseam/indexer/cores"
	"inseam/indexer/extract"
	"inseam/storage/model"
)

const (
	// All hosts together hold about this many fetched bytes of each class: small
	// files, large ones, and those that wait for a slow format's reader.
	smallBudget = 32 << 20
	largeBudget = 96 << 20
	slowBudget  = 96 << 20
	// Agents' changes have budgets of their own, so that no sync holds them up.
	smallChangeBudget = 16 << 20
	largeChangeBudget = 96 << 20
	// changeCopies is about how many copies of a document a change holds at once.
	changeCopies = 4
	// leastWeight is about what a download holds besides its bytes.
	leastWeight = chunkSize
	// maxExpediting is how many saved files go ahead of the index's backlog at once.
	maxExpediting = 4
	// maxUnpacking is how many files are read as members at once, half as many by one
	// host, and half as many again for the bytes of a single member.
	maxUnpacking = 4
)

// Index is the part of the indexer that is told of new records.
type Index interface {
	WaitRecord(ctx context.Context, network model.NetworkID, seq uint64, record model.RecordID) error
}

// Shared divides memory, cores and extractors among all hosts, in the order of asking.
type Shared struct {
	// PadQuota is the bytes that one pad folder may hold.
	PadQuota                                       int64
	Index                                          Index
	pool                                           *extract.Pool
	priority                                       *cores.Priority
	small, large, slow, smallChanges, largeChanges *budget
	cores, expediting, unpacking, finding          *semaphore.Weighted
	// busy counts the runners of the lanes that OCR yields to.
	busy atomic.Int64
}

// A budget counts bytes until they are freed. The nil budget counts nothing.
type budget struct {
	size int64
	free *semaphore.Weighted
}

// NewShared returns the budgets of one server.
func NewShared(pool *extract.Pool, index Index, priority *cores.Priority, padQuota int64) *Shared {
	of := func(size int64) *budget { return &budget{size, semaphore.NewWeighted(size)} }
	return &Shared{
		PadQuota: padQuota, Index: index, pool: pool, priority: priority, small: of(smallBudget), large: of(largeBudget), slow: of(slowBudget),
		smallChanges: of(smallChangeBudget), largeChanges: of(largeChangeBudget),
		unpacking: semaphore.NewWeighted(maxUnpacking), finding: semaphore.NewWeighted(maxUnpacking / 2),
		expediting: semaphore.NewWeighted(maxExpediting), cores: semaphore.NewWeighted(int64(cores.Count)),
	}
}

// weight lets no file take a whole budget, so that one bad PDF leaves room for the others.
func (b *budget) weight(size int) int64 { return min(int64(max(size, leastWeight)), b.size*2/3) }

// lease waits until the budget has room for size bytes.
func (b *budget) lease(ctx context.Context, size int) (release func(), err error) {
	if b == nil {
		return func() {}, nil
	}
	if err := b.free.Acquire(ctx, b.weight(size)); err != nil {
		return nil, err
	}
	return sync.OnceFunc(func() { b.free.Release(b.weight(size)) }), nil
}

// tryLease is lease that returns nil in place of waiting.
func (b *budget) tryLease(size int) (release func()) {
	if b == nil {
		return func() {}
	}
	if !b.free.TryAcquire(b.weight(size)) {
		return nil
	}
	return sync.OnceFunc(func() { b.free.Release(b.weight(size)) })
}

func (s *Shared) budgetFor(how Request, size int) *budget {
	switch {
	case how.Reserved:
		return nil
	case how.Lane == extract.Slow:
		return s.slow
	case size > source.HeadSize+1:
		return s.large
	}
	return s.small
}

// Reserve waits until there is memory for a change that handles size bytes. A
// caller holds one reservation at a time.
func (s *Shared) Reserve(ctx context.Context, size int64) (release func(), err error) {
	from := s.smallChanges
	if size > source.HeadSize {
		from = s.largeChanges
	}
	return from.lease(ctx, changeCopies*int(min(size, extract.MaxBytes)))
}

// compute runs work when a core is free for it.
func (s *Shared) compute(ctx context.Context, work func()) error {
	if err := s.cores.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.cores.Release(1)
	s.priority.Share(work)
	return nil
}

// working notes a lane's runner, until the result is called.
func (s *Shared) working(lane extract.Lane) (done func()) {
	if lane == extract.OCR {
		return func() {}
	}
	s.busy.Add(1)
	return func() { s.busy.Add(-1) }
}

// awaitIdle waits until no other lane is at work, or a minute has passed: one host
// that hangs must not stop OCR for good.
func (s *Shared) awaitIdle(ctx context.Context) {
	const step = 200 * time.Millisecond
	for waited := time.Duration(0); s.busy.Load() > 0 && waited < time.Minute && ctx.Err() == nil; waited += step {
		time.Sleep(step)
	}
}
