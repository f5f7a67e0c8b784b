package storage

import (
	"slices"

	"golang.org/x/text/unicode/norm"

	"inseam/storage/kv"
	"inseam/storage/model"
)

// PutRecord stores r at its path, and sets its ID, Network and Folder. It takes
// the id of the record that it replaces, or of the one last deleted there. The
// caller has claimed r's blobs, and stored those that were missing.
func (tx *Tx) PutRecord(r *model.Record) error {
	old, err := tx.RecordAt(r.Host, r.Path)
	if err != nil {
		return err
	}
	if err := place(tx, r); err != nil {
		return err
	}
	if old != nil {
		r.ID = old.ID
		tx.unlink(old)
		tx.link(r)
		logEdit(tx, old, r)
		if r.Folder != "" {
			// Only a write changes a pad folder's file, and that keeps these bytes in turn.
			return chargeNewest(tx, r)
		}
		return nil
	}
	forward, err := takeForward(tx, r)
	if err != nil {
		return err
	}
	if forward != nil && forward.MovedTo == "" {
		r.ID = forward.ID
	} else {
		r.ID = model.RecordID(tx.NewID())
	}
	tx.link(r)
	tx.log(r, Change{Kind: Created, Path: r.Path})
	return nil
}

func logEdit(tx *Tx, old, r *model.Record) {
	if !slices.Equal(old.Blobs(), r.Blobs()) {
		tx.garbage += old.Size
	}
	unmarked := *r
	unmarked.Version, unmarked.SyncedAt, unmarked.Modified = old.Version, old.SyncedAt, old.Modified
	switch {
	case old.ETag() != r.ETag():
		tx.log(r, Change{Kind: Modified, Path: r.Path})
	case unmarked != *old || !old.Modified.Equal(r.Modified):
		tx.log(r, Change{Kind: Revised})
	}
}

// MoveRecord stores r as what became of old, which leaves a forward. r is on the
// same host, at a path that has no record.
func (tx *Tx) MoveRecord(old, r *model.Record) error {
	if err := place(tx, r); err != nil {
		return err
	}
	if _, err := takeForward(tx, r); err != nil {
		return err
	}
	r.ID = old.ID
	leaveForward(tx, old, r.Path)
	tx.link(r)
	tx.log(r, Change{Kind: Moved, Path: old.Path, MovedTo: r.Path})
	return nil
}

// DeleteRecord removes a record that this transaction read, leaving a forward.
func (tx *Tx) DeleteRecord(r *model.Record) {
	leaveForward(tx, r, "")
	tx.garbage += r.Size
	tx.log(r, Change{Kind: Deleted, Path: r.Path})
}

// Forget removes the record or forward at path without a trace. Its versions
// are for the caller to hide.
func (tx *Tx) Forget(host model.HostID, path string) error {
	r, err := tx.RecordAt(host, path)
	if err != nil {
		return err
	}
	if r != nil {
		tx.unlink(r)
		tx.garbage += r.Size
		tx.log(r, Change{Kind: Revised})
	} else {
		tx.kv.Delete(pathKey(kv.Forward, host, path))
	}
	if composed := norm.NFC.String(path); composed != path {
		tx.kv.Delete(pathKey(kv.Spelling, host, composed))
	}
	return nil
}

func place(tx *Tx, r *model.Record) error {
	host := tx.directory.Host(r.Host)
	if host == nil {
		return model.NotFound.Errorf("the host was removed")
	}
	r.Network, r.Folder = host.Network, host.Space(r.Path).Folder
	return nil
}

func takeForward(tx *Tx, r *model.Record) (*model.Forward, error) {
	forward, err := tx.ForwardAt(r.Host, r.Path)
	if forward != nil {
		tx.kv.Delete(pathKey(kv.Forward, r.Host, r.Path))
	}
	return forward, err
}

func leaveForward(tx *Tx, r *model.Record, movedTo string) {
	tx.unlink(r)
	tx.kv.Put(pathKey(kv.Forward, r.Host, r.Path), &storedForward{ID: r.ID, MovedTo: movedTo, Digest: r.Digest, At: tx.now})
}

// link and unlink are the only writers of the keys that describe a live record.
func (tx *Tx) link(r *model.Record) {
	stamp := r.Stamp()
	tx.kv.Put(recordKey(r.ID), (*storedRecord)(r))
	tx.kv.Put(pathKey(kv.Path, r.Host, r.Path), (*storedStamp)(&stamp))
	tx.kv.Set(copiesKey(r.Network, r.Digest).Number(uint64(r.ID)), []byte{})
	if composed := norm.NFC.String(r.Path); composed != r.Path {
		tx.kv.Set(pathKey(kv.Spelling, r.Host, composed), []byte(r.Path))
	}
	if r.LacksText() {
		tx.kv.Set(pathKey(kv.Lacking, r.Host, r.Path), kv.Key{}.Number(uint64(r.ID)))
	}
	tx.count(r.Space(), countsOf(r), 1)
}

func (tx *Tx) unlink(r *model.Record) {
	tx.kv.Delete(recordKey(r.ID))
	tx.kv.Delete(pathKey(kv.Path, r.Host, r.Path))
	tx.kv.Delete(copiesKey(r.Network, r.Digest).Number(uint64(r.ID)))
	if r.LacksText() {
		tx.kv.Delete(pathKey(kv.Lacking, r.Host, r.Path))
	}
	tx.count(r.Space(), countsOf(r), -1)
}
