package remote

import (
	"context"
	"errors"

	"golang.org/x/sync/semaphore"

	"inseam/hostsync/source"
	"inseam/storage/model"
)

// Store makes the changes of a source.Writer, once their conditions were seen
// to hold. It repeats them to the server where the protocol can.
type Store interface {
	Stat(ctx context.Context, path string) (source.Entry, error)
	// Put replaces old, or creates the file if old has no Version.
	Put(ctx context.Context, old source.Entry, data []byte) (source.Entry, error)
	Delete(ctx context.Context, old source.Entry) error
	Rename(ctx context.Context, old source.Entry, to string) (source.Entry, error)
}

// CheckedWriter is the Write, Remove and Move of a source.Writer. Many servers ignore
// conditions, so it checks each itself and lets one change through at a time.
// A change that is throttled starts again from its check.
type CheckedWriter struct {
	store Store
	pacer *Pacer
	turn  *semaphore.Weighted
}

// NewCheckedWriter checks the changes to store.
func NewCheckedWriter(store Store, pacer *Pacer) CheckedWriter {
	return CheckedWriter{store, pacer, semaphore.NewWeighted(1)}
}

// Write implements source.Writer.
func (w CheckedWriter) Write(ctx context.Context, path string, data []byte, version string) (entry source.Entry, err error) {
	err = w.change(ctx, path, version, func(old source.Entry) error {
		entry, err = w.store.Put(ctx, old, data)
		return err
	})
	return entry, err
}

// Remove implements source.Writer.
func (w CheckedWriter) Remove(ctx context.Context, path, version string) error {
	return w.change(ctx, path, version, func(old source.Entry) error {
		if old.Version == "" {
			return Missing(path)
		}
		return w.store.Delete(ctx, old)
	})
}

// Move implements source.Writer.
func (w CheckedWriter) Move(ctx context.Context, from, to, version string) (entry source.Entry, err error) {
	err = w.change(ctx, from, version, func(old source.Entry) error {
		if old.Version == "" {
			return Missing(from)
		}
		if _, err = Expect(ctx, w.store, to, ""); err == nil {
			entry, err = w.store.Rename(ctx, old, to)
		}
		return err
	})
	return entry, err
}

func (w CheckedWriter) change(ctx context.Context, path, version string, apply func(old source.Entry) error) error {
	if err := w.turn.Acquire(ctx, 1); err != nil {
		return Explain(err)
	}
	defer w.turn.Release(1)
	return w.pacer.Pace(ctx, func() error {
		old, err := Expect(ctx, w.store, path, version)
		if err != nil {
			return err
		}
		return apply(old)
	})
}

// Expect checks that path is a file of that version, or absent if version is empty.
func Expect(ctx context.Context, store Store, path, version string) (source.Entry, error) {
	now, err := store.Stat(ctx, path)
	switch {
	case errors.Is(err, model.NotFound) && version == "":
		return source.Entry{Path: path}, nil
	case errors.Is(err, model.NotFound):
		return now, model.Conflict.Errorf("%s is no longer on the host", path)
	case err != nil:
		return now, err
	case now.Dir || now.Skip != "":
		return now, NoDocument(now)
	case version == "":
		return now, model.Conflict.Errorf("%s already exists on the host", path)
	case version != now.Version:
		return now, model.Conflict.Errorf("%s changed on the host", path)
	}
	return now, nil
}

// Missing is the error for a path that is proven absent.
func Missing(path string) error { return model.NotFound.Errorf("%s is not on the host", path) }

// NoDocument is the error for using a folder or a skipped entry as a file.
func NoDocument(e source.Entry) error {
	if e.Skip != "" {
		return model.Forbidden.Errorf("%s is skipped: %s", e.Path, e.Skip)
	}
	return model.Conflict.Errorf("%s is a folder", e.Path)
}
