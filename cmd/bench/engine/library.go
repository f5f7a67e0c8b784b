package engine

import (
	"context"
	_ "embed"
	"path/filepath"
	"time"

	"inseam/cmd/bench/proc"
	"inseam/cmd/bench/workload"
)

//go:embed library.py
var libraryProgram string

// Library is a search library inside a Python process, which times its own calls.
type Library struct {
	python    *python
	name, dir string
}

// StartFTS5 opens an SQLite database under dir.
func StartFTS5(ctx context.Context, dir string) (Engine, error) {
	return startLibrary(ctx, "fts5", dir)
}

// StartTantivy opens a Tantivy index under dir.
func StartTantivy(ctx context.Context, dir string) (Engine, error) {
	return startLibrary(ctx, "tantivy", dir)
}

func startLibrary(ctx context.Context, name, dir string) (*Library, error) {
	p, err := startPython(ctx, dir, libraryProgram, name)
	return &Library{p, name, dir}, err
}

// Prepare returns a load in one commit. Reading the files is part of it.
func (l *Library) Prepare(_ context.Context, w *workload.Workload) (func() error, error) {
	return func() error { return l.python.call(Args{"do": "load", "folder": w.Docs, "paths": w.Files}, new(any)) }, nil
}

// Optimise implements Engine.
func (l *Library) Optimise() error { return l.python.call(Args{"do": "optimise"}, new(any)) }

// Time implements Searcher.
func (l *Library) Time(queries []string) ([]time.Duration, int, error) {
	var reply struct {
		Times []time.Duration
		Hits  int
	}
	err := l.python.call(Args{"do": "time", "queries": queries}, &reply)
	return reply.Times, reply.Hits, err
}

// Connect starts another process on the same files, so that no client waits for Python's lock.
func (l *Library) Connect(ctx context.Context) (Searcher, error) {
	return startLibrary(ctx, l.name, l.dir)
}

// Process implements Engine.
func (l *Library) Process() *proc.Process { return l.python.process }

// Close implements Searcher.
func (l *Library) Close() error { return l.Process().Stop() }

// Stop implements Engine.
func (l *Library) Stop() (string, error) { return filepath.Join(l.dir, "data"), l.Close() }
