package hostsync

import (
	"context"
	"errors"
	"io"
	"time"

	"inseam/hostsync/exclude"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

// refreshWait is how long a read waits to learn where a vanished file went.
const refreshWait = 2 * time.Second

// Refresh syncs the document at path first, if its host can tell at little cost
// that it changed. A host that cannot be asked is no error: its stored text serves.
func (s *Syncer) Refresh(ctx context.Context, host model.HostID, path string) error {
	return s.use(ctx, host, func(w *worker) error {
		if !w.traits.CheapStat || w.status().State == Offline {
			return nil
		}
		r, err := w.recordAt(path)
		if r == nil {
			return err
		}
		e, err := w.statSoon(ctx, path)
		switch {
		case err == nil && e.Version == r.Version:
		case err == nil && e.Version != "":
			err = w.resync(ctx, path, false)
			if errors.Is(err, exclude.ErrPrivateKey) {
				return w.forget(ctx, []string{path})
			}
		case !errors.Is(err, context.DeadlineExceeded) && w.status().State != Held:
			soon, cancel := context.WithTimeout(ctx, refreshWait)
			defer cancel()
			_ = w.pass(soon, asked, path) // A failure is in the host's state.
		}
		return ctx.Err()
	})
}

// statSoon gives up on a disk that hangs, as a network mount can. The call itself
// cannot be interrupted, so no second one is made while it lasts.
func (w *worker) statSoon(ctx context.Context, path string) (source.Entry, error) {
	if w.hanging.Load() > 0 {
		return source.Entry{}, context.DeadlineExceeded
	}
	var e source.Entry
	done := make(chan error, 1)
	w.users.Go(func() {
		var err error
		e, err = w.src.Stat(ctx, path)
		done <- err
	})
	limit := time.NewTimer(refreshWait)
	defer limit.Stop()
	select {
	case err := <-done:
		return e, err
	case <-limit.C:
		w.hanging.Add(1)
		w.users.Go(func() { <-done; w.hanging.Add(-1) })
		return source.Entry{}, context.DeadlineExceeded
	}
}

// Repair fetches a document again whose stored text or bytes are damaged.
func (s *Syncer) Repair(ctx context.Context, r *model.Record) error {
	return s.use(ctx, r.Host, func(w *worker) error { return w.resync(ctx, r.Path, true) })
}

func (w *worker) resync(ctx context.Context, path string, afresh bool) error {
	if err := w.admit(ctx, path); err != nil {
		return err
	}
	unlock, err := w.lock(ctx, path)
	if err != nil {
		return err
	}
	defer unlock()
	found, err := w.inspect(ctx, path, inspecting{afresh: afresh})
	if err != nil {
		return err
	}
	if found == nil {
		return model.NotFound.Errorf("%s is no longer on its host", path)
	}
	return nil
}

// Fetch returns up to n of a document's bytes from its host, starting at offset.
// It fails with Conflict if they are no longer those of the record.
func (s *Syncer) Fetch(ctx context.Context, r *model.Record, offset int64, n int) (data []byte, err error) {
	err = s.use(ctx, r.Host, func(w *worker) error {
		ctx, cancel := w.within(ctx)
		defer cancel()
		if err := w.admit(ctx, r.Path); err != nil {
			return err
		}
		if data, err = w.readRange(ctx, r.Path, offset, n); err != nil {
			return err
		}
		// Asked afterwards, since the file may change while it is read.
		e, err := w.src.Stat(ctx, r.Path)
		if err == nil && e.Version != r.Version {
			w.changed(r.Path)
			return model.Conflict.Errorf("%s has just changed on its host; read it again in a moment", r.Path)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return data, nil
}

func (w *worker) readRange(ctx context.Context, path string, offset int64, n int) ([]byte, error) {
	file, err := w.src.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if seeker, ok := file.(io.Seeker); ok {
		_, err = seeker.Seek(offset, io.SeekStart)
	} else if _, err = io.CopyN(io.Discard, file, offset); errors.Is(err, io.EOF) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(file, int64(n)))
}
