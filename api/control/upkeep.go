package control

import (
	"context"

	"inseam/oauth/protocol"
	"inseam/storage"
)

// Health is what `inseam doctor` learns from the holder.
type Health struct {
	// Origin is "" where no server runs.
	Origin string
	// NoRoom says why nothing can be stored, if so.
	NoRoom string
	Free   uint64
	// Unclaimed says that the first owner has no password yet.
	Unclaimed bool
	// Unfetched is a client's metadata document that the server could not reach lately.
	Unfetched *protocol.FetchFailure
}

// The calls that look after a store.
var (
	Backup = defineStream("backup", func(ctx context.Context, b *Backend, _ None, p peer) error { return b.Store.Backup(ctx, p.out) })
	Verify = define("verify", repeatable, func(ctx context.Context, b *Backend, _ None) (*storage.Report, error) {
		return b.Ops.Upkeep.Verify(ctx)
	})
	Reindex = define("reindex", repeatable, func(ctx context.Context, b *Backend, _ None) (None, error) {
		return None{}, b.Ops.Upkeep.Reindex(ctx)
	})
	AwaitIndex = define("await index", repeatable, func(ctx context.Context, b *Backend, _ None) (None, error) {
		return None{}, b.Ops.Upkeep.AwaitIndex(ctx)
	})
	Examine = define("examine", repeatable, func(_ context.Context, b *Backend, _ None) (Health, error) {
		health := Health{Origin: b.Origin, Unclaimed: b.Auth.People.FirstOwner().Unclaimed, Unfetched: b.Auth.Protocol.LastFetchFailure()}
		health.Free, _ = b.Store.FreeSpace() // Some file systems cannot tell.
		if err := b.Store.Room(); err != nil {
			health.NoRoom = err.Error()
		}
		return health, nil
	})
)
