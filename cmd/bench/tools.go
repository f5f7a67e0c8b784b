package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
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

// time repeats the call 21 times, or for as long as that has taken less than a second.
func (c toolCall) time(s *engine.Inseam) (all latencies, err error) {
	for start := time.Now(); len(all) < 21 && time.Since(start) < time.Second; {
		times, err := timeCalls(1, func(int) error { return s.Call(c.tool, c.args, nil) })
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.name, err)
		}
		all = append(all, times...)
	}
	return all, nil
}

func timeTool(t *trial, s *engine.Inseam, name, tool string, args engine.Args, target ...report.Target) error {
	times, err := toolCall{name, tool, args}.time(s)
	if err == nil {
		t.millis(own, name, times.median(), target...)
	}
	return err
}

func measureTools(ctx context.Context, t *trial) error {
	s, w, _, err := t.serveStandard(ctx)
	if err != nil {
		return err
	}
	return timeTools(ctx, t, s, w)
}

// timeTools times every tool and the everyday commands on a server that holds w.
func timeTools(ctx context.Context, t *trial, s *engine.Inseam, w *workload.Workload) error {
	names, err := w.Identifiers(1, t.seed)
	if err != nil {
		return err
	}
	address := engine.DocsHost + "/" + w.Files[len(w.Files)/2]
	return errors.Join(timeReadingTools(t, s, w, address), timeWorstQueries(t, s, w), timeWritingTools(t, s, w),
		timeCommands(ctx, t, s, w.Queries[0], regexp.QuoteMeta(names[0]), address))
}

func timeReadingTools(t *trial, s *engine.Inseam, w *workload.Workload, address string) (err error) {
	query := w.Queries[0]
	for _, c := range []toolCall{
		{"search", "search", engine.Args{"q": query}},
		{"search, top 100", "search", engine.Args{"q": query, "topK": 100}},
		{"search, a phrase of common words", "search", engine.Args{"q": `"if this is not the"`}},
		{"search, a prefix", "search", engine.Args{"q": "co*"}},
		{"search, a misspelt word", "search", engine.Args{"q": "configuraiton"}},
		{"search, a path filter", "search", engine.Args{"q": query, "path": "**/*.rst"}},
		{"search, a date filter", "search", engine.Args{"q": query, "modifiedAfter": "2020-01-01"}},
		{"grep, a pattern", "grep", engine.Args{"pattern": `static \w+ \w+_probe\(`}},
		{"get", "get", engine.Args{"address": address}},
		{"read", "read", engine.Args{"address": address}},
		{"list", "list", engine.Args{"prefix": ""}},
		{"list, shallow", "list", engine.Args{"prefix": engine.DocsHost + "/", "shallow": true}},
		{"hosts", "hosts", engine.Args{}},
		{"changes", "changes", engine.Args{}},
	} {
		err = errors.Join(err, timeTool(t, s, c.name, c.tool, c.args))
	}
	return err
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
		err = errors.Join(err, timeTool(t, s, c.name, c.tool, c.args, bound(2000)))
	}
	return err
}

// timeWritingTools takes notes in the pad through their life, so the workload stays as it is.
func timeWritingTools(t *trial, s *engine.Inseam, w *workload.Workload) error {
	generator := workload.NewGenerator(w.Queries, t.seed)
	for _, step := range []struct {
		tool string
		args func(note string) engine.Args
	}{
		{"write", func(note string) engine.Args { return engine.Args{"address": note, "content": generator.Words(150)} }},
		{"edit", func(note string) engine.Args { return engine.Args{"address": note, "append": generator.Words(10)} }},
		{"move", func(note string) engine.Args { return engine.Args{"address": note, "to": note + ".md"} }},
		{"delete", func(note string) engine.Args { return engine.Args{"address": note + ".md"} }},
	} {
		times, err := timeCalls(15, func(i int) error { return s.Call(step.tool, step.args(fmt.Sprintf("pad/note-%d", i)), nil) })
		if err != nil {
			return err
		}
		t.millis(own, step.tool+", in the pad", times.median())
	}
	return nil
}

func timeCommands(ctx context.Context, t *trial, s *engine.Inseam, query, pattern, address string) (all error) {
	for _, c := range []struct {
		command string
		args    []string
		target  report.Target
	}{
		{command: "search", args: strings.Fields(query), target: bound(50)},
		{command: "grep", args: []string{pattern}},
		{command: "read", args: []string{address}},
		{command: "list", args: []string{address}},
		{command: "host list"},
		{command: "host show", args: []string{engine.DocsHost}},
		{command: "token list"},
	} {
		times, err := timeCalls(7, func(int) error {
			_, _, err := s.Command(ctx, append(strings.Fields(c.command), c.args...)...)
			return err
		})
		if all = errors.Join(all, err); err == nil {
			t.millis(own, "`inseam "+c.command+"`", times.median(), c.target)
		}
	}
	return all
}
