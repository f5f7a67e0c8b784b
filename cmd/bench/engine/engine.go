// Package engine starts inseam and its peers, each on loopback and in a directory of its own,
// and talks to them as their users do. Every search asks for the top ten with snippets.
package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"inseam/cmd/bench/proc"
	"inseam/cmd/bench/workload"
)

// Engine is a running search engine. Its own Searcher is served by Process alone.
type Engine interface {
	Searcher
	// Prepare does what is not timed, and returns the work that makes all of w searchable.
	Prepare(ctx context.Context, w *workload.Workload) (load func() error, err error)
	// Optimise does, outside any clock, what the makers advise for an index that is loaded.
	Optimise() error
	// Connect returns one more client.
	Connect(ctx context.Context) (Searcher, error)
	Process() *proc.Process
	// Stop ends the engine cleanly, and returns the directory that holds its data.
	Stop() (data string, err error)
}

// Searcher is one client, for one goroutine. It does not decode replies, so that it takes
// little CPU from the engine.
type Searcher interface {
	// Time runs the queries in turn, and returns the time of each and the hits of all.
	Time(queries []string) (times []time.Duration, hits int, err error)
	Close() error
}

// Writer is an engine that can make one document durable and searchable in one call.
type Writer interface {
	Write(name, text string) error
	Search(query string) (hits int, err error)
}

// timeEach is Searcher.Time for a server.
func timeEach(queries []string, search func(string) (int, error)) (times []time.Duration, hits int, err error) {
	for _, query := range queries {
		start := time.Now()
		n, err := search(query)
		if err != nil {
			return nil, 0, fmt.Errorf("search %q: %w", query, err)
		}
		times, hits = append(times, time.Since(start)), hits+n
	}
	return times, hits, nil
}

// encode returns v as JSON. It is only given strings, numbers and collections of them, which cannot fail.
func encode(v any) []byte {
	text, _ := json.Marshal(v)
	return text
}
