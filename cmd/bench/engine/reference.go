package engine

import (
	"context"
	_ "embed"
	"time"

	"inseam/cmd/bench/proc"
)

//go:embed reference.py
var referenceProgram string

// Reference is the reference stack for search by meaning, in a Python process.
type Reference struct {
	*proc.Process
	python *python
}

// Passage is a part of the document at a path.
type Passage struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

// StartReference runs the python3 on PATH in dir, with the models in two folders.
func StartReference(ctx context.Context, dir, encoder, reranker string) (*Reference, error) {
	p, err := startPython(ctx, dir, referenceProgram, encoder, reranker)
	if err != nil {
		return nil, err
	}
	return &Reference{p.process, p}, nil
}

// Time returns the CPU that embedding some texts takes in fp32 or int8, and the first one's vector.
func (r *Reference) Time(texts []string, precision string) (time.Duration, []float32, error) {
	var reply struct {
		Seconds float64
		Vector  []float32
	}
	err := r.python.call(Args{"do": "time", "texts": texts, "precision": precision}, &reply)
	return time.Duration(reply.Seconds * float64(time.Second)), reply.Vector, err
}

// Load replaces what is searched. Words are stemmed in a language, or without one cut into bigrams.
func (r *Reference) Load(passages []Passage, language string) error {
	return r.python.call(Args{"do": "load", "passages": passages, "language": language}, new(any))
}

// Rank returns the paths of the ten best documents.
func (r *Reference) Rank(query string, rerank bool) (paths []string, err error) {
	err = r.python.call(Args{"do": "search", "query": query, "rerank": rerank}, &paths)
	return paths, err
}
