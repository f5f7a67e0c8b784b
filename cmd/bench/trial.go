package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"inseam/cmd/bench/engine"
	"inseam/cmd/bench/proc"
	"inseam/cmd/bench/report"
	"inseam/cmd/bench/workload"
)

// own is the subject under which inseam's values are recorded.
const own = report.Subject

// trial is one run of one part. It owns the servers and directories that the run makes.
type trial struct {
	*bench
	section *report.Section
	run     int
	stops   []func() error
	dirs    []string
}

func (t *trial) close() (err error) {
	for _, stop := range t.stops {
		err = errors.Join(err, stop())
	}
	for _, dir := range t.dirs {
		err = errors.Join(err, os.RemoveAll(dir))
	}
	return err
}

// newDir names a directory that does not exist yet, and is removed after the trial.
func (t *trial) newDir() string {
	t.dirs = append(t.dirs, filepath.Join(t.root, "dir"+strconv.Itoa(len(t.dirs))))
	return t.dirs[len(t.dirs)-1]
}

// start runs an engine in a new directory, until the end of the trial at most.
func (t *trial) start(ctx context.Context, start starter) (engine.Engine, error) {
	dir := t.newDir()
	if err := os.Mkdir(dir, 0o755); err != nil {
		return nil, err
	}
	proc.Flush()
	e, err := start(ctx, dir)
	if err == nil {
		t.stops = append(t.stops, func() error { return e.Process().Stop() })
	}
	return e, err
}

// startInseam runs a server on an empty store, with further arguments for serve.
func (t *trial) startInseam(ctx context.Context, args ...string) (s *engine.Inseam, err error) {
	_, err = t.start(ctx, func(ctx context.Context, dir string) (engine.Engine, error) {
		s, err = engine.StartInseam(ctx, t.binary, dir, append(strings.Fields(t.serve), args...)...)
		return s, err
	})
	return s, err
}

// startEmpty returns a server without hosts, and the standard workload.
func (t *trial) startEmpty(ctx context.Context) (*engine.Inseam, *workload.Workload, error) {
	w, err := t.standard()
	if err != nil {
		return nil, nil, err
	}
	s, err := t.startInseam(ctx)
	return s, w, err
}

// writesFolder is where, inside a workload, the benchmark's own files go.
const writesFolder = "bench-writes"

// load makes w searchable on e, and leaves e quiet.
func (t *trial) load(ctx context.Context, e engine.Engine, w *workload.Workload) (usage, error) {
	t.dirs = append(t.dirs, filepath.Join(w.Docs, writesFolder))
	work, err := e.Prepare(ctx, w)
	if err := errors.Join(err, workload.Warm(w.Docs)); err != nil {
		return usage{}, fmt.Errorf("prepare: %w", err)
	}
	return measureWork(ctx, e.Process(), work)
}

// record adds a subject's value to a line, which has one target or none.
func (t *trial) record(subject, name string, value float64, unit report.Unit, target ...report.Target) {
	line := report.Line{Name: name, Unit: unit}
	if len(target) > 0 {
		line.Target = target[0]
	}
	t.section.Add(line, report.Sample{Subject: subject, Run: t.run, Value: value})
}

func (t *trial) seconds(subject, name string, d time.Duration, target ...report.Target) {
	t.record(subject, name, d.Seconds(), report.Seconds, target...)
}

func (t *trial) millis(subject, name string, d time.Duration, target ...report.Target) {
	t.record(subject, name, d.Seconds()*1000, report.Milliseconds, target...)
}

func (t *trial) megabytes(subject, name string, bytes int64, target ...report.Target) {
	t.record(subject, name, float64(bytes)/1e6, report.Megabytes, target...)
}

func better(times float64) report.Target { return report.Target{Better: times} }
func within(times float64) report.Target { return report.Target{Within: times} }
func bound(value float64) report.Target  { return report.Target{Bound: value} }

func ahead(of map[string]float64) report.Target { return report.Target{Each: of} }
