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

// measureManyFiles fills one server with three hosts of one-line files, and then removes one.
func measureManyFiles(ctx context.Context, t *trial) error {
	s, w, err := t.startEmpty(ctx)
	if err != nil {
		return err
	}
	generator := workload.NewGenerator(w.Queries, t.seed)
	for _, host := range []struct {
		id, name         string
		count, perFolder int
	}{
		{"tiny", "200,000 files", 200_000, 200},
		{"flat", "One folder of 100,000", 100_000, 100_000},
		{"more", "200,000 more", 200_000, 200},
	} {
		dir := t.newDir()
		if err := generator.TinyFiles(dir, t.scaled(host.count), host.perFolder); err != nil {
			return err
		}
		proc.Flush()
		sync, err := measureWork(ctx, s.Process(), func() error { return s.AddFolder(ctx, host.id, dir) })
		if err != nil {
			return err
		}
		t.record(own, host.name+": first sync", float64(t.scaled(host.count))/sync.Wall.Seconds(), report.PerSecond)
		t.megabytes(own, host.name+": peak memory", sync.peak, bound(peakMemory))
		if err := timeRescan(ctx, t, s, host.name+": rescan", host.id, dir); err != nil {
			return err
		}
	}
	search, err := timeSearches(s, w)
	if err != nil {
		return err
	}
	t.millis(own, "Search, CPU a query", search.cpu)
	t.millis(own, "Search, p99", search.percentile(99))
	return errors.Join(
		timeTool(t, s, "hosts", "hosts", engine.Args{}),
		timeTool(t, s, "list, first 1,000", "list", engine.Args{"prefix": "", "limit": 1000}),
		timeTool(t, s, "list, 1,000 from the middle", "list",
			engine.Args{"prefix": "", "limit": 1000, "after": fmt.Sprintf("more/%04d/0", t.scaled(750))}),
		timeTool(t, s, "list, shallow over 200,000", "list", engine.Args{"prefix": "tiny/", "limit": 1000, "shallow": true}),
		timeTool(t, s, "list, shallow in the one folder", "list", engine.Args{"prefix": "flat/0000/", "limit": 1000, "shallow": true}),
		removeHost(ctx, t, s, "tiny"))
}

func removeHost(ctx context.Context, t *trial, s *engine.Inseam, id string) error {
	var command proc.Cost
	cost, err := measureWork(ctx, s.Process(), func() (err error) {
		if _, command, err = s.Command(ctx, "host", "remove", id); err != nil {
			return err
		}
		return pause(ctx, t.idle) // The sweep starts a few seconds later.
	})
	if err == nil {
		t.seconds(own, "Removing the host of 200,000", command.Wall)
		t.seconds(own, "Removing it, CPU until it is off the disk", cost.CPU)
		t.megabytes(own, "Removing it, peak memory", cost.peak, bound(peakMemory))
	}
	return err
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
		sync, err := measureWork(ctx, s.Process(), func() error { return s.AddFolder(ctx, log.host, dir) })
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
			times, err := call.time(s)
			if err != nil {
				return err
			}
			t.millis(log.subject, call.name, times.median())
		}
	}
	return nil
}
