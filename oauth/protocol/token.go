package protocol

import (
	"context"
	"errors"
	"math"
	"net/http"
	"net/url"
	"slices"

	"inseam/oauth/grant"
	"inseam/oauth/identity"
	"inseam/storage"
	"inseam/storage/model"
)

type tokenReply struct {
	AccessToken  string `json:"access_token"`
	TokenType    string `json:"token_type"`
	ExpiresIn    int64  `json:"expires_in,omitempty"`
	RefreshToken string `json:"refresh_token,omitempty"`
	Scope        string `json:"scope"`
}

func (s *Server) token(r *http.Request) (any, error) {
	params, err := parameters(r)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(require(params, "grant_type"), checkResource(params, identity.CallerOf(r).Origin)); err != nil {
		return nil, err
	}
	// A client that we do not know has to hear so, or it never registers again.
	// A metadata document is not fetched: its server's outage should end no grant.
	if id := params.Get("client_id"); id != "" && !isDocumentURL(id) && slices.Contains(grantTypes, params.Get("grant_type")) {
		if _, err := s.client(r.Context(), identity.CallerOf(r), id); err != nil {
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

// orInvalidGrant lets only a fault of the store through.
func orInvalidGrant(err error) error {
	if err != nil && model.KindOf(err) == model.Unavailable {
		return err
	}
	return errInvalidGrant
}

func replyWith(t grant.Tokens) *tokenReply {
	return &tokenReply{t.Access, "Bearer", int64(math.Ceil(t.Life.Seconds())), t.Refresh, t.Scopes.String()}
}

// collect turns an approval into a grant with its first tokens.
func (s *Server) collect(ctx context.Context, a approval) (*tokenReply, grant.Ref, error) {
	var tokens grant.Tokens
	err := s.store.Commit(ctx, storage.Control, func(tx *storage.Tx) (err error) {
		if tokens, err = s.grants.Issue(tx, a.grant, a.refreshes); err != nil {
			return err
		}
		return keepClient(tx, a.grant.ClientID)
	})
	if err != nil {
		return nil, tokens.Grant, orInvalidGrant(err)
	}
	reply := replyWith(tokens)
	if a.grant.Kind == grant.ForDevice {
		reply.Scope = linkScope
	}
	return reply, tokens.Grant, nil
}

func (s *Server) refresh(ctx context.Context, params url.Values) (*tokenReply, error) {
	if err := require(params, "refresh_token"); err != nil {
		return nil, err
	}
	tokens, err := s.grants.Refresh(ctx, params.Get("refresh_token"), params.Get("client_id"), scopesIn(params))
	if errors.Is(err, model.Invalid) {
		return nil, refuse("invalid_scope", "%v", err)
	}
	if err != nil {
		return nil, orInvalidGrant(err)
	}
	return replyWith(tokens), nil
}

// revokeToken is RFC 7009's endpoint.
func (s *Server) revokeToken(r *http.Request) (any, error) {
	params, err := parameters(r)
	if err == nil {
		err = require(params, "token")
	}
	if err == nil {
		err = s.grants.RevokeToken(r.Context(), params.Get("token"), params.Get("client_id"))
	}
	if errors.Is(err, grant.ErrNoGrant) {
		err = errInvalidGrant
	}
	return struct{}{}, err
}
