package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"inseam/cmd/bench/engine"
	"inseam/cmd/bench/report"
	"inseam/cmd/bench/workload"
)

// toolCall is one call of a tool, under the name of its line.
type toolCall struct {
	name, tool string
	args       engine.Args
}

// time records the median of 21 calls, or of as many as start within a second.
func (c toolCall) time(t *trial, subject string, s *engine.Inseam, target ...report.Target) error {
	var times latencies
	for start := time.Now(); len(times) < 21 && time.Since(start) < time.Second; {
		began := time.Now()
		if err := s.Call(c.tool, c.args, nil); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		times = append(times, time.Since(began))
	}
	t.millis(subject, c.name, times.median(), target...)
	return nil
}

// timeWorstQueries fills the 4,096 bytes that a query may have with what costs most.
func timeWorstQueries(t *trial, s *engine.Inseam, w *workload.Workload) (err error) {
	generator := workload.NewGenerator(w.Queries, t.seed)
	fill := func(piece func() string) engine.Args {
		var query strings.Builder
		for next := piece(); query.Len()+len(next) <= 4096; next = piece() {
			query.WriteString(next)
		}
		return engine.Args{"q": strings.TrimSuffix(query.String(), " OR "), "topK": 100}
	}
	for _, c := range []toolCall{
		{"search, 4 KB of words", "search", fill(func() string { return generator.Words(1) + " " })},
		{"search, 4 KB of prefixes", "search", fill(func() string { return fmt.Sprintf("%.2s* ", generator.Words(1)) })},
		{"search, 4 KB of misspelt words", "search", fill(func() string { return generator.Words(1) + "qx " })},
		{"search, 4 KB of phrases", "search", fill(func() string { return `"the ` + generator.Words(1) + ` if" OR ` })},
		{"grep, no index helps", "grep", engine.Args{"pattern": `^\W{997}$`}},
	} {
		err = errors.Join(err, c.time(t, own, s, bound(2000)))
	}
	return err
}

// timeCommand times a search from the command line, with the start of the process.
func timeCommand(ctx context.Context, t *trial, s *engine.Inseam, query string) error {
	times, err := timeCalls(7, func(int) error {
		_, _, err := s.Command(ctx, "search", query)
		return err
	})
	if err == nil {
		t.millis(own, "`inseam search`", times.median(), bound(50))
	}
	return err
}
