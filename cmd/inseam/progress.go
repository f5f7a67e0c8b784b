package main

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"inseam/api/ops"
	"inseam/storage/wait"
)

// How often progress is shown: on a terminal, and as plain lines.
const (
	barEvery  = 150 * time.Millisecond
	lineEvery = 2 * time.Second
)

// errorStream is standard error, shared between a progress bar and everything else.
type errorStream struct {
	mu  sync.Mutex
	bar *progressbar.ProgressBar
}

var stderr = new(errorStream)

func (s *errorStream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bar != nil {
		_ = s.bar.Clear() // Its next step draws it again.
	}
	return os.Stderr.Write(p)
}

func (s *errorStream) draw(label string, done, total int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bar == nil {
		s.bar = progressbar.NewOptions64(total+1, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(24),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false))
	}
	// The total grows while a host is listed, and a bar that was once full stays so.
	s.bar.ChangeMax64(total + 1)
	s.bar.Describe(label)
	_ = s.bar.Set64(done) // Progress is a courtesy.
}

func (s *errorStream) removeBar() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bar != nil {
		_ = s.bar.Clear() // Progress is a courtesy.
		s.bar = nil
	}
}

// meanwhile runs work until stop is called.
func meanwhile(ctx context.Context, work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var working sync.WaitGroup
	working.Go(func() { work(ctx) })
	return func() {
		cancel()
		working.Wait()
	}
}

// showProgress shows how the hosts that syncing returns come along, until it
// returns none or ctx ends.
func (a *app) showProgress(ctx context.Context, syncing func() []ops.HostInfo) {
	every, terminal := lineEvery, isTerminal(os.Stderr) && !a.logJSON
	if terminal {
		every = barEvery
	}
	defer stderr.removeBar()
	for last := ""; wait.For(ctx, every) == nil; {
		hosts := syncing()
		if len(hosts) == 0 {
			return
		}
		var done, pending int64
		for _, h := range hosts {
			done, pending = done+h.Counts.Indexed+h.Counts.NameOnly+h.Counts.Failed, pending+h.Counts.Pending
		}
		what := hosts[0].ID
		if len(hosts) > 1 {
			what = fmt.Sprintf("%d hosts", len(hosts))
		}
		label := fmt.Sprintf("Syncing %s: %d of %d documents", what, done, done+pending)
		switch {
		case terminal:
			stderr.draw(label, done, done+pending)
		case label == last:
		case a.logJSON:
			a.log.Info("syncing", "hosts", len(hosts), "done", done, "pending", pending)
		default:
			note("%s", label)
		}
		last = label
	}
}
