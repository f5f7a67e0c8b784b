package storage

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"time"

	"inseam/storage/codec"
	"inseam/storage/kv"
	"inseam/storage/model"
)

// Version is a state of a document that an agent overwrote or deleted. Its
// Source is always stored.
type Version struct {
	model.Record
	// By replaced this state, At that time.
	By string
	At time.Time
	// Metadata is what the host knew of the file besides its bytes, such as its mode
	// and owner, in the host's own encoding.
	Metadata string
	// HiddenBy, if not empty, is the excluded path because of which nobody gets the
	// version: its own, or one that its document had later.
	HiddenBy string

	// Result is what the change left, which a person may since have changed again. It is
	// zero in a version of format 1.
	Result Result

	serial uint64
	// stored is how many bytes the version takes beside the next state of its
	// document, and is 0 while that is not known to be stored.
	stored int64
}

// Result is the state that replaced a version.
type Result struct {
	ETag string
	// Text is the state's ComparedText. A repaired store may lack that blob.
	Text    model.BlobKey
	Deleted bool
}

// Code implements codec.Value.
func (v *Version) Code(c *codec.Codec) {
	(*storedRecord)(&v.Record).fixedFields(c)
	codec.Text(c, &v.By)
	codec.Time(c, &v.At)
	codec.Number(c, &v.serial)
	(*storedRecord)(&v.Record).taggedFields(c)
	codec.Tagged(c, 64, &v.Metadata, codec.Text)
	codec.Tagged(c, 65, &v.stored, codec.Number)
	codec.Tagged(c, 66, &v.HiddenBy, codec.Text)
	codec.Tagged(c, 70, &v.Result.ETag, codec.Text)
	codec.Tagged(c, 71, &v.Result.Text, blobKey)
	codec.Tagged(c, 72, &v.Result.Deleted, codec.Flag)
}

func (v *Version) key() kv.Key {
	return pathKey(kv.Version, v.Host, v.Path+"\x00").Number(v.serial)
}

// counts charges at least a kilobyte, so that a quota bounds their number too.
func (v *Version) counts() Counts {
	size := max(cmp.Or(v.stored, v.Size), 1<<10)
	return Counts{Bytes: size, Versions: size}
}

func versionsOfKey(id model.RecordID) kv.Key { return kv.NewKey(kv.VersionOf).Number(uint64(id)) }

// KeepVersion stores r as an earlier state. The caller has claimed and put its Source.
// It fails the transaction where a space's versions would take more than the disk has
// left, so that they never crowd out documents.
func (tx *Tx) KeepVersion(r *model.Record, by, metadata string, result Result) *Version {
	v := &Version{Record: *r, By: by, At: tx.now, Metadata: metadata, Result: result, serial: tx.NewID()}
	tx.kv.Fail(chargeNewest(tx, r))
	tx.putVersion(v)
	taken := tx.counts[v.Space()].Versions
	if free, err := tx.store.disk(); err == nil && uint64(taken) > free {
		tx.kv.Fail(model.Unavailable.Errorf("earlier versions on this host take %d MB, and the server's disk has %d MB left; "+
			"changes go on once there is more room, or versions have passed their 30 days", taken>>20, free>>20))
	}
	return v
}

func (tx *Tx) putVersion(v *Version) {
	tx.kv.Put(v.key(), v)
	tx.kv.Set(versionsOfKey(v.ID).Number(v.serial), v.key())
	tx.count(v.Space(), v.counts(), 1)
}

// chargeNewest counts a document's newest version at only what next, the state after it,
// does not share with it. The oldest version expires first, so that is what its end will free.
func chargeNewest(tx *Tx, next *model.Record) error {
	return tx.kv.ScanBack(versionsOfKey(next.ID), func(_ kv.Key, at []byte) error {
		v := new(Version)
		loadErr := tx.kv.Load(at, v)
		earlier, earlierErr := tx.Blob(v.Source)
		later, laterErr := tx.Blob(next.Source)
		if errors.Join(loadErr, earlierErr, laterErr) == nil && v.Space() == next.Space() {
			tx.count(v.Space(), v.counts(), -1)
			v.stored = int64(earlier.SizeBeside(later))
			tx.putVersion(v)
		}
		return kv.StopUnless(false)
	})
}

// ReviseVersion stores a version that the caller has changed, but for its id, host and
// path, if it is still there. The caller has claimed any new blobs.
func (tx *Tx) ReviseVersion(v *Version) {
	if stored := takeVersion(tx, v); stored != nil {
		v.stored = stored.stored
		tx.putVersion(v)
	}
}

// HideVersion sets a version's HiddenBy, if it is still there. One that is shown again
// gets a forward if its path has nothing else, so that it can be found.
func (tx *Tx) HideVersion(v *Version, by string) error {
	stored := takeVersion(tx, v)
	if stored == nil {
		return nil
	}
	stored.HiddenBy = by
	tx.putVersion(stored)
	known, err := tx.Knows(v.Host, v.Path)
	if by == "" && !known {
		// The document's own id may be in use at another path.
		tx.kv.Put(pathKey(kv.Forward, v.Host, v.Path), &storedForward{ID: model.RecordID(tx.NewID()), At: tx.now})
	}
	return err
}

// DropVersion removes a version, if it is still there.
func (tx *Tx) DropVersion(v *Version) {
	if stored := takeVersion(tx, v); stored != nil {
		tx.garbage += stored.counts().Bytes
	}
}

// takeVersion removes a version, and returns it as it is stored now, or nil.
func takeVersion(tx *Tx, v *Version) *Version {
	stored := new(Version)
	stored, err := optional(stored, tx.kv.Load(v.key(), stored))
	tx.kv.Fail(err)
	if stored != nil {
		tx.kv.Delete(v.key())
		tx.kv.Delete(versionsOfKey(v.ID).Number(v.serial))
		tx.count(stored.Space(), stored.counts(), -1)
	}
	return stored
}

// Versions lists, newest first, the earlier states of whatever stood at path and
// of the document id, wherever it stood. Each has the path that it had then, by
// which the caller checks access. Hidden ones are left out.
func (v *View) Versions(host model.HostID, path string, id model.RecordID) ([]*Version, error) {
	var found []*Version
	here := pathKey(kv.Version, host, path+"\x00")
	err := v.scanVersions(here, func(version *Version) error { found = append(found, version); return nil })
	if err != nil {
		return nil, err
	}
	err = v.kv.Scan(versionsOfKey(id), nil, func(_ kv.Key, at []byte) error {
		if bytes.HasPrefix(at, here) {
			return nil
		}
		version := new(Version)
		found = append(found, version)
		return v.kv.Load(at, version)
	})
	oldest := v.now().Add(-model.VersionLife)
	found = slices.DeleteFunc(found, func(version *Version) bool { return version.At.Before(oldest) || version.HiddenBy != "" })
	slices.SortFunc(found, func(a, b *Version) int { return cmp.Compare(b.serial, a.serial) })
	return found, err
}

// HostVersions visits the versions on a host whose paths start with prefix.
func (v *View) HostVersions(host model.HostID, prefix string, visit func(*Version) bool) error {
	return v.scanVersions(pathKey(kv.Version, host, prefix), func(version *Version) error {
		return kv.StopUnless(visit(version))
	})
}

func (v *View) scanVersions(prefix kv.Key, visit func(*Version) error) error {
	return v.kv.Scan(prefix, nil, func(_ kv.Key, value []byte) error {
		version := new(Version)
		if err := codec.Decode(value, version); err != nil {
			return err
		}
		return visit(version)
	})
}
