package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"inseam/cmd/bench/engine"
	"inseam/cmd/bench/proc"
	"inseam/cmd/bench/report"
	"inseam/cmd/bench/workload"
)

func measureSearch(ctx context.Context, t *trial) error {
	w, err := t.standard()
	if err != nil {
		return err
	}
	return compareEngines(ctx, t, w, better)
}

// measureProse repeats the comparison on a judged collection. The targets are not about it.
func measureProse(ctx context.Context, t *trial) error {
	c, err := workload.FromCollection(filepath.Join(t.relevance, t.prose), t.newDir())
	if err != nil {
		return err
	}
	return compareEngines(ctx, t, c.Workload, func(float64) report.Target { return report.Target{} })
}

// compareEngines puts inseam and each peer through the same steps, one engine at a time.
func compareEngines(ctx context.Context, t *trial, w *workload.Workload, target func(times float64) report.Target) error {
	t.record("workload", "Documents", float64(len(w.Files)), report.Count)
	t.megabytes("workload", "Their size", w.Bytes)
	s, err := t.startInseam(ctx)
	if err == nil {
		err = measureEngine(ctx, t, own, s, w, target)
	}
	err = errors.Join(err, os.RemoveAll(filepath.Join(w.Docs, writesFolder)))
	for _, p := range t.rivals {
		if p.slow && t.run > 1 || ctx.Err() != nil {
			continue
		}
		e, failure := t.start(ctx, p.start)
		if failure == nil {
			failure = measureEngine(ctx, t, p.name, e, w, target)
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", p.name, failure))
		}
	}
	return err
}

func measureEngine(ctx context.Context, t *trial, name string, e engine.Engine, w *workload.Workload, target func(float64) report.Target) error {
	defer func() { _ = e.Process().Stop() }() // after a failure too, the next engine has the machine to itself
	load, err := t.load(ctx, e, w)
	if err != nil {
		return err
	}
	t.seconds(name, "First sync", load.Wall, target(2))
	t.seconds(name, "First sync, CPU", load.CPU)
	t.megabytes(name, "First sync, peak memory", load.peak)

	if s, ok := e.(*engine.Inseam); ok { // unlike the peers, it may choose to skip files
		indexed, err := s.Indexed()
		if err != nil {
			return err
		}
		t.record(own, "Documents", float64(indexed), report.Count)
	}

	cost, err := timeSearches(e, w)
	if err != nil {
		return err
	}
	t.millis(name, "Search, CPU a query", cost.cpu, target(10))
	t.millis(name, "Search, p50", cost.median())
	t.millis(name, "Search, p99", cost.percentile(99), target(10))
	t.record(name, "Search, hits a query", cost.hits, report.Count)

	_, timed := w.Split()
	rate, err := throughput(ctx, e, timed, 16, time.Duration(t.scaled(3000))*time.Millisecond)
	if err != nil {
		return err
	}
	t.record(name, "Searches with 16 clients", rate, report.PerSecond, target(10))

	if writer, ok := e.(engine.Writer); ok {
		times, err := timeWrites(t, e, writer, w, t.scaled(250))
		if err != nil {
			return err
		}
		t.millis(name, "Durable write until searchable, p50", times[len(times)/5:].median(), target(2))
	}

	return stopAndWeigh(t, name, e, target(1.5))
}

// stopAndWeigh stops e cleanly, and records the size of its data.
func stopAndWeigh(t *trial, name string, e engine.Engine, target ...report.Target) error {
	data, err := e.Stop()
	if err != nil {
		return err
	}
	size, err := proc.DiskUsage(data)
	if err == nil {
		t.megabytes(name, "Data directory", size, target...)
	}
	return err
}

// compareSearches records inseam's searches beside its own in an easier setting. A target is for the CPU.
func compareSearches(t *trial, cost searchCost, setting string, reference searchCost, target ...report.Target) {
	t.millis(own, "Search, CPU a query", cost.cpu, target...)
	t.millis(setting, "Search, CPU a query", reference.cpu)
	t.millis(own, "Search, p99", cost.percentile(99))
	t.millis(setting, "Search, p99", reference.percentile(99))
}
