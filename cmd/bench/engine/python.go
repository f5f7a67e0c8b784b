package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"inseam/cmd/bench/proc"
)

// python is a program that prints a line of JSON when it is ready, and answers each line
// on its standard input with another.
type python struct {
	process  *proc.Process
	requests *json.Encoder
	replies  *json.Decoder
}

// startPython runs source in dir, with the python3 on PATH.
func startPython(ctx context.Context, dir, source string, args ...string) (*python, error) {
	cmd := exec.CommandContext(ctx, "python3", append([]string{"-c", source}, args...)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "LANCEDB_LOG=error") // LanceDB warns at every search.
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	process, err := proc.Start(cmd, filepath.Join(dir, "log"))
	if err != nil {
		return nil, err
	}
	p := &python{process, json.NewEncoder(in), json.NewDecoder(out)}
	return p, p.receive(new(any))
}

func (p *python) receive(reply any) error {
	if err := p.replies.Decode(reply); err != nil {
		return fmt.Errorf("python: %w: %s", err, p.process.Log())
	}
	return nil
}

func (p *python) call(request Args, reply any) error {
	return errors.Join(p.requests.Encode(request), p.receive(reply))
}
