package storage

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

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

type sweeper struct {
	running sync.Mutex
	asked   chan struct{}
	// garbage is the bytes let go of since the last sweep; live, what it kept.
	garbage, live atomic.Int64
}

func (s *Store) askSweep() { signal(s.sweeper.asked) }

func (s *Store) noteGarbage(size int64) {
	if size > 0 && s.sweeper.garbage.Add(size) > max(sweepGarbage, s.sweeper.live.Load()/4) {
		s.askSweep()
	}
}

func sweptKey() key { return numberKey("swept") }

// Maintain sweeps whenever that is due, until ctx ends.
func (s *Store) Maintain(ctx context.Context) {
	for wait := s.untilSweep(); ; {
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
			wait = time.Minute
		}
	}
}

func (s *Store) untilSweep() time.Duration {
	v := s.View()
	defer v.Close()
	last, err := v.number(sweptKey())
	unfinished := false
	err = errors.Join(err, removedTable.Each(v, "", func(string, model.Host) bool { unfinished = true; return false }))
	if err != nil || unfinished {
		return 0
	}
	return min(sweepEvery, time.Unix(int64(last), 0).Add(sweepEvery).Sub(s.now()))
}

// Sweep removes what has expired or belongs to removed hosts, and the blobs that
// nothing names any more, and compacts them off the disk. For that it waits for the
// views that are open, so the caller holds none.
func (s *Store) Sweep(ctx context.Context) error {
	s.sweeper.running.Lock()
	defer s.sweeper.running.Unlock()
	s.sweeper.garbage.Store(0)
	unfinished, err := s.beginSweep(ctx)
	if err != nil {
		return err
	}
	before := s.db.MaxVersion()
	for _, step := range []func(context.Context) error{s.purgeHosts, s.expireVersions, s.expireForwards, s.trimChanges, s.sweepBlobs} {
		if err := step(ctx); err != nil {
			return fmt.Errorf("sweep: %w", err)
		}
	}
	if unfinished || s.db.MaxVersion() != before {
		if err := s.compact(ctx); err != nil {
			return fmt.Errorf("compact: %w", err)
		}
	}
	return s.Commit(ctx, Control, func(tx *Tx) error {
		tx.setNumber(sweptKey(), uint64(tx.now.Unix()))
		return nil
	})
}

// beginSweep clears the time of the last sweep until this one ends. It reports
// whether the last one never did, and so may have left its removals on the disk.
func (s *Store) beginSweep(ctx context.Context) (unfinished bool, err error) {
	err = s.Commit(ctx, Control, func(tx *Tx) error {
		last, err := tx.number(sweptKey())
		unfinished = last == 0
		tx.delete(sweptKey())
		return err
	})
	return unfinished, err
}

// collect gathers, from a view of its own, what a later commit will remove.
func collect[T any](s *Store, scan func(v *View, add func(T)) error) ([]T, error) {
	return Look(s, func(v *View) (found []T, err error) {
		err = scan(v, func(item T) { found = append(found, item) })
		return found, err
	})
}

// storedBlob is a blob and the keys of its parts.
type storedBlob struct {
	key   model.BlobKey
	parts []key
}

func (s *Store) sweepBlobs(ctx context.Context) error {
	s.claims.beginSweep()
	defer s.claims.endSweep()
	dead, err := Look(s, func(v *View) (dead []storedBlob, err error) {
		live, err := s.namedBlobs(v)
		if err != nil {
			return nil, err
		}
		err = v.scan(newKey(keyBlob), nil, func(k, _ []byte) error {
			var name model.BlobKey
			copy(name[:], k[1:])
			if _, named := live[name]; !named {
				if len(dead) == 0 || dead[len(dead)-1].key != name {
					dead = append(dead, storedBlob{key: name})
				}
				last := &dead[len(dead)-1]
				last.parts = append(last.parts, key(nil).bytes(k))
			}
			return ctx.Err()
		})
		return dead, err
	})
	if err != nil {
		return err
	}
	return CommitEach(ctx, s, Control, dead, func(tx *Tx, b storedBlob) error {
		if s.claims.doom(b.key) {
			for _, part := range b.parts {
				tx.delete(part)
			}
		}
		return nil
	})
}

func (s *Store) namedBlobs(v *View) (map[model.BlobKey]struct{}, error) {
	named := map[model.BlobKey]struct{}{}
	var size int64
	name := func(r *model.Record) error {
		named[r.Text], named[r.Source] = struct{}{}, struct{}{}
		size += r.Size
		return nil
	}
	err := errors.Join(
		v.everyRecord(0, name),
		v.scanVersions(newKey(keyVersion), func(version *Version) error { return name(&version.Record) }),
		v.scanPadFiles(newKey(keyPadFile), func(f *PadFile) bool { named[f.Source] = struct{}{}; return true }),
	)
	s.sweeper.live.Store(size)
	return named, err
}
