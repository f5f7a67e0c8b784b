package engine

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"

	"inseam/cmd/bench/proc"
)

//go:embed reference.py
var referenceProgram string

// Reference is the reference stack for search by meaning, in a Python process.
type Reference struct {
	*proc.Process
	requests *json.Encoder
	replies  *json.Decoder
}

// Passage is a part of the document at a path.
type Passage struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

// StartReference runs the python3 on PATH in dir, with the models in two folders.
func StartReference(ctx context.Context, dir, encoder, reranker string) (*Reference, error) {
	cmd := exec.CommandContext(ctx, "python3", "-c", referenceProgram, encoder, reranker)
	cmd.Dir = dir
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	process, err := proc.Start(cmd, filepath.Join(dir, "log"))
	if err != nil {
		return nil, err
	}
	r := &Reference{process, json.NewEncoder(in), json.NewDecoder(out)}
	return r, r.receive(new(any))
}

func (r *Reference) receive(reply any) error {
	if err := r.replies.Decode(reply); err != nil {
		return fmt.Errorf("the reference stack: %w: %s", err, r.Log())
	}
	return nil
}

func (r *Reference) call(request Args, reply any) error {
	return errors.Join(r.requests.Encode(request), r.receive(reply))
}

// Time returns the CPU that embedding some texts takes in fp32 or int8, and the first one's vector.
func (r *Reference) Time(texts []string, precision string) (time.Duration, []float32, error) {
	var reply struct {
		Seconds float64
		Vector  []float32
	}
	err := r.call(Args{"do": "time", "texts": texts, "precision": precision}, &reply)
	return time.Duration(reply.Seconds * float64(time.Second)), reply.Vector, err
}

// Load replaces what is searched. Words are stemmed in a language, or without one cut into bigrams.
func (r *Reference) Load(passages []Passage, language string) error {
	return r.call(Args{"do": "load", "passages": passages, "language": language}, new(any))
}

// Rank returns the paths of the ten best documents.
func (r *Reference) Rank(query string, rerank bool) (paths []string, err error) {
	err = r.call(Args{"do": "search", "query": query, "rerank": rerank}, &paths)
	return paths, err
}
