package storage

import (
	"errors"
	"time"

	"inseam/storage/kv"
	"inseam/storage/model"
)

// View is a consistent snapshot of the store, safe for concurrent use. While it
// is open, nothing that it sees leaves the disk and no sweep ends, so close it soon.
type View struct {
	kv  *kv.View
	now func() time.Time
}

// View opens a snapshot, which holds every commit that has returned. It never waits
// for the disk, so it may lack one whose function has run.
func (s *Store) View() *View { return &View{s.db.View(), s.now} }

// Close ends the view, and the blob readers that came from it.
func (v *View) Close() { v.kv.Close() }

// Look runs read on a view of its own.
func Look[T any](s *Store, read func(*View) (T, error)) (T, error) {
	v := s.View()
	defer v.Close()
	return read(v)
}

// collect gathers, from a view of its own, what a later commit will work on.
func collect[T any](s *Store, scan func(v *View, add func(T)) error) ([]T, error) {
	return Look(s, func(v *View) (found []T, err error) {
		err = scan(v, func(item T) { found = append(found, item) })
		return found, err
	})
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
