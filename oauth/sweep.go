package oauth

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"inseam/storage"
	"inseam/storage/model"
)

// sweep removes the rows that can never matter again.
func (s *Server) sweep(ctx context.Context) error {
	// gone reports whether the network at the start of a key was removed.
	gone := func(key string) bool {
		network, _, _ := strings.Cut(key, "/")
		id, err := strconv.ParseUint(network, 10, 64)
		return err == nil && s.store.Directory().Network(model.NetworkID(id)) == nil
	}
	return errors.Join(
		s.eraseOrphans(ctx),
		sweepTable(ctx, s.store, grantTable, func(_ string, g grantRow) bool { return !s.alive(&g, s.store.Now()) }),
		sweepTable(ctx, s.store, clientTable, func(_ string, c client) bool { return c.expired(s.store.Now()) }),
		sweepTable(ctx, s.store, invitationTable, func(_ string, i invitationRow) bool { return !s.stands(i) }),
		sweepTable(ctx, s.store, folderOwnerTable, func(key string, _ model.PersonID) bool { return gone(key) }),
		sweepTable(ctx, s.store, folderTable, func(key string, _ Folder) bool {
			person, rest, _ := strings.Cut(key, "/")
			id, err := strconv.ParseUint(person, 10, 64)
			return gone(rest) || err == nil && s.Person(model.PersonID(id)) == nil
		}),
	)
}

func sweepTable[T any](ctx context.Context, store *storage.Store, table storage.Table[T], dead func(key string, row T) bool) error {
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
