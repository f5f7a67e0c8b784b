package hostsync

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"inseam/hostsync/ingest"
	"inseam/hostsync/scan"
	"inseam/indexer/extract"
	"inseam/storage"
	"inseam/storage/model"
)

// showWait is how long turning masking off waits for the host to give the real text.
const showWait = 10 * time.Second

// remasking has a row for each host whose setting for secrets has changed, until
// what is stored of it has followed.
var remasking = storage.NewTable[model.HostID]("remasking")

// FinishMasking masks what a store of format 1 holds, or what a crash left of a
// change of setting, and forgets what has come to be excluded. It asks no host, and
// runs before the index opens: dropIndex must remove all of that.
func FinishMasking(ctx context.Context, store *storage.Store, pool *extract.Pool, log *slog.Logger, dropIndex func() error) error {
	s := New(store, pool, Options{Log: log})
	defer s.Close()
	var hosts []model.HostID
	err := store.Upgrade(ctx, "mask secrets", func(ctx context.Context) error {
		s.log.Info("masking the secrets in stored text, which is done once")
		directory := store.Directory()
		for _, network := range directory.Networks() {
			for _, host := range directory.Hosts(network.ID) {
				err := s.use(ctx, host.ID, func(w *worker) error { return w.scanner.ApplyPatterns(ctx) })
				if err = errors.Join(err, s.remask(ctx, host.ID)); err != nil {
					return err
				}
			}
		}
		return errors.Join(dropIndex(), store.Sweep(ctx))
	})
	v := store.View()
	err = errors.Join(err, remasking.Each(v, "", func(_ string, id model.HostID) bool { hosts = append(hosts, id); return true }))
	v.Close()
	for _, id := range hosts {
		err = errors.Join(err, s.remask(ctx, id))
	}
	return err
}

func (s *Syncer) remask(ctx context.Context, id model.HostID) error {
	err := s.use(ctx, id, func(w *worker) error { return ingest.NewReader(w.host, s.shared).Remask(ctx) })
	if err != nil && !errors.Is(err, errNoHost) {
		return err
	}
	return s.store.Commit(ctx, storage.Control, func(tx *storage.Tx) error { remasking.Delete(tx, storage.Key(id)); return nil })
}

// beginRemask is called before a host's setting for secrets is changed.
func (s *Syncer) beginRemask(ctx context.Context, id model.HostID) error {
	return s.store.Commit(ctx, storage.Control, func(tx *storage.Tx) error { remasking.Put(tx, storage.Key(id), id); return nil })
}

// applyMasking returns when the stored text and the index follow a host's new setting.
func (s *Syncer) applyMasking(ctx context.Context, host *model.Host) error {
	if err := s.remask(context.WithoutCancel(ctx), host.ID); err != nil {
		return err
	}
	if host.ShowSecrets {
		soon, cancel := context.WithTimeout(ctx, showWait)
		defer cancel()
		// A host that is slow or off catches up by itself.
		_ = s.use(soon, host.ID, func(w *worker) error { return s.sync(soon, w, scan.Requested) })
	}
	seq, _ := s.store.Head(host.Network)
	return s.index.Wait(ctx, host.Network, seq)
}
