package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"inseam/cmd/bench/engine"
	"inseam/cmd/bench/proc"
	"inseam/cmd/bench/report"
	"inseam/cmd/bench/workload"
	"inseam/indexer/meaning"
	"inseam/indexer/meaning/bert"
	"inseam/indexer/meaning/hub"
)

// stack is the subject under which the reference stack's values are recorded.
const stack = "LanceDB"

// fetchModels returns the folders of the encoder and the reranker.
func (t *trial) fetchModels(ctx context.Context) (encoder, reranker string, err error) {
	client := &hub.Client{Endpoint: os.Getenv("HF_ENDPOINT"), Dir: t.models}
	encoder, err = client.Fetch(ctx, t.encoder, bert.RequiredFiles, bert.OptionalFiles)
	if err == nil {
		reranker, err = client.Fetch(ctx, meaning.DefaultReranker, bert.RequiredFiles, bert.OptionalFiles)
	}
	return encoder, reranker, err
}

func (t *trial) startReference(ctx context.Context) (*engine.Reference, error) {
	encoder, reranker, err := t.fetchModels(ctx)
	dir := t.newDir()
	if err := errors.Join(err, os.Mkdir(dir, 0o755)); err != nil {
		return nil, err
	}
	r, err := engine.StartReference(ctx, dir, encoder, reranker)
	if r != nil {
		t.stops = append(t.stops, func() error { r.Kill(); return nil })
	}
	return r, err
}

func (t *trial) startWithModels(ctx context.Context) (*engine.Inseam, error) {
	return t.startInseam(ctx, "--meaning", t.encoder, "--models", t.models)
}

// serveEmbedded returns a server on which all of a folder has its vectors.
func (t *trial) serveEmbedded(ctx context.Context, docs string) (*engine.Inseam, error) {
	s, err := t.startWithModels(ctx)
	if err == nil {
		err = s.AddFolder(ctx, engine.DocsHost, docs)
	}
	if err == nil {
		_, _, err = s.Command(ctx, "host", "sync", engine.DocsHost, "--meaning")
	}
	return s, err
}

// passagesOf cuts a folder of Markdown files as inseam does.
func passagesOf(w *workload.Workload) (passages []engine.Passage, err error) {
	for _, path := range w.Files {
		text, err := w.Read(path)
		if err != nil {
			return nil, err
		}
		heading, _, _ := strings.Cut(string(text), "\n")
		for _, input := range meaning.Inputs("text/markdown", strings.TrimSpace(strings.TrimPrefix(heading, "#")), text) {
			passages = append(passages, engine.Passage{Path: path, Text: input})
		}
	}
	return passages, nil
}

// measureMeaning times the encoder and both modes on a collection of prose.
func measureMeaning(ctx context.Context, t *trial) error {
	c, err := workload.FromCollection(filepath.Join(t.relevance, t.prose), t.newDir())
	if err != nil {
		return err
	}
	w, err := c.Copy(t.newDir(), t.scale)
	if err != nil {
		return err
	}
	passages, err := passagesOf(w)
	if err != nil {
		return err
	}
	t.record("workload", "Passages", float64(len(passages)), report.Count)
	reference, err := t.startReference(ctx)
	if err != nil {
		return err
	}
	if err := errors.Join(measureEncoder(ctx, t, reference, passages, c.Queries), reference.Load(passages, "English")); err != nil {
		return err
	}
	s, err := t.serveEmbedded(ctx, w.Docs)
	if err != nil {
		return err
	}
	for _, mode := range []struct {
		name    string
		target  float64
		queries int
	}{{"hybrid", 5, 240}, {"best", 2, 40}} {
		line := fmt.Sprintf("A %s search", mode.name)
		ours := func(query string) ([]string, error) { return s.InMode(mode.name).Rank(query) }
		theirs := func(query string) ([]string, error) { return reference.Rank(query, mode.name == "best") }
		if err := errors.Join(timeMode(t, own, line, s.Process(), w, ours, mode.queries, mode.target), timeMode(t, stack, line, reference.Process, w, theirs, mode.queries, mode.target)); err != nil {
			return err
		}
	}
	t.megabytes(own, "Memory", s.Process().Memory())
	data, err := s.Stop()
	if err != nil {
		return err
	}
	size, err := proc.DiskUsage(filepath.Join(data, "vectors"))
	t.record(own, "Vectors on disk, of their text", 100*float64(size)/float64(w.Bytes), report.Percent, bound(33.4))
	return err
}

func timeMode(t *trial, subject, line string, p *proc.Process, w *workload.Workload, rank func(string) ([]string, error), most int, target float64) error {
	warm, timed := w.Split()
	var (
		times  latencies
		before time.Duration
	)
	for _, queries := range [][]string{warm[:min(len(warm), most/5)], timed[:min(len(timed), most)]} {
		var err error
		before = p.CPU()
		if times, err = timeCalls(len(queries), func(i int) error { _, err := rank(queries[i]); return err }); err != nil {
			return err
		}
	}
	t.millis(subject, line+", CPU", (p.CPU()-before)/time.Duration(len(times)), better(target))
	t.millis(subject, line+", p50", times.median())
	return nil
}

// measureYielding compares first syncs with and without the models, which are on the disk already.
func measureYielding(ctx context.Context, t *trial) error {
	w, err := t.standard()
	if err != nil {
		return err
	}
	for _, subject := range []string{"--meaning off", own} {
		var s *engine.Inseam
		if subject != own {
			s, err = t.startInseam(ctx)
		} else if s, err = t.startWithModels(ctx); err == nil {
			_, _, err = s.Command(ctx, "host", "sync", "pad", "--meaning")
		}
		if err := errors.Join(err, workload.Warm(w.Docs)); err != nil {
			return err
		}
		start, before := time.Now(), s.Process().CPU()
		if err := s.AddFolder(ctx, engine.DocsHost, w.Docs); err != nil {
			return err
		}
		t.seconds(subject, "Until words are searchable", time.Since(start), within(1.1))
		t.seconds(subject, "Until words are searchable, CPU", s.Process().CPU()-before)
		if err := s.Process().Stop(); err != nil {
			return err
		}
	}
	return nil
}
