package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"inseam/cmd/bench/engine"
	"inseam/cmd/bench/proc"
	"inseam/cmd/bench/report"
	"inseam/cmd/bench/workload"
)

// The most anonymous memory, in megabytes, at the peak of a sync and when idle.
const peakMemory, idleMemory = 400, 100

// measureFolder follows one folder from its first sync, with an agent searching meanwhile, to rest.
func measureFolder(ctx context.Context, t *trial) error {
	s, w, err := t.startEmpty(ctx)
	if err != nil {
		return err
	}
	if err := workload.Warm(w.Docs); err != nil {
		return err
	}
	var busy latencies
	load, err := measureWork(ctx, s.Process(), func() (err error) {
		busy, err = searchDuring(s, w.Queries, func() error { return s.AddFolder(ctx, engine.DocsHost, w.Docs) })
		return err
	})
	if err != nil {
		return err
	}
	quiet, err := timeSearches(s, w)
	if err != nil {
		return err
	}
	t.millis(own, "Search during a first sync, p99", busy.percentile(99), within(5))
	t.millis("quiet", "Search during a first sync, p99", quiet.percentile(99))
	// One client waits out a stall in a single search, which a percentile passes over.
	t.millis(own, "Search during a first sync, slowest", busy.percentile(100))
	t.millis("quiet", "Search during a first sync, slowest", quiet.percentile(100))
	t.megabytes(own, "Memory at the peak of a sync", load.peak, bound(peakMemory))
	return errors.Join(
		timePhrases(t, s, w, quiet),
		timeGrep(ctx, t, s, w),
		timeRescan(ctx, t, s, w.Docs),
		timeSavedFile(ctx, t, s, w),
		measureIdle(ctx, t, s))
}

// searchDuring times searches, with a short pause after each, for as long as work runs.
func searchDuring(s *engine.Inseam, queries []string, work func() error) (latencies, error) {
	done := make(chan error)
	go func() { done <- work() }()
	var times latencies
	for {
		start := time.Now()
		if _, err := s.Search(queries[len(times)%len(queries)]); err != nil {
			return nil, errors.Join(err, <-done)
		}
		times = append(times, time.Since(start))
		select {
		case err := <-done:
			return times, err
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// timePhrases times phrases that are found, and those that cost most: the ones that are not.
func timePhrases(t *trial, s *engine.Inseam, w *workload.Workload, plain searchCost) error {
	found, foundErr := w.StopWordPhrases(t.scaled(40), t.seed)
	madeUp, err := w.CommonWordPhrases(t.scaled(40), t.seed)
	if err := errors.Join(foundErr, err); err != nil {
		return err
	}
	for _, kind := range []struct {
		name      string
		phrases   []string
		backwards bool
	}{
		{"A phrase of stop words, CPU", found, false},
		{"The same backwards, CPU", found, true},
		{"A made-up phrase of other common words, CPU", madeUp, false},
	} {
		var queries []string
		for _, phrase := range kind.phrases {
			words := strings.Fields(phrase)
			if kind.backwards {
				slices.Reverse(words)
			}
			queries = append(queries, `"`+strings.Join(words, " ")+`"`)
		}
		cost, err := timeQueries(s, queries)
		if err != nil {
			return err
		}
		t.millis(own, kind.name, cost.cpu, within(10))
		t.millis("plain search", kind.name, plain.cpu)
	}
	return nil
}

// timeGrep has the tool and ripgrep each find every line that holds an identifier.
func timeGrep(ctx context.Context, t *trial, s *engine.Inseam, w *workload.Workload) error {
	names, err := w.Identifiers(15, t.seed)
	if err := errors.Join(err, workload.Warm(w.Docs)); err != nil {
		return err
	}
	for _, tool := range []struct {
		name string
		grep func(string) (int, error)
	}{
		{own, s.Grep},
		{"ripgrep", func(name string) (int, error) {
			out, _, err := proc.Run(ctx, "rg", "--no-config", "--no-ignore", "--line-number", "--fixed-strings", name, w.Docs)
			return strings.Count(out, "\n"), err
		}},
	} {
		lines := 0
		times, err := timeCalls(len(names), func(i int) error {
			n, err := tool.grep(names[i])
			lines += n
			return err
		})
		if err != nil {
			return err
		}
		t.millis(tool.name, "grep for an identifier, p50", times.median(), better(20))
		t.record(tool.name, "grep, lines found", float64(lines), report.Count)
	}
	return nil
}

// timeRescan times `host sync` beside find. Both times include the start of the command.
func timeRescan(ctx context.Context, t *trial, s *engine.Inseam, dir string) error {
	const name, rounds = "Rescan with nothing changed", 5
	scans, err := timeCalls(rounds, func(int) error { return s.Sync(ctx, engine.DocsHost) })
	if err != nil {
		return err
	}
	finds, err := timeCalls(rounds, func(int) error {
		_, _, err := proc.Run(ctx, "find", dir, "-fprintf", "/dev/null", "%s %T@")
		return err
	})
	if err == nil {
		t.millis(own, name, scans.median(), within(2))
		t.millis("find", name, finds.median())
	}
	return err
}

// timeSavedFile saves notes into the folder behind the server's back, and searches until each is found.
func timeSavedFile(ctx context.Context, t *trial, s *engine.Inseam, w *workload.Workload) error {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, errors.New("saved files were not found within a minute"))
	defer cancel()
	dir := filepath.Join(w.Docs, writesFolder)
	t.dirs = append(t.dirs, dir)
	generator := workload.NewGenerator(w.Queries, t.seed)
	times, err := timeCalls(5, func(i int) error {
		text, marker := generator.Note()
		if err := workload.Save(filepath.Join(dir, fmt.Sprintf("%d.md", i/2)), []byte(text)); err != nil {
			return err
		}
		return s.Process().Await(ctx, 5*time.Millisecond, func() (bool, error) {
			hits, err := s.Search(marker)
			return hits > 0, err
		})
	})
	if err == nil {
		t.millis(own, "A saved file until searchable, slowest of 5", times.percentile(100), bound(1000))
	}
	return err
}

// measureIdle leaves the server alone for --idle, and then watches it for half as long again.
func measureIdle(ctx context.Context, t *trial, s *engine.Inseam) error {
	if err := pause(ctx, t.idle); err != nil {
		return err
	}
	memory, before := s.Process().Memory(), s.Process().CPU()
	if err := pause(ctx, t.idle/2); err != nil {
		return err
	}
	used := s.Process().CPU() - before
	t.megabytes(own, "Memory when idle", max(memory, s.Process().Memory()), bound(idleMemory))
	t.record(own, "Share of a core when idle", 100*used.Seconds()/(t.idle/2).Seconds(), report.Percent, bound(1))
	return nil
}
