package grant

import (
	"cmp"
	"context"
	"slices"
	"time"

	"inseam/oauth/internal/ticket"
	"inseam/storage"
	"inseam/storage/model"
)

const (
	// overlap is how long a token outlasts the one that replaces it.
	overlap = time.Minute
	// maxPairs bounds the tokens of one grant. It is more than one address can
	// ask for during an overlap.
	maxPairs = 100
)

// Refresh rotates a refresh token. Clients refresh in parallel and lose replies,
// so a token works until overlap after one that was issued from it is used. One
// that comes back later than that was stolen, or its successor was.
// It fails with Invalid if the grant has none of the scopes that are asked for.
func (s *Grants) Refresh(ctx context.Context, token, clientID string, asked model.Scopes) (tokens Tokens, err error) {
	t, ok := ticket.Open(s.store, ticket.Refresh, token)
	if !ok {
		return tokens, ErrNoGrant
	}
	err = s.store.Commit(ctx, storage.Control, func(tx *storage.Tx) error {
		g, err := grantIn(tx.View, refOf(t))
		if err != nil {
			return err
		}
		if !g.holds(s.people.Get(g.Person), tx.Now()) || cmp.Or(clientID, g.ClientID) != g.ClientID {
			return ErrNoGrant
		}
		if !g.rotate(t.Hash, tx.Now()) {
			s.log.Warn("a replaced refresh token came back, so its grant is revoked", "client", g.Name)
			return s.revoke(tx, refOf(t), "a replaced refresh token was used again")
		}
		// Clients repeat what they first asked for, which may be more than they got.
		scopes := g.Scopes & cmp.Or(asked, g.Scopes)
		if scopes == 0 && g.Scopes != 0 {
			return model.Invalid.Errorf("the grant has only the scopes %s", g.Scopes)
		}
		tokens = s.issuePair(tx, g, scopes, t.Hash)
		return nil
	})
	if err == nil && tokens.Access == "" {
		err = ErrNoGrant
	}
	return tokens, err
}

// rotate notes the use of a refresh token and makes room for the next pair. It
// reports whether the token still works.
func (g *grantRow) rotate(refresh ticket.Hash, now time.Time) bool {
	find := func(h ticket.Hash) int {
		return slices.IndexFunc(g.Pairs, func(p pair) bool { return p.Refresh.Equal(h) && !ticket.Passed(p.RefreshEnds, now) })
	}
	i := find(refresh)
	if i < 0 {
		return false
	}
	used := &g.Pairs[i]
	used.AccessEnds = ticket.Sooner(used.AccessEnds, now.Add(overlap))
	if parent := find(used.Parent); parent >= 0 {
		g.Pairs[parent].RefreshEnds = ticket.Sooner(g.Pairs[parent].RefreshEnds, now.Add(overlap))
	}
	used.Parent = nil
	g.Pairs = slices.DeleteFunc(g.Pairs, func(p pair) bool { return p.spent(now) })
	if len(g.Pairs) >= maxPairs {
		oldest := slices.IndexFunc(g.Pairs, func(p pair) bool { return !p.Refresh.Equal(refresh) })
		g.Pairs = slices.Delete(g.Pairs, oldest, oldest+1)
	}
	return true
}
