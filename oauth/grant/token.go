package grant

import (
	"context"
	"errors"
	"slices"
	"time"

	"inseam/oauth/internal/ticket"
	"inseam/storage"
	"inseam/storage/model"
)

const (
	// accessLife is long because an agent's windows share one token: each refresh is a
	// chance for an idle one to replay an old refresh token, which signs them all out.
	accessLife  = 24 * time.Hour
	refreshLife = 90 * 24 * time.Hour
)

// Tokens is what a client is given for a grant.
type Tokens struct {
	Grant           Ref
	Access, Refresh string
	Scopes          model.Scopes
	// Life is how long the access token lasts, and 0 for as long as the grant does.
	Life time.Duration
}

// Issue stores an approved grant with its first tokens, in the caller's transaction.
// One whose client does not refresh gets a single token for its whole duration.
func (s *Grants) Issue(tx *storage.Tx, approved Grant, refreshes bool) (Tokens, error) {
	g, err := s.addGrant(tx, approved)
	if err != nil {
		return Tokens{}, err
	}
	if refreshes && g.Kind != ForDevice {
		return s.issuePair(tx, g, g.Scopes, nil), nil
	}
	tokens := Tokens{Grant: g.ref(), Access: s.issueLasting(tx, g), Scopes: g.Scopes}
	if !g.Ends.IsZero() {
		tokens.Life = g.Ends.Sub(tx.Now())
	}
	return tokens, nil
}

// issuePair stores a grant with one more access and refresh token.
func (s *Grants) issuePair(tx *storage.Tx, g *grantRow, scopes model.Scopes, parent ticket.Hash) Tokens {
	p := pair{
		AccessEnds: ticket.Sooner(tx.Now().Add(accessLife), g.Ends), RefreshEnds: ticket.Sooner(tx.Now().Add(refreshLife), g.Ends),
		Scopes: scopes, Parent: parent,
	}
	tokens := Tokens{Grant: g.ref(), Scopes: scopes, Life: p.AccessEnds.Sub(tx.Now())}
	tokens.Access, p.Access = ticket.Mint(s.store, ticket.Access, g.ticket(p.AccessEnds))
	tokens.Refresh, p.Refresh = ticket.Mint(s.store, ticket.Refresh, g.ticket(p.RefreshEnds))
	g.Pairs = append(g.Pairs, p)
	s.putGrant(tx, g)
	return tokens
}

// RevokeToken ends a token of either kind. One that is the only way to its grant
// takes the grant with it. An unknown token is no error, but one of another
// client than clientID, if that is given, is ErrNoGrant.
func (s *Grants) RevokeToken(ctx context.Context, token, clientID string) error {
	t, isRefresh := ticket.Open(s.store, ticket.Refresh, token)
	if !isRefresh {
		var ok bool
		if t, ok = ticket.Open(s.store, ticket.Access, token); !ok {
			return nil
		}
	}
	err := s.store.Commit(ctx, storage.Control, func(tx *storage.Tx) error {
		g, err := grantIn(tx.View, refOf(t))
		if err != nil {
			return err
		}
		i := slices.IndexFunc(g.Pairs, func(p pair) bool { return p.Access.Equal(t.Hash) })
		switch {
		case clientID != "" && clientID != g.ClientID:
			return ErrNoGrant
		case isRefresh || i >= 0 && g.Pairs[i].Refresh == nil:
			return s.revoke(tx, refOf(t), "by the client")
		case i < 0:
			return model.NotFound
		}
		g.Pairs[i].Access = nil
		s.putGrant(tx, g)
		return nil
	})
	if errors.Is(err, model.NotFound) {
		return nil
	}
	return err
}
