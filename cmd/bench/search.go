package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"inseam/cmd/bench/engine"
	"inseam/cmd/bench/proc"
	"inseam/cmd/bench/report"
	"inseam/cmd/bench/workload"
)

// targets say, for each line, how many times better than each peer inseam has to be.
type targets struct{ sync, search, write, disk map[string]float64 }

func measureSearch(ctx context.Context, t *trial) error {
	w, err := t.standard()
	if err != nil {
		return err
	}
	return compareEngines(ctx, t, w, t.rivals, targets{
		sync:   map[string]float64{fts5: 2, tantivy: 1},
		search: map[string]float64{fts5: 10, openSearch: 10, tantivy: 2},
		write:  map[string]float64{openSearch: 4},
		disk:   map[string]float64{fts5: 1.5, openSearch: 1.5, tantivy: 1.5},
	})
}

// measureProse repeats the comparison on a judged collection, beside the quick libraries.
func measureProse(ctx context.Context, t *trial) error {
	c, err := workload.FromCollection(filepath.Join(t.relevance, t.prose), t.newDir())
	if err != nil {
		return err
	}
	libraries := slices.DeleteFunc(slices.Clone(t.rivals), func(p peer) bool { return p.name == openSearch })
	return compareEngines(ctx, t, c.Workload, libraries, targets{sync: map[string]float64{fts5: 1}})
}

// compareEngines puts inseam and each peer through the same steps, one engine at a time.
func compareEngines(ctx context.Context, t *trial, w *workload.Workload, rivals []peer, target targets) error {
	t.record("workload", "Documents", float64(len(w.Files)), report.Count)
	t.megabytes("workload", "Their size", w.Bytes)
	self := peer{own, func(ctx context.Context, dir string) (engine.Engine, error) {
		return engine.StartInseam(ctx, t.binary, dir, strings.Fields(t.serve)...)
	}}
	var err error
	for _, p := range append([]peer{self}, rivals...) {
		e, failure := t.start(ctx, p.start)
		if failure == nil {
			failure = measureEngine(ctx, t, p.name, e, w, target)
		}
		failure = errors.Join(failure, os.RemoveAll(filepath.Join(w.Docs, writesFolder)))
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", p.name, failure))
		}
	}
	return err
}

func measureEngine(ctx context.Context, t *trial, name string, e engine.Engine, w *workload.Workload, target targets) error {
	defer func() { _ = e.Process().Stop() }() // after a failure too, the next engine has the machine to itself
	load, err := t.load(ctx, e, w)
	if err != nil {
		return err
	}
	t.seconds(name, "First sync", load.Wall, ahead(target.sync))
	t.seconds(name, "First sync, CPU", load.CPU)
	t.megabytes(name, "First sync, peak memory", load.peak)

	if s, ok := e.(*engine.Inseam); ok && name == own { // unlike the peers, it may choose to skip files
		indexed, err := s.Indexed()
		if err != nil {
			return err
		}
		t.record(own, "Documents", float64(indexed), report.Count)
	}

	if _, err := measureWork(ctx, e.Process(), e.Optimise); err != nil {
		return err
	}
	warm, timed := w.Split()
	if name == openSearch {
		if err := warmUp(e, warm); err != nil {
			return err
		}
	}
	cost, err := timeSearches(e, w)
	if err != nil {
		return err
	}
	t.millis(name, "Search, CPU a query", cost.cpu, ahead(target.search))
	t.millis(name, "Search, p50", cost.median())
	t.millis(name, "Search, p99", cost.percentile(99), ahead(target.search))
	t.record(name, "Search, hits a query", cost.hits, report.Count)

	rate, err := throughput(ctx, e, timed, 16, time.Duration(t.scaled(3000))*time.Millisecond)
	if err != nil {
		return err
	}
	t.record(name, "Searches with 16 clients", rate, report.PerSecond, ahead(target.search))

	if writer, ok := e.(engine.Writer); ok {
		times, err := timeWrites(t, writer, w, t.scaled(1000))
		if err != nil {
			return err
		}
		t.millis(name, "Durable write until searchable, p50", times[len(times)/2:].median(), ahead(target.write))
	}

	return stopAndWeigh(t, name, e, ahead(target.disk))
}

// timeWrites writes n new notes one after another, and checks that the last is searchable on return.
func timeWrites(t *trial, e engine.Writer, w *workload.Workload, n int) (latencies, error) {
	generator := workload.NewGenerator(w.Queries, t.seed)
	notes := make([]string, n)
	var marker string
	for i := range notes {
		notes[i], marker = generator.Note()
	}
	times, err := timeCalls(n, func(i int) error {
		return e.Write(fmt.Sprintf("%s/%d.md", writesFolder, i), notes[i])
	})
	if err != nil {
		return nil, err
	}
	hits, err := e.Search(marker)
	if err == nil && hits != 1 {
		err = fmt.Errorf("a search for the note just written has %d hits", hits)
	}
	return times, err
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
