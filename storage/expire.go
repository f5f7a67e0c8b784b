package storage

import (
	"context"
	"errors"
	"slices"
	"time"

	"inseam/storage/codec"
	"inseam/storage/kv"
	"inseam/storage/model"
)

// Bounds on what changes leave behind.
const (
	forwardLife = 90 * 24 * time.Hour
	maxForwards = 1_000_000
	changeLife  = 30 * 24 * time.Hour
	maxChanges  = 500_000 // for each network
)

// purgeHosts removes all that removed hosts, and their networks, have left.
func (w *sweeper) purgeHosts(ctx context.Context) error {
	hosts, err := collect(w.store, func(v *View, add func(model.Host)) error {
		return removedTable.Each(v, "", func(_ string, h model.Host) bool { add(h); return true })
	})
	for _, h := range hosts {
		err = errors.Join(err, w.purgeHost(ctx, h))
	}
	return err
}

func (w *sweeper) purgeHost(ctx context.Context, h model.Host) error {
	paths, err := collect(w.store, func(v *View, add func(string)) error {
		return v.Stamps(h.ID, "", "", func(stamp model.Stamp) bool { add(stamp.Path); return true })
	})
	if err != nil {
		return err
	}
	if err := CommitEach(ctx, w.store, Control, paths, func(tx *Tx, path string) error { return tx.Forget(h.ID, path) }); err != nil {
		return err
	}
	if err := w.dropVersions(ctx, pathKey(kv.Version, h.ID, ""), func(*Version) bool { return true }); err != nil {
		return err
	}
	prefixes := []kv.Key{pathKey(kv.Forward, h.ID, ""), pathKey(kv.Spelling, h.ID, ""), pathKey(kv.PadFile, h.ID, "")}
	if w.store.Directory().Network(h.Network) == nil {
		prefixes = append(prefixes, changesKey(h.Network), headKey(h.Network), trimKey(h.Network))
	}
	for _, prefix := range prefixes {
		if err := w.store.db.DeleteAll(ctx, prefix); err != nil {
			return err
		}
	}
	return w.store.Commit(ctx, Control, func(tx *Tx) error { removedTable.Delete(tx, Key(h.ID)); return nil })
}

func (w *sweeper) expireVersions(ctx context.Context) error {
	oldest := w.store.now().Add(-model.VersionLife)
	return w.dropVersions(ctx, kv.NewKey(kv.Version), func(v *Version) bool { return v.At.Before(oldest) })
}

func (w *sweeper) versions(prefix kv.Key, selected func(*Version) bool) ([]*Version, error) {
	return collect(w.store, func(v *View, add func(*Version)) error {
		return v.scanVersions(prefix, func(version *Version) error {
			if selected(version) {
				add(version)
			}
			return nil
		})
	})
}

func (w *sweeper) dropVersions(ctx context.Context, prefix kv.Key, unwanted func(*Version) bool) error {
	versions, err := w.versions(prefix, unwanted)
	if err != nil {
		return err
	}
	return CommitEach(ctx, w.store, Control, versions, func(tx *Tx, v *Version) error { tx.DropVersion(v); return nil })
}

func (w *sweeper) expireForwards(ctx context.Context) error {
	type dated struct {
		key kv.Key
		at  time.Time
	}
	forwards, err := collect(w.store, func(v *View, add func(dated)) error {
		var f model.Forward
		return v.kv.Scan(kv.NewKey(kv.Forward), nil, func(k kv.Key, value []byte) error {
			err := codec.Decode(value, (*storedForward)(&f))
			add(dated{slices.Clone(k), f.At})
			return err
		})
	})
	if err != nil {
		return err
	}
	slices.SortFunc(forwards, func(a, b dated) int { return a.at.Compare(b.at) })
	old, _ := slices.BinarySearchFunc(forwards, w.store.now().Add(-forwardLife), func(f dated, t time.Time) int { return f.at.Compare(t) })
	return CommitEach(ctx, w.store, Control, forwards[:max(old, len(forwards)-maxForwards)], func(tx *Tx, f dated) error {
		host, path := model.HostID(f.key.FirstNumber()), f.key.Rest()
		if now, err := tx.ForwardAt(host, path); now == nil || !now.At.Equal(f.at) {
			return err
		}
		return tx.Forget(host, path)
	})
}

// trimChanges cuts off each log's old end, and takes the paths of forgotten
// documents out of the rest.
func (w *sweeper) trimChanges(ctx context.Context) (err error) {
	for _, network := range w.store.Directory().Networks() {
		err = errors.Join(err, w.trimLog(ctx, network.ID))
	}
	return err
}

func (w *sweeper) trimLog(ctx context.Context, network model.NetworkID) error {
	w.store.mu.Lock()
	position := *w.store.feed(network)
	w.store.mu.Unlock()
	oldest := w.store.now().Add(-changeLife)
	var cut uint64
	changes, err := collect(w.store, func(v *View, add func(Change)) error {
		keeping := false
		return v.scanChanges(network, 0, func(ch Change) error {
			keeping = keeping || ch.Seq > position.followed || (ch.At.After(oldest) && ch.Seq+maxChanges > position.head)
			if !keeping {
				cut = ch.Seq
			} else if known, err := v.Knows(ch.Host, ch.Path); known || ch.Kind == Revised || err != nil {
				return err
			}
			add(Change{Seq: ch.Seq, Kind: Revised, Record: ch.Record, Host: ch.Host, At: ch.At})
			return ctx.Err()
		})
	})
	if err != nil {
		return err
	}
	return CommitEach(ctx, w.store, Control, changes, func(tx *Tx, ch Change) error {
		if k := changesKey(network).Number(ch.Seq); ch.Seq > cut {
			tx.kv.Put(k, &ch)
		} else {
			tx.kv.Delete(k)
			tx.kv.Put(trimKey(network), &trimMark{seq: ch.Seq, at: ch.At})
		}
		return nil
	})
}
