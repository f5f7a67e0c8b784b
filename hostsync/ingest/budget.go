package ingest

import (
	"inseam/hostsync/source"
	"inseam/storage/model"

	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"inseam/indexer/cores"
	"inseam/indexer/extract"
)

const (
	// All hosts together hold about this many fetched bytes of each class: small
	// files, large ones, and those that wait for a slow format's reader.
	smallBudget = 32 << 20
	largeBudget = 96 << 20
	slowBudget  = 96 << 20
	// leastWeight is about what a download holds besides its bytes.
	leastWeight = 32 << 10
	// leaseTime is how long a download may hold its part of a budget. A
	// slower one goes on without it, so that a hanging host delays no other.
	leaseTime = time.Second
	// maxExpediting is how many saved files go ahead of the index's backlog at once.
	maxExpediting = 4
)

// Index is the part of the indexer that is told of new records.
type Index interface {
	Prepare(ctx context.Context, network model.NetworkID, r *model.Record, text []byte)
	WaitRecord(ctx context.Context, network model.NetworkID, seq uint64, record model.RecordID) error
}

// Shared divides memory, cores and extractors among all hosts, in the order of asking.
type Shared struct {
	Index              Index
	pool               *extract.Pool
	small, large, slow budget
	cores, expediting  *semaphore.Weighted
	// busy counts the runners of the lanes that OCR yields to.
	busy atomic.Int64
}

type budget struct {
	size int64
	free *semaphore.Weighted
}

// NewShared returns the budgets of one server.
func NewShared(pool *extract.Pool, index Index) *Shared {
	of := func(size int64) budget { return budget{size, semaphore.NewWeighted(size)} }
	return &Shared{
		Index: index, pool: pool, small: of(smallBudget), large: of(largeBudget), slow: of(slowBudget),
		expediting: semaphore.NewWeighted(maxExpediting), cores: semaphore.NewWeighted(int64(cores.Count)),
	}
}

// A lease is one job's part of a budget.
type lease struct {
	expiry  *time.Timer
	release func()
}

func (b budget) lease(ctx context.Context, weight int64) (lease, error) {
	if err := b.free.Acquire(ctx, weight); err != nil {
		return lease{}, err
	}
	release := sync.OnceFunc(func() { b.free.Release(weight) })
	return lease{time.AfterFunc(leaseTime, release), release}, nil
}

func (s *Shared) leaseFile(ctx context.Context, lane extract.Lane, size int64) (lease, error) {
	b := s.small
	if lane == extract.Slow {
		b = s.slow
	} else if size > source.HeadSize {
		b = s.large
	}
	// No file takes it all, so that one bad PDF leaves room for the others.
	return b.lease(ctx, min(max(size, leastWeight), b.size*2/3))
}

// compute runs work when a core is free for it.
func (s *Shared) compute(ctx context.Context, work func()) error {
	if err := s.cores.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.cores.Release(1)
	cores.Share(work)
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
