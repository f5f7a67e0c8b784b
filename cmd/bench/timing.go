package main

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"inseam/cmd/bench/engine"
	"inseam/cmd/bench/proc"
	"inseam/cmd/bench/workload"
)

// usage is what a long piece of work cost a server.
type usage struct {
	proc.Cost
	peak int64 // anonymous memory
}

// measureWork times work. The CPU and the memory also cover what p goes on doing until it is quiet.
func measureWork(ctx context.Context, p *proc.Process, work func() error) (usage, error) {
	if err := p.Settle(ctx); err != nil {
		return usage{}, err
	}
	peak, before, start := p.WatchMemory(), p.CPU(), time.Now()
	err := work()
	wall := time.Since(start)
	if err == nil {
		err = p.Settle(ctx)
	}
	return usage{proc.Cost{Wall: wall, CPU: p.CPU() - before}, peak()}, err
}

// measureSync makes dir a host, and measures the work until it is searchable.
func measureSync(ctx context.Context, s *engine.Inseam, host, dir string) (usage, error) {
	if err := workload.Warm(dir); err != nil {
		return usage{}, err
	}
	return measureWork(ctx, s.Process(), func() error { return s.AddFolder(ctx, host, dir) })
}

// latencies are the times of single calls.
type latencies []time.Duration

// percentile returns the nearest-rank percentile. There must be a call.
func (l latencies) percentile(p float64) time.Duration {
	return slices.Sorted(slices.Values(l))[int(math.Ceil(p*float64(len(l))/100))-1]
}

func (l latencies) median() time.Duration { return l.percentile(50) }

// timeCalls makes n calls one after another, and stops at the first that fails.
func timeCalls(n int, call func(i int) error) (latencies, error) {
	times := make(latencies, n)
	for i := range n {
		start := time.Now()
		if err := call(i); err != nil {
			return nil, err
		}
		times[i] = time.Since(start)
	}
	return times, nil
}

// searchCost is what one client saw of a workload's queries.
type searchCost struct {
	latencies
	cpu  time.Duration // a query
	hits float64       // a query
}

// timeQueries times each query once.
func timeQueries(e engine.Engine, queries []string) (searchCost, error) {
	before := e.Process().CPU()
	times, hits, err := e.Time(queries)
	n := max(1, len(queries))
	return searchCost{times, (e.Process().CPU() - before) / time.Duration(n), float64(hits) / float64(n)}, err
}

// timeSearches warms e up on a fifth of the queries, and times each of the rest once.
func timeSearches(e engine.Engine, w *workload.Workload) (searchCost, error) {
	warm, timed := w.Split()
	if _, _, err := e.Time(warm); err != nil {
		return searchCost{}, err
	}
	cost, err := timeQueries(e, timed)
	if err == nil && cost.hits == 0 {
		err = errors.New("no query found anything")
	}
	return cost, err
}

// warmUp gives Java's compiler time. It repeats the queries in rounds of a thousand or so,
// until two rounds in a row are not 3% cheaper than the cheapest before them.
func warmUp(e engine.Engine, queries []string) error {
	round := slices.Repeat(queries, 1+999/max(1, len(queries)))
	for least, level := time.Hour, 0; level < 2; {
		cost, err := timeQueries(e, round)
		if err != nil {
			return err
		}
		level++
		if cost.cpu < least*97/100 {
			level = 0
		}
		least = min(least, cost.cpu)
	}
	return nil
}

// throughput returns how many queries a second a number of clients get, taking the queries in turn.
func throughput(ctx context.Context, e engine.Engine, queries []string, clients int, span time.Duration) (float64, error) {
	searchers := make([]engine.Searcher, clients)
	for i := range searchers {
		s, err := e.Connect(ctx)
		if err != nil {
			return 0, err
		}
		defer s.Close()
		if _, _, err := s.Time(queries[:min(20, len(queries))]); err != nil {
			return 0, err
		}
		searchers[i] = s
	}
	var group errgroup.Group
	var taken, sent atomic.Int64
	batches := slices.Collect(slices.Chunk(queries, 8))
	start := time.Now()
	for _, s := range searchers {
		group.Go(func() (err error) {
			for err == nil && time.Since(start) < span {
				// Several at once, so that a library spends little on its pipe.
				some := batches[int(taken.Add(1))%len(batches)]
				_, _, err = s.Time(some)
				sent.Add(int64(len(some)))
			}
			return err
		})
	}
	err := group.Wait()
	return float64(sent.Load()) / time.Since(start).Seconds(), err
}

func pause(ctx context.Context, span time.Duration) error {
	select {
	case <-time.After(span):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
