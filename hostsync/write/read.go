package write

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"inseam/hostsync/exclude"
	"inseam/hostsync/ingest"
	"inseam/hostsync/live"
	"inseam/hostsync/scan"
	"inseam/hostsync/source"
	"inseam/hostsync/status"
	"inseam/storage/model"
)

// refreshWait is how long a read waits to learn where a vanished file went.
const refreshWait = 2 * time.Second

// Fetcher reads single files from a host for a caller who waits. It is safe for concurrent use.
type Fetcher struct {
	host *live.Host
	// writer checks and syncs a path as it does before a change.
	writer *Writer
	// hanging counts the calls to the source that callers gave up on.
	hanging atomic.Int32
}

// NewFetcher returns the Fetcher of w's host.
func NewFetcher(w *Writer) *Fetcher { return &Fetcher{host: w.host, writer: w} }

// Refresh syncs the document at path first, if its host can tell at little cost
// that it changed. A host that cannot be asked is no error: its stored text serves.
func (f *Fetcher) Refresh(ctx context.Context, path string) error {
	if !f.host.Traits.CheapStat || f.writer.status.Status(false).State == status.Offline {
		return nil
	}
	r, err := f.host.RecordAt(path)
	if r == nil {
		return err
	}
	if r.IsMember() {
		return f.Refresh(ctx, r.File())
	}
	e, err := f.statSoon(ctx, path)
	switch {
	case err == nil && e.Version != "" && r.InParts():
		soon, cancel := context.WithTimeout(ctx, refreshWait)
		defer cancel()
		f.AwaitParts(soon, r, e.Version)
	case err == nil && e.Version == r.Version:
	case err == nil && e.Version != "" && r.HasMembers:
		f.writer.schedule.Mark(path) // A lock would start a long reading of it afresh.
	case err == nil && e.Version != "":
		err = f.Resync(ctx, path, false)
		if errors.Is(err, exclude.ErrPrivateKey) {
			return ingest.Forget(ctx, f.host, []string{path})
		}
	case !errors.Is(err, context.DeadlineExceeded) && f.writer.status.Status(false).State != status.Held:
		soon, cancel := context.WithTimeout(ctx, refreshWait)
		defer cancel()
		_ = f.writer.scanner.Scan(soon, scan.Requested, path) // A failure is in the host's status.
	}
	return ctx.Err()
}

// AwaitParts has a long text read again, unless its parts are those of this version of the
// file, and reports whether that ended before ctx did.
func (f *Fetcher) AwaitParts(ctx context.Context, r *model.Record, version string) bool {
	if r.Version == version && r.Extractor != "" {
		return true
	}
	if r.Version != version {
		f.writer.schedule.Mark(r.Path)
	}
	for {
		_, changed := f.host.Store.Head(r.Network)
		now, err := f.host.RecordAt(r.Path)
		if now == nil || now.Extractor != "" && *now != *r {
			return err == nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

// statSoon gives up on a disk that hangs, as a network mount can. The call itself
// cannot be interrupted, so no second one is made while it lasts.
func (f *Fetcher) statSoon(ctx context.Context, path string) (source.Entry, error) {
	if f.hanging.Load() > 0 {
		return source.Entry{}, context.DeadlineExceeded
	}
	var e source.Entry
	done := make(chan error, 1)
	started := f.host.Go(func() {
		var err error
		e, err = f.host.Source.Stat(ctx, path)
		done <- err
	})
	if !started {
		return source.Entry{}, context.DeadlineExceeded
	}
	select {
	case err := <-done:
		return e, err
	case <-time.After(refreshWait):
		f.hanging.Add(1)
		f.host.Go(func() { <-done; f.hanging.Add(-1) })
		return source.Entry{}, context.DeadlineExceeded
	}
}

// Resync fetches the document at path now. afresh also replaces its stored blobs.
func (f *Fetcher) Resync(ctx context.Context, path string, afresh bool) error {
	switch r, _ := f.host.RecordAt(path); {
	case r == nil:
	case r.InParts() && afresh:
		return f.writer.reader.RepairParts(ctx, r)
	case r.IsMember():
		return f.writer.reader.RepairMember(ctx, r)
	}
	if err := f.writer.inspector.admit(ctx, path); err != nil {
		return err
	}
	unlock, err := f.writer.scanner.Lock(ctx, path)
	if err != nil {
		return err
	}
	defer unlock()
	found, err := f.writer.inspector.look(ctx, path, afresh)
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
func (f *Fetcher) Fetch(ctx context.Context, r *model.Record, offset int64, n int) ([]byte, error) {
	ctx, cancel := f.host.Within(ctx)
	defer cancel()
	if err := f.writer.inspector.admit(ctx, r.File()); err != nil {
		return nil, err
	}
	if r.IsMember() {
		return f.fetchMember(ctx, r, offset, n)
	}
	data, err := f.readRange(ctx, r.Path, offset, n)
	if err != nil {
		return nil, err
	}
	if err := f.checkUnchanged(ctx, r); err != nil {
		return nil, err
	}
	return data, nil
}

// fetchMember is Fetch for a member, whose bytes are unpacked from its file.
func (f *Fetcher) fetchMember(ctx context.Context, r *model.Record, offset int64, n int) (data []byte, err error) {
	file, err := f.host.RecordAt(r.File())
	if err != nil {
		return nil, err
	}
	if file == nil || file.Extractor == "" {
		return nil, errJustChanged(r.File())
	}
	err = f.writer.reader.ReadMember(ctx, r, func(content io.Reader) (err error) {
		data, err = readAt(content, offset, n)
		return err
	})
	if err == nil {
		err = f.checkUnchanged(ctx, file)
	}
	if err != nil {
		return nil, err
	}
	return data, nil
}

// checkUnchanged is asked after a read, since the file may change during it.
func (f *Fetcher) checkUnchanged(ctx context.Context, r *model.Record) error {
	e, err := f.host.Source.Stat(ctx, r.Path)
	if err == nil && e.Version != r.Version {
		f.writer.schedule.Mark(r.Path)
		return errJustChanged(r.Path)
	}
	return err
}

func errJustChanged(path string) error {
	return model.Conflict.Errorf("%s has just changed on its host; read it again in a moment", path)
}

func (f *Fetcher) readRange(ctx context.Context, path string, offset int64, n int) ([]byte, error) {
	file, err := f.host.Source.Open(ctx, path)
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
