package hostsync

import (
	"context"
	"errors"
	"time"

	"inseam/hostsync/remote"
	"inseam/hostsync/scan"
	"inseam/hostsync/status"
	"inseam/hostsync/write"
	"inseam/storage/model"
)

const (
	// indexWait bounds the wait for a change to become searchable.
	indexWait = 30 * time.Second
	// folderWait bounds the wait for the files of a new folder that is to move.
	folderWait = 10 * time.Second
)

// Sync lists a host now, and returns when all of it is searchable. It fails if the
// host is off or held, or something could not be fetched for a transient reason.
func (s *Syncer) Sync(ctx context.Context, id model.HostID) error {
	return s.use(ctx, id, func(w *worker) error { return s.sync(ctx, w, scan.Requested) })
}

// Confirm accepts a held deletion, an emptied root or a vanished mount, and syncs.
func (s *Syncer) Confirm(ctx context.Context, id model.HostID) error {
	return s.use(ctx, id, func(w *worker) error {
		// A look first, since this process may not have had one yet.
		err := s.sync(ctx, w, scan.Requested)
		if !w.status().Confirmable {
			return errors.Join(err, model.Invalid.Errorf("no deletion is held on %s", w.host.Name))
		}
		return s.sync(ctx, w, scan.Confirmed)
	})
}

func (s *Syncer) sync(ctx context.Context, w *worker, trigger scan.Trigger) error {
	ctx, cancel := w.host.Within(remote.Background(ctx))
	defer cancel()
	err := w.scanner.Scan(ctx, trigger, "")
	if err == nil {
		w.writer.FinishMoves(ctx)
		err = w.queue.Wait(ctx)
	}
	if err == nil {
		w.trimCache(ctx)
		w.tracker.Save(false)
		seq, _ := s.store.Head(w.host.Network)
		err = s.index.Wait(ctx, w.host.Network, seq)
	}
	switch now := w.status(); {
	case w.host.Ctx.Err() != nil:
		return model.Unavailable.Errorf("the sync of %s was stopped", w.host.Name)
	case ctx.Err() != nil:
		return ctx.Err()
	case now.State == status.Held:
		return model.Conflict.Errorf("%s is held: %s", w.host.Name, now.Reason)
	case now.State == status.Offline || now.State == status.Error:
		return model.Unavailable.Errorf("%s is not in sync: %s", w.host.Name, now.Reason)
	}
	return err
}

// Status tells how a host is doing, from memory.
func (s *Syncer) Status(id model.HostID) status.Status {
	w, err := s.worker(id)
	if err != nil {
		return status.Status{State: status.Offline, Reason: err.Error()}
	}
	return w.status()
}

// Problems lists, by path, what access can see of a host's problems.
func (s *Syncer) Problems(id model.HostID, access *model.Access) ([]status.Problem, error) {
	w, err := s.worker(id)
	if err != nil {
		return nil, err
	}
	return w.tracker.Problems(access)
}

// Change applies op to a document, and waits a while for that to be searchable.
func (s *Syncer) Change(ctx context.Context, t write.Target, op write.Op) (out write.Outcome, err error) {
	partsRead := false
	err = s.use(ctx, t.Host, func(w *worker) error {
		out, err = op.Apply(ctx, w.writer, t)
		// A move knows a folder by its documents, which a new one does not have yet.
		if _, moving := op.(write.Move); moving && errors.Is(err, write.ErrFolder) && w.syncFolder(ctx, t.Path) {
			out, err = op.Apply(ctx, w.writer, t)
		}
		if err == nil && out.Record.InParts() {
			soon, cancel := context.WithTimeout(ctx, indexWait)
			defer cancel()
			_ = w.scanner.Scan(soon, scan.Requested, out.Record.Path) // A failure is in the host's status.
			partsRead = w.fetcher.AwaitParts(soon, out.Record, out.Record.Version)
		}
		return err
	})
	if err != nil {
		return write.Outcome{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, indexWait)
	defer cancel()
	seq, _ := s.store.Head(out.Record.Network)
	if partsRead {
		out.Searchable = s.index.Wait(ctx, out.Record.Network, seq) == nil
		return out, nil
	}
	out.Searchable = s.index.WaitRecord(ctx, out.Record.Network, seq, out.Record.ID) == nil && (!out.Record.HasMembers || out.Record.Extractor != "")
	return out, nil
}

// syncFolder scans one folder, and waits a while for its files. It reports whether the scan succeeded.
func (w *worker) syncFolder(ctx context.Context, path string) bool {
	ctx, cancel := context.WithTimeout(ctx, folderWait)
	defer cancel()
	if w.scanner.Scan(ctx, scan.Requested, path) != nil {
		return false
	}
	_ = w.queue.Wait(ctx) // The queue may be busy with other folders.
	return true
}

// Refresh is write.Fetcher.Refresh on the given host.
func (s *Syncer) Refresh(ctx context.Context, host model.HostID, path string) error {
	return s.use(ctx, host, func(w *worker) error { return w.fetcher.Refresh(ctx, path) })
}

// Repair fetches a document again whose stored text or bytes are damaged.
func (s *Syncer) Repair(ctx context.Context, r *model.Record) error {
	return s.use(ctx, r.Host, func(w *worker) error { return w.fetcher.Resync(ctx, r.Path, true) })
}

// Fetch is write.Fetcher.Fetch on the record's host.
func (s *Syncer) Fetch(ctx context.Context, r *model.Record, offset int64, n int) (data []byte, err error) {
	err = s.use(ctx, r.Host, func(w *worker) error {
		data, err = w.fetcher.Fetch(ctx, r, offset, n)
		return err
	})
	return data, err
}
