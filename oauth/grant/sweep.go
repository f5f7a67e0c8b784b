package grant

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"inseam/oauth/internal/rows"
	"inseam/storage/model"
)

// Sweep removes the rows that can never matter again.
func (s *Grants) Sweep(ctx context.Context) error {
	// gone reports whether the network at the start of a key was removed.
	gone := func(key string) bool {
		network, _, _ := strings.Cut(key, "/")
		id, err := strconv.ParseUint(network, 10, 64)
		return err == nil && s.store.Directory().Network(model.NetworkID(id)) == nil
	}
	return errors.Join(
		s.EraseOrphans(ctx),
		rows.Sweep(ctx, s.store, grantTable, func(_ string, g grantRow) bool { return !s.alive(&g, s.store.Now()) }),
		rows.Sweep(ctx, s.store, folderOwnerTable, func(key string, _ model.PersonID) bool { return gone(key) }),
		rows.Sweep(ctx, s.store, folderTable, func(key string, _ Folder) bool {
			person, rest, _ := strings.Cut(key, "/")
			id, err := strconv.ParseUint(person, 10, 64)
			return gone(rest) || err == nil && s.people.Get(model.PersonID(id)) == nil
		}),
	)
}
