package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"inseam/cmd/bench/engine"
	"inseam/cmd/bench/proc"
	"inseam/cmd/bench/report"
	"inseam/cmd/bench/workload"
)

// measureFormats syncs, for each file extension among the samples, a folder of copies of them.
func measureFormats(ctx context.Context, t *trial) error {
	samples, err := workload.Scan(t.documents, nil)
	if err != nil {
		return err
	}
	byFormat := map[string][][]byte{}
	for _, file := range samples.Files {
		data, err := samples.Read(file)
		if err != nil {
			return err
		}
		if format := strings.ToLower(strings.TrimPrefix(filepath.Ext(file), ".")); format != "" {
			byFormat[format] = append(byFormat[format], data)
		}
	}
	s, err := t.startInseam(ctx)
	if err != nil {
		return err
	}
	run := &formatRun{trial: t, server: s}
	for _, format := range slices.Sorted(maps.Keys(byFormat)) {
		if err := run.measure(ctx, format, byFormat[format]); err != nil {
			return fmt.Errorf("%s: %w", format, err)
		}
	}
	hosts, err := s.Hosts()
	failed := 0
	for _, h := range hosts {
		failed += h.Counts.Failed
	}
	t.record(own, "Files that could not be read", float64(failed), report.Count)
	return err
}

// formatRun is the state of the part formats.
type formatRun struct {
	*trial
	server *engine.Inseam
	hosts  int
	copies int // of the current format
}

func (r *formatRun) measure(ctx context.Context, format string, files [][]byte) error {
	r.copies = 0
	slices.SortFunc(files, func(a, b []byte) int { return len(b) - len(a) })
	size := len(bytes.Join(files, nil))
	switch format {
	case "pdf": // the first one also compiles the reader, once for each store
		_, cost, err := r.sync(ctx, format, files[:1], 1)
		if err != nil {
			return err
		}
		r.seconds(own, "pdf, the store's first", cost.Wall)
	case "docx":
		_, cost, err := r.sync(ctx, format, files[:1], 1)
		if err != nil {
			return err
		}
		r.seconds(own, "docx, CPU for the largest", cost.CPU, bound(1))
	}
	w, cost, err := r.sync(ctx, format, files, r.scaled(min(1+6_000_000/(size+1), 1+500/len(files))))
	if err != nil {
		return err
	}
	r.record(own, format+", throughput", rate(w.Bytes, cost.Wall), report.MBPerSecond)
	r.millis(own, fmt.Sprintf("%s, CPU a file of %d KB", format, (size/len(files)+999)/1000), cost.CPU/time.Duration(len(w.Files)))
	if format != "pdf" {
		return nil
	}
	reference, err := pdftotextCPU(ctx, w)
	if err == nil {
		r.seconds(own, "pdf, CPU", cost.CPU, within(3))
		r.seconds("pdftotext", "pdf, CPU", reference)
		r.record(own, "pdf, cores in use", cost.CPU.Seconds()/cost.Wall.Seconds(), report.Count)
	}
	return err
}

// sync makes a host of copies of the files. inseam extracts identical bytes only once, so each
// copy ends in another number of line ends, which every format's reader passes over.
func (r *formatRun) sync(ctx context.Context, format string, files [][]byte, copies int) (*workload.Workload, usage, error) {
	dir := r.newDir()
	for range copies {
		r.copies++
		for i, data := range files {
			path := filepath.Join(dir, fmt.Sprintf("%d-%d.%s", r.copies, i, format))
			if err := workload.Save(path, slices.Concat(data, bytes.Repeat([]byte("\r\n"), r.copies))); err != nil {
				return nil, usage{}, err
			}
		}
	}
	w, err := workload.Scan(dir, nil)
	if err != nil {
		return nil, usage{}, err
	}
	r.hosts++
	cost, err := measureWork(ctx, r.server.Process(), func() error { return r.server.AddFolder(ctx, fmt.Sprint("h", r.hosts), dir) })
	return w, cost, err
}

func pdftotextCPU(ctx context.Context, w *workload.Workload) (total time.Duration, err error) {
	for _, file := range w.Files {
		_, cost, err := proc.Run(ctx, "pdftotext", filepath.Join(w.Docs, file), os.DevNull)
		if _, refused := errors.AsType[*exec.ExitError](err); err != nil && !refused { // it refuses locked files
			return 0, err
		}
		total += cost.CPU
	}
	return total, nil
}
