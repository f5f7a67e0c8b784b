package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"inseam/cmd/bench/engine"
	"inseam/cmd/bench/proc"
	"inseam/cmd/bench/report"
	"inseam/cmd/bench/workload"
)

// baseline is the standard workload on one host, against which growth is measured.
type baseline struct {
	*workload.Workload
	sync   usage
	search searchCost
}

func measureBaseline(ctx context.Context, t *trial) (baseline, error) {
	s, w, err := t.startEmpty(ctx)
	if err != nil {
		return baseline{}, err
	}
	sync, err := t.load(ctx, s, w)
	if err != nil {
		return baseline{}, err
	}
	search, err := timeSearches(s, w)
	return baseline{w, sync, search}, errors.Join(err, s.Process().Stop())
}

func measureLarge(ctx context.Context, t *trial) error {
	base, err := measureBaseline(ctx, t)
	if err != nil {
		return err
	}
	w, err := t.layOut(t.large, t.newDir(), true)
	if err != nil {
		return err
	}
	s, err := t.startInseam(ctx)
	if err != nil {
		return err
	}
	sync, err := measureSync(ctx, s, engine.DocsHost, w.Docs)
	if err != nil {
		return err
	}
	t.seconds(own, "First sync", sync.Wall)
	// Linear growth keeps the rate; a quarter is allowed for noise and for one more level of merges.
	t.record(own, "First sync, rate", rate(w.Bytes, sync.Wall), report.MBPerSecond, within(1.25))
	t.record("standard", "First sync, rate", rate(base.Bytes, base.sync.Wall), report.MBPerSecond)
	t.megabytes(own, "Memory at the peak of a sync", sync.peak, bound(peakMemory))
	search, err := timeSearches(s, w)
	if err != nil {
		return err
	}
	compareSearches(t, search, "standard", base.search)
	return errors.Join(timeGrep(ctx, t, s, w), timeWorstQueries(t, s, w), timeCommand(ctx, t, s, w.Queries[0]),
		measureIdle(ctx, t, s), timeRestart(ctx, t, s, w), timePages(ctx, t, s, w))
}

// timeRestart times a start until a search has hits, and measures the store while the server is down.
func timeRestart(ctx context.Context, t *trial, s *engine.Inseam, w *workload.Workload) error {
	if err := stopAndWeigh(t, own, s); err != nil {
		return err
	}
	start := time.Now()
	if err := s.Resume(ctx); err != nil {
		return err
	}
	for _, query := range w.Queries {
		if hits, err := s.Search(query); err != nil {
			return err
		} else if hits > 0 {
			t.millis(own, "Start until the first answer", time.Since(start), bound(1000))
			return nil
		}
	}
	return errors.New("no query found anything after a restart")
}

func measureManyHosts(ctx context.Context, t *trial) error {
	base, err := measureBaseline(ctx, t)
	if err != nil {
		return err
	}
	root := t.newDir()
	folders := make([]string, min(t.scaled(1000), len(base.Files)))
	for i := range folders {
		folders[i] = filepath.Join(root, fmt.Sprintf("host-%04d", i))
	}
	if err := base.Deal(folders...); err != nil {
		return err
	}
	proc.Flush()
	start := time.Now()
	s, err := t.startInseam(ctx, folders...)
	if err != nil {
		return err
	}
	peak := s.Process().WatchMemory()
	err = s.AwaitHosts(ctx, len(folders))
	wall, most := time.Since(start), peak()
	if err = errors.Join(err, s.Process().Settle(ctx)); err != nil {
		return err
	}
	t.seconds(own, "First sync", wall)
	t.seconds("one host", "First sync", base.sync.Wall)
	t.megabytes(own, "Memory at the peak of a sync", most, bound(peakMemory))
	search, err := timeSearches(s, base.Workload)
	if err != nil {
		return err
	}
	compareSearches(t, search, "one host", base.search, within(1.5))
	return measureIdle(ctx, t, s)
}

func rate(bytes int64, d time.Duration) float64 { return float64(bytes) / 1e6 / d.Seconds() }
