package storage

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"inseam/storage/model"

	"github.com/dgraph-io/badger/v4"
)

// View is a consistent snapshot of the store, safe for concurrent use. While it
// is open, nothing that it sees leaves the disk and no sweep ends, so close it soon.
type View struct {
	store *Store
	txn   *badger.Txn
	// shared is nil in a transaction, and once the view is closed.
	shared *snapshot
	// pending holds a transaction's own writes, with nil for a delete.
	pending map[string][]byte
}

// View opens a snapshot, which holds every commit that has returned. It never waits
// for the disk, so it may lack one whose function has run.
func (s *Store) View() *View {
	s.mu.RLock()
	defer s.mu.RUnlock()
	s.latest.users.Add(1)
	return &View{store: s, txn: s.latest.txn, shared: s.latest}
}

// Close ends the view, and the blob readers that came from it.
func (v *View) Close() {
	if v.shared != nil {
		v.shared.leave()
		v.shared = nil
	}
}

// Look runs read on a view of its own.
func Look[T any](s *Store, read func(*View) (T, error)) (T, error) {
	v := s.View()
	defer v.Close()
	return read(v)
}

// get returns a value, which the caller must not change, or NotFound.
func (v *View) get(k key) (value []byte, err error) {
	if value, written := v.pending[string(k)]; written {
		if value == nil {
			return nil, model.NotFound
		}
		return value, nil
	}
	item, err := v.txn.Get(k)
	if errors.Is(err, badger.ErrKeyNotFound) {
		return nil, model.NotFound
	}
	if err == nil {
		// Get made a copy for this item alone, and no value of ours is large
		// enough for the value log, so the slice outlives the callback.
		err = item.Value(func(b []byte) error { value = b; return nil })
	}
	if err != nil {
		return nil, fmt.Errorf("read the store: %w", err)
	}
	return value, nil
}

func (v *View) load(k key, into coded) error {
	value, err := v.get(k)
	if err != nil {
		return err
	}
	return decode(value, into)
}

// number reads a counter, which starts at 0.
func (v *View) number(k key) (uint64, error) {
	value, err := v.get(k)
	switch {
	case errors.Is(err, model.NotFound):
		return 0, nil
	case err != nil:
		return 0, err
	case len(value) != 8:
		return 0, ErrDamaged
	}
	return binary.BigEndian.Uint64(value), nil
}

// errStop ends a scan early, without an error.
var errStop = errors.New("stop")

func stopUnless(more bool) error {
	if more {
		return nil
	}
	return errStop
}

// scan visits the keys with prefix in order, from the key from if that is later.
// The slices last only for the call. A transaction's own writes are not seen.
func (v *View) scan(prefix, from key, visit func(k, value []byte) error) error {
	if bytes.Compare(from, prefix) < 0 {
		from = prefix
	}
	return v.iterate(badger.IteratorOptions{Prefix: prefix}, from, visit)
}

// scanBack visits the keys with prefix, the last first.
func (v *View) scanBack(prefix key, visit func(k, value []byte) error) error {
	end := append(bytes.Clone(prefix), bytes.Repeat([]byte{0xff}, 9)...)
	return v.iterate(badger.IteratorOptions{Prefix: prefix, Reverse: true}, end, visit)
}

func (v *View) iterate(options badger.IteratorOptions, from key, visit func(k, value []byte) error) error {
	it := v.txn.NewIterator(options)
	defer it.Close()
	for it.Seek(from); it.Valid(); it.Next() {
		item := it.Item()
		err := item.Value(func(value []byte) error { return visit(item.Key(), value) })
		if errors.Is(err, errStop) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// optional makes absence no error.
func optional[T any](found *T, err error) (*T, error) {
	if err == nil {
		return found, nil
	}
	if errors.Is(err, model.NotFound) {
		return nil, nil
	}
	return nil, err
}
