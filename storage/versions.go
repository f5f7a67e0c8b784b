package storage

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"time"

	"inseam/storage/model"
)

// VersionLife is how long an earlier state of a document is kept.
const VersionLife = 30 * 24 * time.Hour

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

	serial uint64
}

func (v *Version) fields(c *codec) {
	(*storedRecord)(&v.Record).fixedFields(c)
	c.text(&v.By)
	c.time(&v.At)
	number(c, &v.serial)
	(*storedRecord)(&v.Record).taggedFields(c)
	tagged(c, 64, &v.Metadata, text)
}

func (v *Version) key() key {
	return pathKey(keyVersion, v.Host, v.Path+"\x00").number(v.serial)
}

// counts charges at least a kilobyte, so that a quota bounds their number too.
func (v *Version) counts() Counts { return Counts{Bytes: max(v.Size, 1<<10)} }

func versionsOfKey(id model.RecordID) key { return newKey(keyVersionOf).number(uint64(id)) }

// KeepVersion stores r as an earlier state. The caller has claimed its Source.
func (tx *Tx) KeepVersion(r *model.Record, by string) *Version {
	v := &Version{Record: *r, By: by, At: tx.now, serial: tx.NewID()}
	tx.set(v.key(), encode(v))
	tx.set(versionsOfKey(v.ID).number(v.serial), v.key())
	tx.count(v.Space(), v.counts(), 1)
	return v
}

// DropVersion removes a version, if it is still there.
func (tx *Tx) DropVersion(v *Version) {
	if _, err := tx.get(v.key()); err != nil {
		if !errors.Is(err, model.NotFound) {
			tx.fail(err)
		}
		return
	}
	tx.delete(v.key())
	tx.delete(versionsOfKey(v.ID).number(v.serial))
	tx.count(v.Space(), v.counts(), -1)
	tx.garbage += v.Size
}

// Versions lists, newest first, the earlier states of whatever stood at path and
// of the document id, wherever it stood. Each has the path that it had then, by
// which the caller checks access.
func (v *View) Versions(host model.HostID, path string, id model.RecordID) ([]*Version, error) {
	var found []*Version
	here := pathKey(keyVersion, host, path+"\x00")
	err := v.scanVersions(here, func(version *Version) error { found = append(found, version); return nil })
	if err != nil {
		return nil, err
	}
	err = v.scan(versionsOfKey(id), nil, func(_, at []byte) error {
		if bytes.HasPrefix(at, here) {
			return nil
		}
		version := new(Version)
		found = append(found, version)
		return v.load(at, version)
	})
	oldest := v.store.now().Add(-VersionLife)
	found = slices.DeleteFunc(found, func(version *Version) bool { return version.At.Before(oldest) })
	slices.SortFunc(found, func(a, b *Version) int { return cmp.Compare(b.serial, a.serial) })
	return found, err
}

// HostVersions visits the versions on a host whose paths start with prefix.
func (v *View) HostVersions(host model.HostID, prefix string, visit func(*Version) bool) error {
	return v.scanVersions(pathKey(keyVersion, host, prefix), func(version *Version) error {
		return stopUnless(visit(version))
	})
}

func (v *View) scanVersions(prefix key, visit func(*Version) error) error {
	return v.scan(prefix, nil, func(_, value []byte) error {
		version := new(Version)
		if err := decode(value, version); err != nil {
			return err
		}
		return visit(version)
	})
}
