package main

import (
	"context"
	"fmt"

	"inseam/cmd/bench/engine"
	"inseam/cmd/bench/workload"
)

// timeWrites writes n new notes one after another, and checks that the last is searchable on return.
func timeWrites(t *trial, s engine.Searcher, writer engine.Writer, w *workload.Workload, n int) (latencies, error) {
	generator := workload.NewGenerator(w.Queries, t.seed)
	notes := make([]string, n)
	var marker string
	for i := range notes {
		notes[i], marker = generator.Note()
	}
	times, err := timeCalls(n, func(i int) error {
		return writer.Write(fmt.Sprintf("%s/%d/%d.md", writesFolder, i/500, i), notes[i])
	})
	if err != nil {
		return nil, err
	}
	hits, err := s.Search(marker)
	if err == nil && hits != 1 {
		err = fmt.Errorf("a search for the note just written has %d hits", hits)
	}
	return times, err
}

// measureManyWrites checks that an index built by single writes is as quick as one built by a sync.
func measureManyWrites(ctx context.Context, t *trial) error {
	s, w, _, err := t.serveStandard(ctx)
	if err != nil {
		return err
	}
	before, err := timeSearches(s, w)
	if err != nil {
		return err
	}
	times, err := timeWrites(t, s, s, w, t.scaled(10_000))
	if err != nil {
		return err
	}
	tenth := (len(times) + 9) / 10
	t.millis(own, "Write, p50 of the last tenth", times[len(times)-tenth:].median())
	t.millis("first tenth", "Write, p50 of the last tenth", times[:tenth].median())
	t.millis(own, "Write, p99", times.percentile(99))
	t.megabytes(own, "Memory after the writes", s.Process().Memory())
	after, err := timeSearches(s, w)
	if err == nil {
		compareSearches(t, after, "before the writes", before)
	}
	return err
}
