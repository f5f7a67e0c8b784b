// Package engine starts inseam and its peers, each on loopback and in a directory of its own,
// and talks to them as their users do. Every search asks for the top ten with snippets.
package engine

import (
	"bytes"
	"context"
	"encoding/json"

	"inseam/cmd/bench/proc"
	"inseam/cmd/bench/workload"
)

// Engine is a running search engine. Its own Searcher is served by Process alone.
type Engine interface {
	Searcher
	// Prepare does what is not timed, and returns the work that makes all of w searchable.
	Prepare(ctx context.Context, w *workload.Workload) (load func() error, err error)
	// Connect returns one more client.
	Connect(ctx context.Context) (Searcher, error)
	Process() *proc.Process
	// Stop ends the engine cleanly, and returns the directory that holds its data.
	Stop() (data string, err error)
}

// Searcher is one client, for one goroutine. It does not decode replies, so that it takes
// little CPU from the engine.
type Searcher interface {
	Search(query string) (hits int, err error)
	Close() error
}

// Writer is an engine that can make one document durable and searchable in one call.
type Writer interface {
	Write(name, text string) error
}

// document is what the HTTP peers index.
type document struct {
	ID   int    `json:"id"`
	Path string `json:"path"`
	Body string `json:"body"`
}

// batches encodes the documents as JSON lines, each after header,
// in bodies of about size bytes.
func batches(w *workload.Workload, header string, size int) ([][]byte, error) {
	var bodies [][]byte
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	for i, file := range w.Files {
		text, err := w.Read(file)
		if err != nil {
			return nil, err
		}
		body.WriteString(header)
		if err := encoder.Encode(document{i, file, string(text)}); err != nil {
			return nil, err
		}
		if body.Len() >= size || i == len(w.Files)-1 {
			bodies = append(bodies, bytes.Clone(body.Bytes()))
			body.Reset()
		}
	}
	return bodies, nil
}

// encode returns v as JSON. It is only given strings, numbers and collections of them, which cannot fail.
func encode(v any) []byte {
	text, _ := json.Marshal(v)
	return text
}
