package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"inseam/cmd/bench/engine"
	"inseam/cmd/bench/proc"
	"inseam/cmd/bench/report"
	"inseam/cmd/bench/workload"
)

// measureManyFiles syncs and rescans one-line files.
func measureManyFiles(ctx context.Context, t *trial) error {
	s, w, err := t.startEmpty(ctx)
	if err != nil {
		return err
	}
	dir, count := t.newDir(), t.scaled(200_000)
	if err := workload.NewGenerator(w.Queries, t.seed).TinyFiles(dir, count, 200); err != nil {
		return err
	}
	proc.Flush()
	sync, err := measureSync(ctx, s, engine.DocsHost, dir)
	if err != nil {
		return err
	}
	t.record(own, "First sync, files", float64(count)/sync.Wall.Seconds(), report.PerSecond)
	t.megabytes(own, "Memory at the peak of a sync", sync.peak, bound(peakMemory))
	search, err := timeSearches(s, w)
	if err != nil {
		return err
	}
	t.millis(own, "Search, CPU a query", search.cpu)
	return timeRescan(ctx, t, s, dir)
}

// measureLongLog compares a hit near the end of a long log with the same in a short one.
func measureLongLog(ctx context.Context, t *trial) error {
	s, w, err := t.startEmpty(ctx)
	if err != nil {
		return err
	}
	generator := workload.NewGenerator(w.Queries, t.seed)
	for _, log := range []struct {
		subject, host string
		size          int
	}{{own, "long", 100_000 + t.scaled(59_900_000)}, {"60 KB log", "short", 60_000}} {
		text, marker := generator.Log(log.size)
		dir := t.newDir()
		if err := workload.Save(filepath.Join(dir, "server.txt"), text); err != nil {
			return err
		}
		sync, err := measureSync(ctx, s, log.host, dir)
		if err != nil {
			return err
		}
		if log.subject == own {
			t.seconds(own, "First sync", sync.Wall)
			t.megabytes(own, "Memory at the peak of a sync", sync.peak, bound(peakMemory))
		}
		address := log.host + "/server.txt"
		if top, err := s.Rank(marker); err != nil || len(top) == 0 || !strings.HasSuffix(top[0], address) {
			return errors.Join(err, fmt.Errorf("the log is not the top hit for its marker: %v", top))
		}
		hosts, line := []string{log.host}, bytes.Count(text, []byte("\n"))*9/10
		for _, call := range []toolCall{
			{"search, a rare word", "search", engine.Args{"q": marker, "hosts": hosts}},
			{"search, common words", "search", engine.Args{"q": generator.Words(4), "hosts": hosts}},
			{"search, a phrase that is absent", "search", engine.Args{"q": `"took request info"`, "hosts": hosts}},
			{"read, 50 lines near the end", "read", engine.Args{"address": address, "line": line, "lines": 50}},
			{"grep, a rare word", "grep", engine.Args{"pattern": marker, "hosts": hosts}},
		} {
			if err := call.time(t, log.subject, s); err != nil {
				return err
			}
		}
	}
	return nil
}
