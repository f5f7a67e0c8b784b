package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"inseam/cmd/bench/engine"
	"inseam/cmd/bench/proc"
	"inseam/cmd/bench/report"
	"inseam/cmd/bench/workload"
)

// measurePDFs syncs copies of the PDFs among the samples, beside pdftotext.
func measurePDFs(ctx context.Context, t *trial) error {
	samples, err := workload.Scan(t.documents, nil)
	if err != nil {
		return err
	}
	samples.Files = slices.DeleteFunc(samples.Files, func(file string) bool { return !strings.EqualFold(filepath.Ext(file), ".pdf") })
	if len(samples.Files) == 0 {
		return fmt.Errorf("%s has no PDF", t.documents)
	}
	// The first one also compiles the reader, once for each store.
	first := t.newDir()
	if err := (&workload.Workload{Docs: samples.Docs, Files: samples.Files[:1]}).Deal(first); err != nil {
		return err
	}
	w, err := distinctCopies(samples, t.newDir(), t.scaled(6_000_000))
	if err != nil {
		return err
	}
	s, err := t.startInseam(ctx)
	if err != nil {
		return err
	}
	cold, coldErr := measureSync(ctx, s, "first", first)
	cost, syncErr := measureSync(ctx, s, engine.DocsHost, w.Docs)
	reference, err := pdftotextCPU(ctx, w)
	if err := errors.Join(coldErr, syncErr, err); err != nil {
		return err
	}
	t.seconds(own, "The store's first", cold.Wall)
	t.record(own, "First sync, rate", rate(w.Bytes, cost.Wall), report.MBPerSecond)
	t.seconds(own, "First sync, CPU", cost.CPU, within(3))
	t.seconds("pdftotext", "First sync, CPU", reference)
	return nil
}

// distinctCopies fills dir with at least size bytes of copies. inseam extracts identical bytes
// only once, so each copy ends in another number of line ends, which a reader passes over.
func distinctCopies(samples *workload.Workload, dir string, size int) (*workload.Workload, error) {
	for round := 1; size > 0; round++ {
		for _, file := range samples.Files {
			data, err := samples.Read(file)
			data = append(data, bytes.Repeat([]byte("\r\n"), round)...)
			if err := errors.Join(err, workload.Save(filepath.Join(dir, strconv.Itoa(round), file), data)); err != nil {
				return nil, err
			}
			size -= len(data)
		}
	}
	return workload.Scan(dir, nil)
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
