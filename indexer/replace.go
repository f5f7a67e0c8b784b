package indexer

import (
	"context"
	"errors"
	"slices"
	"sync"

	"inseam/storage/model"
)

var errNothingToLeave = errors.New("the engine that is being left has no whole index")

// Replace, called before Run, lets the indexes of another engine answer until
// ours have caught up, so that a change of engine leaves no gap in search. The
// function that it returns runs beside Run: it keeps those indexes in step
// meanwhile, and returns nil once it has dropped them all.
func (x *Indexer) Replace(old Engine) func(context.Context) error {
	var handovers []func(context.Context)
	for _, network := range x.store.Directory().Networks() {
		f, outgoing := x.follower(network.ID), newFollower(x, network.ID)
		outgoing.engine, outgoing.leaving, outgoing.log = old, true, outgoing.log.With("index", "outgoing")
		f.update(func(s *status) { s.outgoing = outgoing })
		handovers = append(handovers, func(ctx context.Context) { f.takeOver(ctx, outgoing) })
	}
	return func(ctx context.Context) error {
		var running sync.WaitGroup
		for _, handover := range handovers {
			running.Go(func() { handover(ctx) })
		}
		running.Wait()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		networks, err := old.Networks(ctx)
		for _, network := range networks {
			err = errors.Join(err, old.Drop(ctx, network))
		}
		return err
	}
}

// takeOver runs the outgoing follower until f has all that was ever searchable there.
func (f *follower) takeOver(ctx context.Context, outgoing *follower) {
	var running sync.WaitGroup
	defer running.Wait()
	own, stop := context.WithCancel(ctx)
	defer stop()
	running.Go(func() { outgoing.run(own) })

	// From the second round on a write waits for both indexes, so that round is the last.
	for range 2 {
		head, _ := f.store.Head(f.network)
		f.outlast(ctx, head)
		f.update(func(s *status) { s.catchingUp = true })
	}
	f.update(func(s *status) { s.outgoing = nil })
}

// outlast waits, through any failures, until the index holds seq or is closed.
func (f *follower) outlast(ctx context.Context, seq uint64) {
	for ctx.Err() == nil {
		f.mu.Lock()
		s, changed := f.state, f.changed
		f.mu.Unlock()
		if s.holds(seq) || s.down == errStopped { //nolint:errorlint // it is never wrapped
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// openOutgoing opens an index that is being left, which is neither made nor rebuilt.
func (f *follower) openOutgoing(ctx context.Context) (Index, checkpoint, error) {
	networks, err := f.engine.Networks(ctx)
	if err != nil {
		return nil, checkpoint{}, err
	}
	if !slices.Contains(networks, f.network) {
		return nil, checkpoint{}, errNothingToLeave
	}
	index, at, err := f.open(ctx)
	if err == nil && at.Building {
		err = errNothingToLeave
	}
	return index, at, err
}

// waitOn runs wait on the indexes that answer searches, now or from the next moment on.
func (x *Indexer) waitOn(network model.NetworkID, wait func(*follower) error) error {
	f := x.follower(network)
	if outgoing := f.status().outgoing; outgoing != nil && wait(outgoing) == nil && !f.status().catchingUp {
		return nil
	}
	return wait(f)
}

// answering returns the follower whose index answers searches.
func (x *Indexer) answering(network model.NetworkID) *follower {
	f := x.follower(network)
	if outgoing := f.status().outgoing; outgoing != nil && outgoing.status().down == nil {
		return outgoing
	}
	return f
}
