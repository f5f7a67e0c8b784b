package storage

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"inseam/storage/blobstore"
	"inseam/storage/kv"
	"inseam/storage/model"
)

// catalogRepair makes a catalog with gaps consistent. Most facts are stored twice, so the
// one that is left tells what was lost, or brings it back.
type catalogRepair struct {
	Repaired
	store *Store
}

func (m *catalogRepair) mend(ctx context.Context, format int) error {
	for _, migrate := range migrations[format-1:] {
		if err := migrate(ctx, m.store); err != nil {
			return err
		}
	}
	for _, step := range []func(context.Context) error{m.mendHosts, m.mendChanges, m.mendPads, m.mendRecords, m.mendVersions} {
		if err := step(ctx); err != nil {
			return fmt.Errorf("mend the catalog: %w", err)
		}
	}
	return nil
}

// noteGaps tells of the losses that nothing else is left to name.
func (m *catalogRepair) noteGaps(gaps []kv.Gap) {
	note := func(kind byte, what string) {
		if slices.ContainsFunc(gaps, func(g kv.Gap) bool { return g.Touches(kv.NewKey(kind)) }) {
			m.Lost = append(m.Lost, what)
		}
	}
	note(kv.Audit, "perhaps some entries of the audit log")
	note(kv.Forward, "perhaps some notes of where a document moved to")
	note(kv.Table, "perhaps some people, grants or settings, or the latest changes to them, revocations among them: check them all")
}

func (m *catalogRepair) lose(host model.HostID, path, what string) {
	if address := m.store.Directory().Address(host, path); address != "" {
		m.Lost = append(m.Lost, address+": "+what)
	}
}

// mendHosts gives a stand-in to each lost host and network that something names.
// It also moves the counter of ids past them all, and renews the epoch.
func (m *catalogRepair) mendHosts(ctx context.Context) error {
	return m.store.Commit(ctx, Control, func(tx *Tx) error {
		named, pads, last := map[model.HostID]model.NetworkID{}, map[model.HostID]bool{}, uint64(0)
		_, hosts := tx.directory.Maps()
		for id, h := range hosts {
			named[id], last = h.Network, max(last, uint64(id))
		}
		note := func(r *model.Record) error { named[r.Host], last = r.Network, max(last, uint64(r.ID)); return nil }
		counter, err := tx.kv.Number(idKey())
		err = errors.Join(err,
			tx.everyRecord(0, note),
			tx.scanVersions(kv.NewKey(kv.Version), func(v *Version) error { last = max(last, v.serial); return note(&v.Record) }),
			tx.kv.Keys(kv.NewKey(kv.PadFile), func(k kv.Key) error { pads[model.HostID(k.FirstNumber())] = true; return nil }),
			removedTable.Each(tx.View, "", func(_ string, h model.Host) bool { delete(named, h.ID); return true }),
		)
		// The margin is for the ids in other packages' tables.
		tx.kv.SetNumber(idKey(), max(counter, last)+100_000)
		tx.kv.SetNumber(epochKey(), newEpoch())
		tx.kv.Delete(sweptKey())
		for _, id := range slices.Sorted(maps.Keys(named)) {
			if tx.directory.Network(named[id]) == nil {
				n := &model.Network{ID: named[id], Name: model.HomeNetwork, Created: tx.now}
				if tx.directory.NetworkNamed(n.Name) != nil {
					n.Name = "recovered-" + Key(n.ID)
				}
				tx.putNetwork(n)
				m.Lost = append(m.Lost, "a network's name: it is now "+n.Name)
			}
			if tx.directory.Host(id) == nil {
				h := &model.Host{ID: id, Network: named[id], Name: "recovered-" + Key(id), Title: "Recovered", Kind: "folder"}
				if pads[id] {
					*h = newPad(named[id])
					h.ID = id
				} else {
					m.Lost = append(m.Lost, "a host's settings: add it again. Its documents are under "+h.Name)
				}
				tx.putHost(h)
			}
		}
		for _, n := range tx.directory.Networks() {
			if tx.directory.HostNamed(n.ID, model.Pad) == nil {
				_, padErr := tx.PutHost(newPad(n.ID))
				err = errors.Join(err, padErr)
			}
		}
		return err
	})
}

// mendChanges keeps of each change log the part after its last gap.
func (m *catalogRepair) mendChanges(ctx context.Context) (err error) {
	for _, n := range m.store.Directory().Networks() {
		var cut trimMark
		err = errors.Join(err, m.store.Commit(ctx, Control, func(tx *Tx) error {
			head, headErr := tx.Head(n.ID)
			last := uint64(0)
			err := tx.scanChanges(n.ID, 0, func(ch Change) error {
				if ch.Seq != last+1 {
					cut = trimMark{ch.Seq - 1, ch.At}
				}
				last = ch.Seq
				return nil
			})
			if last < head {
				cut = trimMark{head, tx.now}
			}
			tx.kv.SetNumber(headKey(n.ID), max(head, last))
			tx.kv.Put(trimKey(n.ID), &cut)
			return errors.Join(headErr, err)
		}), m.store.db.Rewrite(ctx, changesKey(n.ID), func(tx *kv.Tx, k kv.Key, _ []byte) {
			if k.LastNumber() <= cut.seq {
				tx.Delete(k)
			}
		}))
	}
	return err
}

