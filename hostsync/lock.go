package hostsync

import (
	"context"
	"errors"
	"slices"

	"inseam/hostsync/source"
	"inseam/storage"
	"inseam/storage/model"
)

// lock takes the locks of paths, and cancels whatever a sync knew of them.
func (w *worker) lock(ctx context.Context, paths ...string) (unlock func(), err error) {
	for {
		busy, unlock := w.tryLock(paths)
		if busy == nil {
			return unlock, nil
		}
		select {
		case <-busy:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// tryLock takes all the locks or none, so that two moves cannot deadlock.
func (w *worker) tryLock(paths []string) (busy chan struct{}, unlock func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, path := range paths {
		if busy := w.locks[path]; busy != nil {
			return busy, nil
		}
	}
	released := make(chan struct{})
	var cancelled []string
	for _, path := range paths {
		w.locks[path] = released
		if w.touched != nil {
			w.touched[path] = true
		}
		if j := w.jobs[path]; j != nil {
			w.abandon(j)
			cancelled = append(cancelled, path)
		}
	}
	return nil, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		for _, path := range paths {
			delete(w.locks, path)
			if slices.Contains(cancelled, path) {
				w.markDirty(path)
			}
		}
		close(released)
	}
}

// intentTable has the paths at which a change may have been cut short.
var intentTable = storage.NewTable[struct{}]("intent")

func intentKey(host model.HostID, path string) string { return storage.Key(host) + "/" + path }

func (s *Syncer) intents(host model.HostID) (paths []string, err error) {
	v := s.store.View()
	defer v.Close()
	prefix := intentKey(host, "")
	err = intentTable.Each(v, prefix, func(key string, _ struct{}) bool {
		paths = append(paths, key[len(prefix):])
		return true
	})
	return paths, err
}

// settleIntents clears up after changes that were cut short. Whether one reached
// the host is for the listing that follows to find; the earlier bytes are kept
// either way. What cannot be cleared now stays for the next full pass.
func (p *pass) settleIntents(ctx context.Context) {
	writer, writable := p.src.(source.Writer)
	if !writable {
		return
	}
	paths, err := p.intents(p.host.ID)
	for _, path := range paths {
		busy, unlock := p.tryLock([]string{path})
		if busy != nil {
			continue
		}
		if err = writer.Tidy(ctx, path); err == nil {
			err = p.store.Commit(ctx, storage.Control, func(tx *storage.Tx) error {
				intentTable.Delete(tx, intentKey(p.host.ID, path))
				return nil
			})
		}
		p.mu.Lock()
		delete(p.touched, path) // The listing is yet to come.
		p.since, p.interrupted[path] = "", true
		p.mu.Unlock()
		if unlock(); errors.Is(err, model.Unavailable) {
			break
		}
	}
	if err != nil {
		p.log.Debug("an interrupted change is not cleared up yet", "host", p.host.Name, "error", err)
	}
}
