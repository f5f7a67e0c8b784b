package storage

import (
	"errors"

	"inseam/storage/codec"
	"inseam/storage/kv"
	"inseam/storage/model"

	"golang.org/x/text/unicode/norm"
)

// Record returns the live record with this id, or nil. A removed host's records
// linger until they are swept; no Access reaches them.
func (v *View) Record(id model.RecordID) (*model.Record, error) {
	r := new(model.Record)
	return optional(r, v.kv.Load(recordKey(id), (*storedRecord)(r)))
}

// RecordAt returns the live record at exactly this path, or nil.
func (v *View) RecordAt(host model.HostID, path string) (*model.Record, error) {
	var stamp model.Stamp
	if found, err := optional(&stamp, v.kv.Load(pathKey(kv.Path, host, path), (*storedStamp)(&stamp))); found == nil {
		return nil, err
	}
	return v.Record(stamp.ID)
}

// ForwardAt returns the forward at exactly this path, or nil.
func (v *View) ForwardAt(host model.HostID, path string) (*model.Forward, error) {
	f := &model.Forward{Path: path}
	return optional(f, v.kv.Load(pathKey(kv.Forward, host, path), (*storedForward)(f)))
}

// Spelling returns the Unicode spelling of path under which the host has a
// record or else a forward, the exact one first. Failing both, it returns path.
func (v *View) Spelling(host model.HostID, path string) (string, error) {
	composed := norm.NFC.String(path)
	if composed == path && norm.NFD.IsNormalString(path) {
		return path, nil
	}
	spellings := []string{path, composed}
	other, err := v.kv.Get(pathKey(kv.Spelling, host, composed))
	if err == nil {
		spellings = append(spellings, string(other))
	} else if !errors.Is(err, model.NotFound) {
		return "", err
	}
	for _, kind := range []byte{kv.Path, kv.Forward} {
		for _, spelling := range spellings {
			if _, err := v.kv.Get(pathKey(kind, host, spelling)); !errors.Is(err, model.NotFound) {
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
	return v.kv.Scan(pathKey(kv.Path, host, prefix), pathKey(kv.Path, host, after+"\x00"), func(k kv.Key, value []byte) error {
		if err := codec.Decode(value, (*storedStamp)(&stamp)); err != nil {
			return err
		}
		stamp.Path = k.Rest()
		return kv.StopUnless(visit(stamp))
	})
}

// Members visits, like Stamps, the documents within the file or member at path.
func (v *View) Members(host model.HostID, path string, visit func(model.Stamp) bool) error {
	return v.Stamps(host, path+model.MemberMark, "", func(s model.Stamp) bool { return len(s.File()) > len(path) || visit(s) })
}

// Forwards visits a host's forwards in the byte order of their paths.
func (v *View) Forwards(host model.HostID, prefix string, visit func(*model.Forward) bool) error {
	return v.kv.Scan(pathKey(kv.Forward, host, prefix), nil, func(k kv.Key, value []byte) error {
		f := &model.Forward{Path: k.Rest()}
		if err := codec.Decode(value, (*storedForward)(f)); err != nil {
			return err
		}
		return kv.StopUnless(visit(f))
	})
}

// Records visits a network's records in the order of their ids, starting after
// after, until visit returns false.
func (v *View) Records(network model.NetworkID, after model.RecordID, visit func(*model.Record) bool) error {
	return v.everyRecord(after, func(r *model.Record) error {
		return kv.StopUnless(r.Network != network || visit(r))
	})
}

func (v *View) everyRecord(after model.RecordID, visit func(*model.Record) error) error {
	return v.kv.Scan(kv.NewKey(kv.Record), recordKey(after+1), func(_ kv.Key, value []byte) error {
		r := new(model.Record)
		if err := codec.Decode(value, (*storedRecord)(r)); err != nil {
			return err
		}
		return visit(r)
	})
}

// Lacking visits, by path, a host's records that should have text and have none.
func (v *View) Lacking(host model.HostID, visit func(*model.Record)) error {
	return v.kv.Scan(pathKey(kv.Lacking, host, ""), nil, func(_ kv.Key, id []byte) error {
		r, err := v.Record(model.RecordID(kv.Key(id).LastNumber()))
		if r != nil {
			visit(r)
		}
		return err
	})
}

// Copies visits a network's records that have this digest, oldest first, until
// visit returns false. It costs about as much as ten calls of Record.
func (v *View) Copies(network model.NetworkID, digest model.Digest, visit func(*model.Record) bool) error {
	return v.kv.Scan(copiesKey(network, digest), nil, func(k kv.Key, _ []byte) error {
		r, err := v.Record(model.RecordID(k.LastNumber()))
		if r == nil || r.Digest != digest {
			return err
		}
		return kv.StopUnless(visit(r))
	})
}

// Knows reports whether path has a record or a forward. A change at a path that
// has neither was of a document since excluded, and is shown to nobody.
func (v *View) Knows(host model.HostID, path string) (bool, error) {
	for _, kind := range []byte{kv.Path, kv.Forward} {
		if _, err := v.kv.Get(pathKey(kind, host, path)); !errors.Is(err, model.NotFound) {
			return err == nil, err
		}
	}
	return false, nil
}
