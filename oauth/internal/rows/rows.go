// Package rows reads and sweeps the tables that hold people, grants and clients.
package rows

import (
	"context"
	"errors"

	"inseam/storage"
)

// Collect collects the rows under prefix that keep accepts.
func Collect[T any](v *storage.View, table storage.Table[T], prefix string, keep func(T) bool) (kept []T, err error) {
	err = table.Each(v, prefix, func(_ string, row T) bool {
		if keep(row) {
			kept = append(kept, row)
		}
		return true
	})
	return kept, err
}

// Under is the start of the keys of the rows that belong to id.
func Under[ID ~uint64](id ID) string { return storage.Key(id) + "/" }

// Sweep removes the rows that are dead.
func Sweep[T any](ctx context.Context, store *storage.Store, table storage.Table[T], dead func(key string, row T) bool) error {
	keys, err := storage.Look(store, func(v *storage.View) (keys []string, err error) {
		err = table.Each(v, "", func(key string, row T) bool {
			if dead(key, row) {
				keys = append(keys, key)
			}
			return ctx.Err() == nil
		})
		return keys, err
	})
	return errors.Join(err, storage.CommitEach(ctx, store, storage.Control, keys, func(tx *storage.Tx, key string) error {
		row, found, err := table.Get(tx.View, key)
		if found && dead(key, row) {
			table.Delete(tx, key)
		}
		return err
	}))
}
