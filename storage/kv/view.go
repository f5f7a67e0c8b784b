package kv

import (
	"bytes"
	"errors"

	"github.com/dgraph-io/badger/v4"

	"inseam/storage/codec"
	"inseam/storage/model"
)

// View is a consistent snapshot, safe for concurrent use.
type View struct {
	txn *badger.Txn
	// shared is nil in a transaction, and once the view is closed.
	shared *snapshot
	// pending holds a transaction's own writes, with nil for a delete.
	pending map[string][]byte
}

// View opens a snapshot, which holds every commit that has returned. It never waits
// for the disk, so it may lack one whose function has run.
func (db *DB) View() *View {
	shared := db.snapshots.join()
	return &View{txn: shared.txn, shared: shared}
}

// Close ends the view.
func (v *View) Close() {
	if v.shared != nil {
		v.shared.leave()
		v.shared = nil
	}
}

// Get returns a value, which the caller must not change, or model.NotFound.
func (v *View) Get(k Key) (value []byte, err error) {
	if value, written := v.pending[string(k)]; written {
		if value == nil {
			return nil, model.NotFound
		}
		return value, nil
	}
	defer catchDamage(&err)
	item, err := v.txn.Get(k)
	if errors.Is(err, badger.ErrKeyNotFound) {
		return nil, model.NotFound
	}
	if err == nil {
		value, _, err = valueOf(item, nil)
	}
	return value, err
}

// Load decodes a value, or fails with model.NotFound.
func (v *View) Load(k Key, into codec.Value) error {
	value, err := v.Get(k)
	if err != nil {
		return err
	}
	return codec.Decode(value, into)
}

// Number reads a counter, which starts at 0.
func (v *View) Number(k Key) (uint64, error) {
	value, err := v.Get(k)
	switch {
	case errors.Is(err, model.NotFound):
		return 0, nil
	case err != nil:
		return 0, err
	case len(value) != 8:
		return 0, model.ErrDamaged
	}
	return Key(value).LastNumber(), nil
}

var errStop = errors.New("stop")

// StopUnless is what a visit returns to go on with a scan, or to end it without
// an error.
func StopUnless(more bool) error {
	if more {
		return nil
	}
	return errStop
}

// Scan visits the keys with prefix in order, from the key from if that is later.
// The slices last only for the call. A transaction's own writes are not seen.
func (v *View) Scan(prefix, from Key, visit func(k Key, value []byte) error) error {
	if bytes.Compare(from, prefix) < 0 {
		from = prefix
	}
	return v.iterate(badger.IteratorOptions{Prefix: prefix}, from, withValue(visit))
}

// ScanBack visits the keys with prefix, the last first.
func (v *View) ScanBack(prefix Key, visit func(k Key, value []byte) error) error {
	end := append(bytes.Clone(prefix), bytes.Repeat([]byte{0xff}, 9)...)
	return v.iterate(badger.IteratorOptions{Prefix: prefix, Reverse: true}, end, withValue(visit))
}

// Keys is a Scan that reads no values.
func (v *View) Keys(prefix Key, visit func(k Key) error) error {
	return v.iterate(badger.IteratorOptions{Prefix: prefix}, prefix, func(item *badger.Item) error { return visit(item.Key()) })
}

func withValue(visit func(k Key, value []byte) error) func(*badger.Item) error {
	var value, buffer []byte
	return func(item *badger.Item) (err error) {
		if value, buffer, err = valueOf(item, buffer); err != nil {
			return err
		}
		return visit(item.Key(), value)
	}
}

func (v *View) iterate(options badger.IteratorOptions, from Key, visit func(*badger.Item) error) error {
	it := v.txn.NewIterator(options)
	defer it.Close()
	err := guarded(func() { it.Seek(from) })
	for err == nil && it.Valid() {
		if err = visit(it.Item()); err == nil {
			err = guarded(it.Next)
		}
	}
	if errors.Is(err, errStop) {
		return nil
	}
	return err
}

func guarded(step func()) (err error) {
	defer catchDamage(&err)
	step()
	return nil
}