// sound reports whether each of the blobs can be read, and discards those that cannot.
func sound(tx *Tx, keys ...model.BlobKey) bool {
	all := true
	for _, k := range slices.Compact(keys) {
		if !k.IsZero() && checkBlob(tx.View, k, nil) != nil {
			blobstore.Discard(tx.kv, k)
			all = false
		}
	}
	return all
}

// mendPads drops the pad's files whose bytes are lost.
func (m *catalogRepair) mendPads(ctx context.Context) (err error) {
	for _, n := range m.store.Directory().Networks() {
		pad := m.store.Directory().HostNamed(n.ID, model.Pad).ID
		files, readErr := collect(m.store, func(v *View, add func(*PadFile)) error {
			return v.PadFiles(pad, "", func(f *PadFile) bool { add(f); return true })
		})
		err = errors.Join(err, readErr, CommitEach(ctx, m.store, Control, files, func(tx *Tx, f *PadFile) error {
			if !sound(tx, f.Source) {
				tx.DeletePadFile(pad, f.Path)
				m.lose(pad, f.Path, "the only copy is lost")
			}
			return nil
		}))
	}
	return err
}

// mendRecords drops the records whose blobs are lost, and makes anew all that is
// derived from the others.
func (m *catalogRepair) mendRecords(ctx context.Context) error {
	// A pad's record is made again from its file, and mendPads has named those lost.
	lose := func(host model.HostID, path string) {
		if h := m.store.Directory().Host(host); h != nil && h.Kind != model.Pad {
			m.lose(host, path, "the stored copy is lost; a sync fetches it again")
		}
	}
	ids, err := collect(m.store, func(v *View, add func(model.RecordID)) error {
		return errors.Join(
			v.kv.Keys(kv.NewKey(kv.Path), func(k kv.Key) error {
				r, err := v.RecordAt(model.HostID(k.FirstNumber()), k.Rest())
				if r == nil {
					lose(model.HostID(k.FirstNumber()), k.Rest())
				}
				return err
			}),
			v.kv.Keys(kv.NewKey(kv.Record), func(k kv.Key) error { add(model.RecordID(k.FirstNumber())); return nil }),
		)
	})
	for _, derived := range []byte{kv.Path, kv.Copy, kv.Lacking, kv.Counts} {
		err = errors.Join(err, m.store.db.DeleteAll(ctx, kv.NewKey(derived)))
	}
	if err != nil {
		return err
	}
	// Where a lost delete has left two records at one path, the later one stays.
	slices.Reverse(ids)
	return CommitEach(ctx, m.store, Control, ids, func(tx *Tx, id model.RecordID) error {
		r, err := tx.Record(id)
		if err != nil {
			return err
		}
		later, err := tx.RecordAt(r.Host, r.Path)
		if later == nil && sound(tx, r.Blobs()...) {
			m.Records++
			if r.HasMembers && !r.IsMember() {
				r.Extractor = "" // Some may be lost, so the file is read again.
			}
			tx.link(r)
			return errors.Join(err, restorePadFile(tx, r))
		}
		if later == nil {
			lose(r.Host, r.Path)
		}
		tx.kv.Delete(recordKey(id))
		return err
	})
}

// restorePadFile brings a pad's file back from its record, if only that is left.
func restorePadFile(tx *Tx, r *model.Record) error {
	if h := tx.directory.Host(r.Host); h == nil || h.Kind != model.Pad {
		return nil
	}
	f, err := tx.PadFile(r.Host, r.Path)
	if source := SourceKey(r.Network, r.Digest); f == nil && sound(tx, source) {
		tx.PutPadFile(r.Host, &PadFile{Path: r.Path, Source: source, Size: r.Size, Modified: r.Modified})
	}
	return err
}

// mendVersions does for versions what mendRecords does for records.
func (m *catalogRepair) mendVersions(ctx context.Context) error {
	const lost = "an earlier version is lost"
	err := m.store.db.Rewrite(ctx, kv.NewKey(kv.VersionOf), func(tx *kv.Tx, k kv.Key, at []byte) {
		if _, err := tx.Get(at); err != nil {
			path, _, _ := strings.Cut(kv.Key(at).Rest(), "\x00")
			m.lose(model.HostID(kv.Key(at).FirstNumber()), path, lost)
			tx.Delete(k)
		}
	})
	versions, readErr := m.store.sweeper.versions(kv.NewKey(kv.Version), func(*Version) bool { return true })
	return errors.Join(err, readErr, CommitEach(ctx, m.store, Control, versions, func(tx *Tx, v *Version) error {
		if !sound(tx, v.Text) {
			v.Text = model.BlobKey{}
		}
		if !sound(tx, v.MaskedSource) {
			v.MaskedSource = model.BlobKey{}
		}
		tx.putVersion(v)
		if sound(tx, v.Source) {
			m.Versions++
		} else {
			tx.DropVersion(v)
			m.lose(v.Host, v.Path, lost)
		}
		return nil
	}))
}
