package oauth

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"time"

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

// refresh rotates a refresh token. Clients refresh in parallel and lose replies,
// so a token works until overlap after one that was issued from it is used. One
// that comes back later than that was stolen, or its successor was.
func (s *Server) refresh(ctx context.Context, params url.Values) (tokens *tokenReply, err error) {
	if err := require(params, "refresh_token"); err != nil {
		return nil, err
	}
	t, ok := s.open(refreshTicket, params.Get("refresh_token"))
	if !ok {
		return nil, errInvalidGrant
	}
	err = s.commit(ctx, func(tx *storage.Tx) error {
		g, err := grantIn(tx.View, t.ref())
		if err != nil {
			return err
		}
		if !g.holds(s.Person(g.Person), tx.Now()) || cmp.Or(params.Get("client_id"), g.ClientID) != g.ClientID {
			return errInvalidGrant
		}
		if !g.rotate(t.hash, tx.Now()) {
			s.log.Warn("a replaced refresh token came back, so its grant is revoked", "client", g.Name)
			return s.revoke(tx, t.ref(), "a replaced refresh token was used again")
		}
		// Clients repeat what they first asked for, which may be more than they got.
		scopes := g.Scopes & cmp.Or(scopesIn(params), g.Scopes)
		if scopes == 0 && g.Scopes != 0 {
			return refuse("invalid_scope", "the grant has only the scopes %s", g.Scopes)
		}
		tokens = s.issuePair(tx, g, scopes, t.hash)
		return nil
	})
	if errors.Is(err, model.NotFound) || err == nil && tokens == nil {
		err = errInvalidGrant
	}
	return tokens, err
}

// rotate notes the use of a refresh token and makes room for the next pair. It
// reports whether the token still works.
func (g *grantRow) rotate(refresh hash, now time.Time) bool {
	find := func(h hash) int {
		return slices.IndexFunc(g.Pairs, func(p pair) bool { return p.Refresh.equal(h) && !passed(p.RefreshEnds, now) })
	}
	i := find(refresh)
	if i < 0 {
		return false
	}
	used := &g.Pairs[i]
	used.AccessEnds = sooner(used.AccessEnds, now.Add(overlap))
	if parent := find(used.Parent); parent >= 0 {
		g.Pairs[parent].RefreshEnds = sooner(g.Pairs[parent].RefreshEnds, now.Add(overlap))
	}
	used.Parent = nil
	g.Pairs = slices.DeleteFunc(g.Pairs, func(p pair) bool { return p.spent(now) })
	if len(g.Pairs) >= maxPairs {
		oldest := slices.IndexFunc(g.Pairs, func(p pair) bool { return !p.Refresh.equal(refresh) })
		g.Pairs = slices.Delete(g.Pairs, oldest, oldest+1)
	}
	return true
}
