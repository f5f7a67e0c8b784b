package write

import (
	"context"
	"errors"

	"inseam/hostsync/source"
	"inseam/storage"
	"inseam/storage/model"
)

// intentTable has the paths at which a change may have been cut short.
var intentTable = storage.NewTable[struct{}]("intent")

func intentKey(host model.HostID, path string) string { return storage.Key(host) + "/" + path }

func intents(v *storage.View, host model.HostID) (paths []string, err error) {
	prefix := intentKey(host, "")
	err = intentTable.Each(v, prefix, func(key string, _ struct{}) bool {
		paths = append(paths, key[len(prefix):])
		return true
	})
	return paths, err
}

// DeleteIntents removes those of a host that is gone.
func DeleteIntents(tx *storage.Tx, host model.HostID) error {
	paths, err := intents(tx.View, host)
	for _, path := range paths {
		intentTable.Delete(tx, intentKey(host, path))
	}
	moves, movesErr := stepwiseMoves(tx.View, host)
	for key := range moves {
		stepwiseTable.Delete(tx, key)
	}
	return errors.Join(err, movesErr)
}

// Recover clears up after changes that were cut short, and returns their paths.
// Whether one reached the host is for the listing that follows to find; the earlier
// bytes are kept either way. What cannot be cleared now stays for the next call.
func (w *Writer) Recover(ctx context.Context) (interrupted []string) {
	writer, writable := w.host.Source.(source.Writer)
	if !writable {
		return nil
	}
	paths, err := storage.Look(w.host.Store, func(v *storage.View) ([]string, error) { return intents(v, w.host.ID) })
	for _, path := range paths {
		unlock, busy := w.scanner.TryLock(path)
		if busy != nil {
			continue
		}
		if err = writer.Tidy(ctx, path); err == nil {
			err = w.host.Store.Commit(ctx, storage.Control, func(tx *storage.Tx) error {
				intentTable.Delete(tx, intentKey(w.host.ID, path))
				return nil
			})
		}
		unlock()
		interrupted = append(interrupted, path)
		if errors.Is(err, model.Unavailable) {
			break
		}
	}
	if err != nil {
		w.host.Log.Debug("an interrupted change is not cleared up yet", "error", err)
	}
	return interrupted
}

// finishInterrupted clears up at a locked path that Recover has not reached yet, so
// that no change starts from a file that is half written.
func (w *Writer) finishInterrupted(ctx context.Context, dest source.Writer, path string) error {
	v := w.host.Store.View()
	_, interrupted, err := intentTable.Get(v, intentKey(w.host.ID, path))
	v.Close()
	if err != nil || !interrupted {
		return err
	}
	return dest.Tidy(ctx, path)
}
