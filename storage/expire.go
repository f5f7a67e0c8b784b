package storage

import (
	"context"
	"errors"
	"slices"
	"time"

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
func (s *Store) purgeHosts(ctx context.Context) error {
	hosts, err := collect(s, func(v *View, add func(model.Host)) error {
		return removedTable.Each(v, "", func(_ string, h model.Host) bool { add(h); return true })
	})
	for _, h := range hosts {
		err = errors.Join(err, s.purgeHost(ctx, h))
	}
	return err
}

func (s *Store) purgeHost(ctx context.Context, h model.Host) error {
	paths, err := collect(s, func(v *View, add func(string)) error {
		return v.Stamps(h.ID, "", "", func(stamp model.Stamp) bool { add(stamp.Path); return true })
	})
	if err != nil {
		return err
	}
	if err := CommitEach(ctx, s, Control, paths, func(tx *Tx, path string) error { return tx.Forget(h.ID, path) }); err != nil {
		return err
	}
	if err := s.dropVersions(ctx, pathKey(keyVersion, h.ID, ""), func(*Version) bool { return true }); err != nil {
		return err
	}
	prefixes := []key{pathKey(keyForward, h.ID, ""), pathKey(keySpelling, h.ID, ""), pathKey(keyPadFile, h.ID, "")}
	if s.Directory().Network(h.Network) == nil {
		prefixes = append(prefixes, changesKey(h.Network), headKey(h.Network), trimKey(h.Network))
	}
	if err := s.dropPrefixes(ctx, prefixes); err != nil {
		return err
	}
	return s.Commit(ctx, Control, func(tx *Tx) error { removedTable.Delete(tx, Key(h.ID)); return nil })
}

func (s *Store) dropPrefixes(ctx context.Context, prefixes []key) error {
	keys, err := collect(s, func(v *View, add func(key)) (err error) {
		for _, prefix := range prefixes {
			err = errors.Join(err, v.scan(prefix, nil, func(k, _ []byte) error { add(slices.Clone(k)); return nil }))
		}
		return err
	})
	if err != nil {
		return err
	}
	return CommitEach(ctx, s, Control, keys, func(tx *Tx, k key) error { tx.delete(k); return nil })
}

func (s *Store) expireVersions(ctx context.Context) error {
	oldest := s.now().Add(-VersionLife)
	return s.dropVersions(ctx, newKey(keyVersion), func(v *Version) bool { return v.At.Before(oldest) })
}

func (s *Store) dropVersions(ctx context.Context, prefix key, unwanted func(*Version) bool) error {
	versions, err := collect(s, func(v *View, add func(*Version)) error {
		return v.scanVersions(prefix, func(version *Version) error {
			if unwanted(version) {
				add(version)
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	return CommitEach(ctx, s, Control, versions, func(tx *Tx, v *Version) error { tx.DropVersion(v); return nil })
}

func (s *Store) expireForwards(ctx context.Context) error {
	type dated struct {
		key key
		at  time.Time
	}
	forwards, err := collect(s, func(v *View, add func(dated)) error {
		var f model.Forward
		return v.scan(newKey(keyForward), nil, func(k, value []byte) error {
			err := decode(value, (*storedForward)(&f))
			add(dated{slices.Clone(k), f.At})
			return err
		})
	})
	if err != nil {
		return err
	}
	slices.SortFunc(forwards, func(a, b dated) int { return a.at.Compare(b.at) })
	old, _ := slices.BinarySearchFunc(forwards, s.now().Add(-forwardLife), func(f dated, t time.Time) int { return f.at.Compare(t) })
	return CommitEach(ctx, s, Control, forwards[:max(old, len(forwards)-maxForwards)], func(tx *Tx, f dated) error {
		host, path := model.HostID(firstNumber(f.key)), string(f.key[idEnd:])
		if now, err := tx.ForwardAt(host, path); now == nil || !now.At.Equal(f.at) {
			return err
		}
		return tx.Forget(host, path)
	})
}

// trimChanges cuts off each log's old end, and takes the paths of forgotten
// documents out of the rest.
func (s *Store) trimChanges(ctx context.Context) (err error) {
	for _, network := range s.Directory().Networks() {
		err = errors.Join(err, s.trimLog(ctx, network.ID))
	}
	return err
}

func (s *Store) trimLog(ctx context.Context, network model.NetworkID) error {
	s.mu.Lock()
	position := *s.feed(network)
	s.mu.Unlock()
	oldest := s.now().Add(-changeLife)
	var cut uint64
	changes, err := collect(s, func(v *View, add func(Change)) error {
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
	return CommitEach(ctx, s, Control, changes, func(tx *Tx, ch Change) error {
		if k := changesKey(network).number(ch.Seq); ch.Seq > cut {
			tx.set(k, encode(&ch))
		} else {
			tx.delete(k)
			tx.set(trimKey(network), encode(&trimMark{seq: ch.Seq, at: ch.At}))
		}
		return nil
	})
}
