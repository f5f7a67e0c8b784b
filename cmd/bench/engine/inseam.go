package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"inseam/cmd/bench/proc"
	"inseam/cmd/bench/workload"
)

// DocsHost is the id of the host that Prepare makes of a workload.
const DocsHost = "docs"

// Inseam is a running `inseam serve`, with a token for every scope and host.
type Inseam struct {
	Agent
	binary  string
	dir     string
	args    []string
	process *proc.Process
}

// StartInseam runs `serve` with further arguments, on a new store under dir.
func StartInseam(ctx context.Context, binary, dir string, args ...string) (*Inseam, error) {
	address, err := proc.FreeAddress()
	if err != nil {
		return nil, err
	}
	s := &Inseam{Agent: newAgent(address, ""), binary: binary, dir: dir, args: args}
	if err := s.Resume(ctx); err != nil {
		return nil, err
	}
	token, _, err := s.Command(ctx, "token", "create", "bench", "--scopes", "search,read,write")
	if err = errors.Join(err, s.Close()); err != nil {
		return nil, errors.Join(err, s.process.Stop())
	}
	s.Agent = newAgent(address, strings.TrimSpace(token))
	return s, nil
}

// Resume starts the server again after Stop, and returns as soon as it answers.
func (s *Inseam) Resume(ctx context.Context) (err error) {
	args := slices.Concat([]string{"serve", "--data", s.data(), "--listen", s.address}, s.args)
	cmd := exec.CommandContext(ctx, s.binary, args...)
	cmd.Env = append(os.Environ(), "INSEAM_MEANING=off") // A flag outranks it, and an older binary ignores it.
	if s.process, err = proc.Start(cmd, filepath.Join(s.dir, "log")); err != nil {
		return err
	}
	return s.await(ctx, s.process, 2*time.Millisecond, "/healthz")
}

// Command runs the command line on the server's store.
func (s *Inseam) Command(ctx context.Context, args ...string) (string, proc.Cost, error) {
	return proc.Run(ctx, s.binary, slices.Concat(args, []string{"--data", s.data()})...)
}

// AddFolder makes dir a host, and returns when all of it is searchable.
func (s *Inseam) AddFolder(ctx context.Context, id, dir string, flags ...string) error {
	if _, _, err := s.Command(ctx, append([]string{"host", "add", "folder", id, dir}, flags...)...); err != nil {
		return err
	}
	return s.Sync(ctx, id)
}

// Sync scans a host, and returns when all of it is searchable.
func (s *Inseam) Sync(ctx context.Context, id string) error {
	_, _, err := s.Command(ctx, "host", "sync", id)
	return err
}

// AwaitHosts returns when there are count hosts besides the pad, and all are searchable.
func (s *Inseam) AwaitHosts(ctx context.Context, count int) error {
	var hosts []Host
	err := s.process.Await(ctx, 20*time.Millisecond+time.Duration(count)*time.Millisecond/4, func() (ready bool, err error) {
		hosts, err = s.Hosts()
		ready = len(hosts) == count
		for _, h := range hosts {
			if h.State == "error" {
				return false, fmt.Errorf("host %s: %s", h.ID, h.Reason)
			}
			ready = ready && h.State == "online" && h.Counts.Pending == 0 && h.Items > 0
		}
		return ready, err
	})
	if err != nil {
		return err
	}
	return s.Sync(ctx, hosts[0].ID) // waits for the index, which the hosts share
}

// Prepare implements Engine. Nothing is done ahead: reading the files is part of the load.
func (s *Inseam) Prepare(ctx context.Context, w *workload.Workload) (func() error, error) {
	return func() error { return s.AddFolder(ctx, DocsHost, w.Docs, "--writable") }, nil
}

// Optimise does nothing: inseam is measured as it comes.
func (s *Inseam) Optimise() error { return nil }

// Write implements Writer, in the workload's folder.
func (s *Inseam) Write(name, text string) error {
	return s.Call("write", Args{"address": DocsHost + "/" + name, "content": text}, nil)
}

// Connect implements Engine.
func (s *Inseam) Connect(context.Context) (Searcher, error) { return Agent{client: s.another()}, nil }

// Process implements Engine.
func (s *Inseam) Process() *proc.Process { return s.process }

// Stop implements Engine.
func (s *Inseam) Stop() (string, error) { return s.data(), errors.Join(s.Close(), s.process.Stop()) }

func (s *Inseam) data() string { return filepath.Join(s.dir, "data") }
