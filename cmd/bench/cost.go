package main

import (
	"context"
	"path/filepath"
	"strings"

	"inseam/cmd/bench/engine"
	"inseam/cmd/bench/workload"
)

// measureCost compares inseam with other builds of itself, such as the last release.
func measureCost(ctx context.Context, t *trial) error {
	s, w, err := t.startEmpty(ctx)
	if err != nil {
		return err
	}
	if err := recordCost(ctx, t, own, s, w); err != nil {
		return err
	}
	for binary := range strings.SplitSeq(t.earlier, ",") {
		e, err := t.start(ctx, func(ctx context.Context, dir string) (engine.Engine, error) {
			return engine.StartInseam(ctx, binary, dir)
		})
		if err != nil {
			return err
		}
		if err := recordCost(ctx, t, "earlier: "+filepath.Base(binary), e, w); err != nil {
			return err
		}
	}
	return nil
}

func recordCost(ctx context.Context, t *trial, name string, e engine.Engine, w *workload.Workload) error {
	load, err := t.load(ctx, e, w)
	if err != nil {
		return err
	}
	t.seconds(name, "First sync", load.Wall, within(1.25))
	t.seconds(name, "First sync, CPU", load.CPU)
	cost, err := timeSearches(e, w)
	if err != nil {
		return err
	}
	t.millis(name, "Search, CPU a query", cost.cpu, within(1.5))
	return stopAndWeigh(t, name, e, within(1.35))
}
