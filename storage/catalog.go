package storage

import (
	"errors"

	"inseam/storage/model"

	"golang.org/x/text/unicode/norm"
)

// Record returns the live record with this id, or nil. A removed host's records
// linger until they are swept; no Access reaches them.
func (v *View) Record(id model.RecordID) (*model.Record, error) {
	r := new(model.Record)
	return optional(r, v.load(recordKey(id), (*storedRecord)(r)))
}

// RecordAt returns the live record at exactly this path, or nil.
func (v *View) RecordAt(host model.HostID, path string) (*model.Record, error) {
	var stamp model.Stamp
	if found, err := optional(&stamp, v.load(pathKey(keyPath, host, path), (*storedStamp)(&stamp))); found == nil {
		return nil, err
	}
	return v.Record(stamp.ID)
}

// ForwardAt returns the forward at exactly this path, or nil.
func (v *View) ForwardAt(host model.HostID, path string) (*model.Forward, error) {
	f := &model.Forward{Path: path}
	return optional(f, v.load(pathKey(keyForward, host, path), (*storedForward)(f)))
}

// Spelling returns the Unicode spelling of path under which the host has a
// record or else a forward, the exact one first. Failing both, it returns path.
func (v *View) Spelling(host model.HostID, path string) (string, error) {
	composed := norm.NFC.String(path)
	if composed == path && norm.NFD.IsNormalString(path) {
		return path, nil
	}
	spellings := []string{path, composed}
	other, err := v.get(pathKey(keySpelling, host, composed))
	if err == nil {
		spellings = append(spellings, string(other))
	} else if !errors.Is(err, model.NotFound) {
		return "", err
	}
	for _, kind := range []byte{keyPath, keyForward} {
		for _, spelling := range spellings {
			if _, err := v.get(pathKey(kind, host, spelling)); !errors.Is(err, model.NotFound) {
				return spelling, err
			}
		}
	}
	return path, nil
}

// Stamps visits, in byte order, a host's live paths that start with prefix and
// come after after, until visit returns false.
func (v *View) Stamps(host model.HostID, prefix, after string, visit func(model.Stamp) bool) error {
	var stamp model.Stamp
	return v.scan(pathKey(keyPath, host, prefix), pathKey(keyPath, host, after+"\x00"), func(k, value []byte) error {
		if err := decode(value, (*storedStamp)(&stamp)); err != nil {
			return err
		}
		stamp.Path = string(k[idEnd:])
		return stopUnless(visit(stamp))
	})
}

// Forwards visits a host's forwards in the byte order of their paths.
func (v *View) Forwards(host model.HostID, prefix string, visit func(*model.Forward) bool) error {
	return v.scan(pathKey(keyForward, host, prefix), nil, func(k, value []byte) error {
		f := &model.Forward{Path: string(k[idEnd:])}
		if err := decode(value, (*storedForward)(f)); err != nil {
			return err
		}
		return stopUnless(visit(f))
	})
}

// Records visits a network's records in the order of their ids, starting after
// after, until visit returns false.
func (v *View) Records(network model.NetworkID, after model.RecordID, visit func(*model.Record) bool) error {
	return v.everyRecord(after, func(r *model.Record) error {
		return stopUnless(r.Network != network || visit(r))
	})
}

func (v *View) everyRecord(after model.RecordID, visit func(*model.Record) error) error {
	return v.scan(newKey(keyRecord), recordKey(after+1), func(_, value []byte) error {
		r := new(model.Record)
		if err := decode(value, (*storedRecord)(r)); err != nil {
			return err
		}
		return visit(r)
	})
}

// Lacking visits, by path, a host's records that should have text and have none.
func (v *View) Lacking(host model.HostID, visit func(*model.Record)) error {
	return v.scan(pathKey(keyLacking, host, ""), nil, func(_, id []byte) error {
		r, err := v.Record(model.RecordID(lastNumber(id)))
		if r != nil {
			visit(r)
		}
		return err
	})
}

// Copies visits a network's records that have this digest, oldest first, until
// visit returns false. It costs about as much as ten calls of Record.
func (v *View) Copies(network model.NetworkID, digest model.Digest, visit func(*model.Record) bool) error {
	return v.scan(copiesKey(network, digest), nil, func(k, _ []byte) error {
		r, err := v.Record(model.RecordID(lastNumber(k)))
		if r == nil || r.Digest != digest {
			return err
		}
		return stopUnless(visit(r))
	})
}

// Knows reports whether path has a record or a forward. A change at a path that
// has neither was of a document since excluded, and is shown to nobody.
func (v *View) Knows(host model.HostID, path string) (bool, error) {
	for _, kind := range []byte{keyPath, keyForward} {
		if _, err := v.get(pathKey(kind, host, path)); !errors.Is(err, model.NotFound) {
			return err == nil, err
		}
	}
	return false, nil
}
