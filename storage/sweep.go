package storage

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"inseam/storage/blobstore"
	"inseam/storage/kv"
	"inseam/storage/model"
)

const (
	// sweepEvery keeps the promise that what is deleted leaves the disk in a day.
	sweepEvery = 6 * time.Hour
	// sweepGarbage is the least amount of replaced documents that brings a sweep
	// forward. In a large store it takes a quarter of what is live.
	sweepGarbage = 64 << 20
	// sweepPause lets a start, or a run of removals, finish first.
	sweepPause = 5 * time.Second
)

// sweeper removes what is no longer needed.
type sweeper struct {
	store   *Store
	running sync.Mutex
	asked   chan struct{}
	// garbage is the bytes let go of since the last sweep; live, what it kept.
	garbage, live atomic.Int64
}

func (w *sweeper) ask() {
	select {
	case w.asked <- struct{}{}:
	default:
	}
}

func (w *sweeper) noteGarbage(size int64) {
	if size > 0 && w.garbage.Add(size) > max(sweepGarbage, w.live.Load()/4) {
		w.ask()
	}
}

func sweptKey() kv.Key { return kv.CounterKey("swept") }

// Maintain sweeps whenever that is due, until ctx ends.
func (s *Store) Maintain(ctx context.Context) {
	for wait := s.sweeper.untilDue(); ; {
		select {
		case <-time.After(wait):
		case <-s.sweeper.asked:
		case <-ctx.Done():
			return
		}
		select {
		case <-time.After(sweepPause):
		case <-ctx.Done():
			return
		}
		wait = sweepEvery
		if err := s.Sweep(ctx); err != nil && ctx.Err() == nil {
			s.log.Warn("the sweep failed, and is tried again", "error", err)
			if !errors.Is(err, model.ErrDamaged) {
				wait = time.Minute
			}
		}
	}
}

func (w *sweeper) untilDue() time.Duration {
	v := w.store.View()
	defer v.Close()
	last, err := v.kv.Number(sweptKey())
	unfinished := false
	err = errors.Join(err, removedTable.Each(v, "", func(string, model.Host) bool { unfinished = true; return false }))
	if err != nil || unfinished {
		return 0
	}
	return min(sweepEvery, time.Unix(int64(last), 0).Add(sweepEvery).Sub(v.now()))
}

// Sweep removes what has expired or belongs to removed hosts, and the blobs that
// nothing names any more, and compacts them off the disk. For that it waits for the
// views that are open, so the caller holds none.
func (s *Store) Sweep(ctx context.Context) error {
	w := &s.sweeper
	w.running.Lock()
	defer w.running.Unlock()
	w.garbage.Store(0)
	unfinished, err := w.begin(ctx)
	if err != nil {
		return err
	}
	before := s.db.LastCommit()
	// The check comes first, since a record that damage hides would lose its blobs.
	for _, step := range []func(context.Context) error{s.db.Check, w.purgeHosts, w.expireVersions, w.expireForwards, w.trimChanges, w.sweepBlobs} {
		if err := step(ctx); err != nil {
			return fmt.Errorf("sweep: %w", err)
		}
	}
	if unfinished || s.db.LastCommit() != before {
		if err := s.db.Compact(ctx, uint64(w.live.Load())); err != nil {
			return fmt.Errorf("compact: %w", err)
		}
	}
	return s.Commit(ctx, Control, func(tx *Tx) error {
		tx.kv.SetNumber(sweptKey(), uint64(tx.now.Unix()))
		return nil
	})
}

// begin clears the time of the last sweep until this one ends. It reports whether
// the last one never did, and so may have left its removals on the disk.
func (w *sweeper) begin(ctx context.Context) (unfinished bool, err error) {
	err = w.store.Commit(ctx, Control, func(tx *Tx) error {
		last, err := tx.kv.Number(sweptKey())
		unfinished = last == 0
		tx.kv.Delete(sweptKey())
		return err
	})
	return unfinished, err
}

func (w *sweeper) sweepBlobs(ctx context.Context) error {
	return w.store.blobs.Sweep(ctx, func() (blobstore.Set, error) { return Look(w.store, w.namedBlobs) })
}

func (w *sweeper) namedBlobs(v *View) (blobstore.Set, error) {
	named := blobstore.Set{}
	var size int64
	name := func(r *model.Record, bytes int64) error {
		for _, k := range r.Blobs() {
			named[k] = true
		}
		size += bytes
		return nil
	}
	err := errors.Join(
		v.everyRecord(0, func(r *model.Record) error { return name(r, r.Size) }),
		v.scanVersions(kv.NewKey(kv.Version), func(version *Version) error {
			named[version.Result.Text] = true
			return name(&version.Record, version.counts().Bytes)
		}),
		v.scanPadFiles(kv.NewKey(kv.PadFile), func(f *PadFile) bool { named[f.Source] = true; return true }),
	)
	w.live.Store(size)
	return named, err
}
