package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"inseam/cmd/bench/engine"
	"inseam/cmd/bench/proc"
	"inseam/cmd/bench/report"
	"inseam/cmd/bench/workload"
)

// filtered is a kind of search with a filter or a sort. Its q is made from a query and its number.
type filtered struct {
	name, sort string
	q          func(words string, n int) string
}

func adding(filter string) func(string, int) string {
	return func(words string, _ int) string { return words + " " + filter }
}

func only(filter string) func(string, int) string { return func(string, int) string { return filter } }

func measureFilters(ctx context.Context, t *trial) error {
	w, err := t.layOut(t.large, t.newDir(), true)
	if err != nil {
		return err
	}
	s, err := t.startInseam(ctx)
	if err != nil {
		return err
	}
	if _, err := measureSync(ctx, s, engine.DocsHost, w.Docs); err != nil {
		return err
	}
	return timeFilters(t, s, w, []filtered{
		{"Words and type:code", "", adding("type:code")},
		{"Words and type:rst", "", adding("type:rst")},
		{"Words and -type:c", "", adding("-type:c")},
		{"Words, newest first", "newest", adding("")},
		{"The newest of all", "newest", only("")},
		{"The newest of type:note", "newest", only("type:note")},
		{"defines:", "", only("defines:kmalloc")},
	})
}

// timeFilters compares each kind of search with the same queries as they are.
func timeFilters(t *trial, s *engine.Inseam, w *workload.Workload, kinds []filtered) error {
	queries := w.Queries[:min(len(w.Queries), 500)]
	cost := func(kind filtered) (time.Duration, error) {
		before := s.Process().CPU()
		_, err := timeCalls(len(queries), func(n int) error {
			return s.Call("search", engine.Args{"q": kind.q(queries[n], n), "sort": kind.sort}, nil)
		})
		return (s.Process().CPU() - before) / time.Duration(len(queries)), err
	}
	_, warmErr := cost(filtered{q: adding("")})
	plain, err := cost(filtered{q: adding("")})
	if err = errors.Join(warmErr, err); err != nil {
		return err
	}
	for _, kind := range kinds {
		cpu, err := cost(kind)
		if err != nil {
			return err
		}
		t.millis(own, kind.name+", CPU a query", cpu, within(2))
		t.millis("plain", kind.name+", CPU a query", plain)
	}
	return nil
}

const senders = 3000

// writeMails writes count mails in threads of four, a thousand to a folder.
func writeMails(dir string, g *workload.Generator, count int) (bytes int64, err error) {
	for n := 0; n < count && err == nil; n++ {
		date := time.Unix(1.4e9+int64(n)*1800, 0).UTC().Format(time.RFC1123Z)
		message := fmt.Sprintf("From: Person%d <p%[1]d@d%d.example>\nTo: me@example.org\nDate: %s\nMessage-ID: <%d@example.org>\nReferences: <%d@example.org>\nSubject: %s\n\n%s\n",
			n%senders, n%50, date, n, n-n%4, g.Words(4), g.Words(120))
		folder := filepath.Join(dir, strconv.Itoa(n/1000))
		err = errors.Join(os.MkdirAll(folder, 0o700), os.WriteFile(filepath.Join(folder, strconv.Itoa(n)+".eml"), []byte(message), 0o600))
		bytes += int64(len(message))
	}
	proc.Flush()
	return bytes, err
}

func measureMail(ctx context.Context, t *trial) error {
	var s *engine.Inseam
	var w *workload.Workload
	for _, box := range []struct {
		subject string
		count   int
	}{{"a tenth", 20_000}, {own, 200_000}} {
		var err error
		if s, w, err = t.startEmpty(ctx); err != nil {
			return err
		}
		dir := t.newDir()
		bytes, err := writeMails(dir, workload.NewGenerator(w.Queries, t.seed), t.scaled(box.count))
		if err != nil {
			return err
		}
		sync, err := measureSync(ctx, s, "mail", dir)
		if err != nil {
			return err
		}
		t.record(box.subject, "First sync, rate by CPU", rate(bytes, sync.CPU), report.MBPerSecond, within(1.25))
		t.megabytes(box.subject, "Memory at the peak of a sync", sync.peak, bound(peakMemory))
	}
	var latest struct {
		Hits []struct{ Meta struct{ Thread string } }
	}
	if err := s.Call("search", engine.Args{"q": "type:mail", "topK": 100}, &latest); err != nil || len(latest.Hits) == 0 {
		return errors.Join(errors.New("no mail was found"), err)
	}
	return timeFilters(t, s, w, []filtered{
		{"Words and from:", "", func(words string, n int) string { return fmt.Sprintf("%s from:person%d", words, n%senders) }},
		{"Words and to: an address", "", adding("to:me@example.org")},
		{"The newest of type:mail", "newest", only("type:mail")},
		{"A thread in order", "oldest", func(_ string, n int) string { return "thread:" + latest.Hits[n%len(latest.Hits)].Meta.Thread }},
	})
}
