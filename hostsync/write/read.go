package write

import (
	"context"
	"errors"
	"io"
	"time"

	"inseam/hostsync/exclude"
	"inseam/hostsync/ingest"
	"inseam/hostsync/scan"
	"inseam/hostsync/source"
	"inseam/hostsync/status"
	"inseam/storage/model"
)

// refreshWait is how long a read waits to learn where a vanished file went.
const refreshWait = 2 * time.Second

// Refresh syncs the document at path first, if its host can tell at little cost
// that it changed. A host that cannot be asked is no error: its stored text serves.
func (w *Writer) Refresh(ctx context.Context, path string) error {
	if !w.host.Traits.CheapStat || w.status.Status(false).State == status.Offline {
		return nil
	}
	r, err := w.host.RecordAt(path)
	if r == nil {
		return err
	}
	if r.IsMember() {
		return w.Refresh(ctx, r.File())
	}
	e, err := w.statSoon(ctx, path)
	switch {
	case err == nil && e.Version == r.Version:
	case err == nil && e.Version != "" && r.HasMembers:
		w.schedule.Mark(path) // A lock would start a long reading of it afresh.
	case err == nil && e.Version != "":
		err = w.Resync(ctx, path, false)
		if errors.Is(err, exclude.ErrPrivateKey) {
			return ingest.Forget(ctx, w.host, []string{path})
		}
	case !errors.Is(err, context.DeadlineExceeded) && w.status.Status(false).State != status.Held:
		soon, cancel := context.WithTimeout(ctx, refreshWait)
		defer cancel()
		_ = w.scanner.Scan(soon, scan.Requested, path) // A failure is in the host's status.
	}
	return ctx.Err()
}

// statSoon gives up on a disk that hangs, as a network mount can. The call itself
// cannot be interrupted, so no second one is made while it lasts.
func (w *Writer) statSoon(ctx context.Context, path string) (source.Entry, error) {
	if w.hanging.Load() > 0 {
		return source.Entry{}, context.DeadlineExceeded
	}
	var e source.Entry
	done := make(chan error, 1)
	started := w.host.Go(func() {
		var err error
		e, err = w.host.Source.Stat(ctx, path)
		done <- err
	})
	if !started {
		return source.Entry{}, context.DeadlineExceeded
	}
	select {
	case err := <-done:
		return e, err
	case <-time.After(refreshWait):
		w.hanging.Add(1)
		w.host.Go(func() { <-done; w.hanging.Add(-1) })
		return source.Entry{}, context.DeadlineExceeded
	}
}

// Resync fetches the document at path now. afresh also replaces its stored blobs.
func (w *Writer) Resync(ctx context.Context, path string, afresh bool) error {
	if r, _ := w.host.RecordAt(path); r != nil && r.IsMember() {
		return w.reader.RepairMember(ctx, r)
	}
	if err := w.admit(ctx, path); err != nil {
		return err
	}
	unlock, err := w.scanner.Lock(ctx, path)
	if err != nil {
		return err
	}
	defer unlock()
	found, err := w.look(ctx, path, afresh)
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
func (w *Writer) Fetch(ctx context.Context, r *model.Record, offset int64, n int) ([]byte, error) {
	ctx, cancel := w.host.Within(ctx)
	defer cancel()
	if err := w.admit(ctx, r.File()); err != nil {
		return nil, err
	}
	if r.IsMember() {
		return w.fetchMember(ctx, r, offset, n)
	}
	data, err := w.readRange(ctx, r.Path, offset, n)
	if err != nil {
		return nil, err
	}
	if err := w.checkUnchanged(ctx, r); err != nil {
		return nil, err
	}
	return data, nil
}

// checkUnchanged is asked after a read, since the file may change during it.
func (w *Writer) checkUnchanged(ctx context.Context, r *model.Record) error {
	e, err := w.host.Source.Stat(ctx, r.Path)
	if err == nil && e.Version != r.Version {
		w.schedule.Mark(r.Path)
		return errJustChanged(r.Path)
	}
	return err
}

func errJustChanged(path string) error {
	return model.Conflict.Errorf("%s has just changed on its host; read it again in a moment", path)
}

func (w *Writer) readRange(ctx context.Context, path string, offset int64, n int) ([]byte, error) {
	file, err := w.host.Source.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return readAt(file, offset, n)
}

func readAt(file io.Reader, offset int64, n int) (data []byte, err error) {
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
