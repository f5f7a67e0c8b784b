package oauth

import (
	"context"
	"errors"
	"math"
	"net/http"
	"slices"
	"time"

	"inseam/storage"
	"inseam/storage/model"
)

const (
	accessLife  = time.Hour
	refreshLife = 90 * 24 * time.Hour
)

type tokenReply struct {
	AccessToken  string `json:"access_token"`
	TokenType    string `json:"token_type"`
	ExpiresIn    int64  `json:"expires_in,omitempty"`
	RefreshToken string `json:"refresh_token,omitempty"`
	Scope        string `json:"scope"`
}

func newTokenReply(access string, ends, now time.Time, scope string) *tokenReply {
	t := &tokenReply{AccessToken: access, TokenType: "Bearer", Scope: scope}
	if !ends.IsZero() {
		t.ExpiresIn = int64(math.Ceil(ends.Sub(now).Seconds()))
	}
	return t
}

func (s *Server) token(r *http.Request) (any, error) {
	params, err := parameters(r)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(require(params, "grant_type"), checkResource(params, CallerOf(r).Origin)); err != nil {
		return nil, err
	}
	// A client that we do not know has to hear so, or it never registers again.
	// A metadata document is not fetched: its server's outage should end no grant.
	if id := params.Get("client_id"); id != "" && !isDocumentURL(id) && slices.Contains(grantTypes, params.Get("grant_type")) {
		if _, err := s.client(r.Context(), CallerOf(r), id); err != nil {
			return nil, err
		}
	}
	switch params.Get("grant_type") {
	case codeGrant:
		return s.redeemCode(r.Context(), params)
	case refreshGrant:
		return s.refresh(r.Context(), params)
	case deviceGrant:
		return s.pollDevice(r.Context(), params)
	}
	return nil, refuse("unsupported_grant_type", "grant_type must be %s, %s or %s", codeGrant, refreshGrant, deviceGrant)
}

// collect turns an approval into a grant with its first tokens.
func (s *Server) collect(ctx context.Context, a approval) (tokens *tokenReply, ref grantRef, err error) {
	err = s.commit(ctx, func(tx *storage.Tx) error {
		g, err := s.addGrant(tx, a.grant)
		if err != nil {
			return err
		}
		switch ref = g.ref(); {
		case g.Kind == DeviceGrant:
			tokens = newTokenReply(s.issueLasting(tx, g), g.Ends, tx.Now(), linkScope)
		case a.refreshes:
			tokens = s.issuePair(tx, g, g.Scopes, nil)
		default:
			tokens = newTokenReply(s.issueLasting(tx, g), g.Ends, tx.Now(), g.Scopes.String())
		}
		return keepClient(tx, g.ClientID)
	})
	if err != nil {
		return nil, ref, orInvalidGrant(err)
	}
	return tokens, ref, nil
}

// orInvalidGrant lets only a fault of the store through.
func orInvalidGrant(err error) error {
	if err != nil && model.KindOf(err) == model.Unavailable {
		return err
	}
	return errInvalidGrant
}

// issuePair stores a grant with one more access and refresh token.
func (s *Server) issuePair(tx *storage.Tx, g *grantRow, scopes model.Scopes, parent hash) *tokenReply {
	p := pair{
		AccessEnds: sooner(tx.Now().Add(accessLife), g.Ends), RefreshEnds: sooner(tx.Now().Add(refreshLife), g.Ends),
		Scopes: scopes, Parent: parent,
	}
	tokens := newTokenReply("", p.AccessEnds, tx.Now(), scopes.String())
	tokens.AccessToken, p.Access = s.mint(accessTicket, g.ticket(p.AccessEnds))
	tokens.RefreshToken, p.Refresh = s.mint(refreshTicket, g.ticket(p.RefreshEnds))
	g.Pairs = append(g.Pairs, p)
	s.putGrant(tx, g)
	return tokens
}

// revokeToken is RFC 7009's endpoint, at which an unknown token is no error. A
// token that is the only way to its grant takes the grant with it.
func (s *Server) revokeToken(r *http.Request) (any, error) {
	params, err := parameters(r)
	if err == nil {
		err = require(params, "token")
	}
	if err != nil {
		return nil, err
	}
	t, isRefresh := s.open(refreshTicket, params.Get("token"))
	if !isRefresh {
		var ok bool
		if t, ok = s.open(accessTicket, params.Get("token")); !ok {
			return struct{}{}, nil
		}
	}
	err = s.commit(r.Context(), func(tx *storage.Tx) error {
		g, err := grantIn(tx.View, t.ref())
		if err != nil {
			return err
		}
		i := slices.IndexFunc(g.Pairs, func(p pair) bool { return p.Access.equal(t.hash) })
		switch id := params.Get("client_id"); {
		case id != "" && id != g.ClientID:
			return errInvalidGrant
		case isRefresh || i >= 0 && g.Pairs[i].Refresh == nil:
			return s.revoke(tx, t.ref(), "by the client")
		case i < 0:
			return model.NotFound
		}
		g.Pairs[i].Access = nil
		s.putGrant(tx, g)
		return nil
	})
	if errors.Is(err, model.NotFound) {
		err = nil
	}
	return struct{}{}, err
}
