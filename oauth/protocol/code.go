package protocol

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"inseam/oauth/grant"
	"inseam/oauth/identity"
	"inseam/oauth/internal/ticket"
	"inseam/storage/model"
)

const (
	codeLife = 5 * time.Minute
	// maxPending bounds each kind of code and challenge, which live in memory
	// only. Past it the oldest goes.
	maxPending = 4096
)

// callback is how an answer gets back to a client through the browser.
type callback struct{ uri, state, issuer string }

func (c callback) with(params url.Values) string {
	params.Set("iss", c.issuer)
	if c.state != "" {
		params.Set("state", c.state)
	}
	separator := "?"
	if strings.Contains(c.uri, "?") {
		separator = "&"
	}
	// Some clients decode the query without reading + as a space.
	return c.uri + separator + strings.ReplaceAll(params.Encode(), "+", "%20")
}

func (c callback) refusal(r *refusal) string {
	return c.with(url.Values{"error": {r.Code}, "error_description": {r.Description}})
}

// RedirectError is a fault in an authorization request that is told to its
// client, by sending the browser to Location.
type RedirectError struct {
	Location string
	// Loopback says that Location is on the person's own computer. Anyone can
	// register any other, so strangers must not be sent there (RFC 9700).
	Loopback bool
}

func (e *RedirectError) Error() string { return "the client's request is not valid" }

// Authorization checks the query of a request to AuthorizePath. Any error but a
// RedirectError is for the person, and must not lead to a redirect.
func (s *Server) Authorization(r *http.Request) (*Request, error) {
	params, caller := r.URL.Query(), identity.CallerOf(r)
	if len(params["client_id"]) != 1 || len(params["redirect_uri"]) > 1 {
		return nil, model.Invalid.Errorf("the app's request needs one client_id, and at most one redirect_uri")
	}
	c, err := s.client(r.Context(), caller, params.Get("client_id"))
	if err != nil {
		return nil, err
	}
	uri := params.Get("redirect_uri")
	if uri == "" && len(c.RedirectURIs) == 1 {
		uri = c.RedirectURIs[0]
	}
	if !slices.ContainsFunc(c.RedirectURIs, func(registered string) bool { return sameRedirect(registered, uri) }) {
		return nil, model.Invalid.Errorf("the app's redirect_uri is not one that it registered")
	}
	request := newRequest(c, params)
	request.callback, request.challenge = callback{uri, params.Get("state"), caller.Origin}, params.Get("code_challenge")
	u, _ := plainURL(uri)
	request.Site, request.Loopback = siteOf(uri), identity.Loopback(u)
	if refused, ok := errors.AsType[*refusal](checkAuthorization(c, params, caller.Origin)); ok {
		return nil, &RedirectError{request.callback.refusal(refused), request.Loopback}
	}
	return &request, nil
}

func checkAuthorization(c *client, params url.Values, origin string) error {
	if err := errors.Join(checkOnce(params), require(params, "response_type")); err != nil {
		return err
	}
	switch {
	case params.Get("response_type") != "code":
		return refuse("unsupported_response_type", "response_type must be code")
	case !c.allows(codeGrant):
		return refuse("unauthorized_client", "the client did not register for %s", codeGrant)
	case params.Get("code_challenge_method") != "S256" || !ticket.ConsistsOf(params.Get("code_challenge"), 43, 43, "-_"):
		return refuse("invalid_request", "PKCE is required: code_challenge_method must be S256, with a code_challenge of 43 characters")
	}
	return checkResource(params, origin)
}

// code is an authorization code that was handed out.
type code struct {
	approval
	redirectURI, challenge string
	ends                   time.Time

	mu sync.Mutex
	// redeemed is the grant that the code gave.
	redeemed *grant.Ref
}

func (s *Server) issueCode(r *Request, a approval) (location string) {
	text := rand.Text() + rand.Text()
	s.codes.Add(string(ticket.HashOf(text)), &code{
		approval: a, redirectURI: strings.Clone(r.callback.uri), challenge: strings.Clone(r.challenge), ends: s.store.Now().Add(codeLife),
	})
	return r.callback.with(url.Values{"code": {text}})
}

func (s *Server) redeemCode(ctx context.Context, params url.Values) (*tokenReply, error) {
	if err := require(params, "client_id", "code", "code_verifier"); err != nil {
		return nil, err
	}
	c, ok := s.codes.Peek(string(ticket.HashOf(params.Get("code"))))
	verifier, uri := params.Get("code_verifier"), params.Get("redirect_uri")
	// OAuth 2.1 lets a client leave out redirect_uri here, since PKCE binds the code.
	if !ok || ticket.Passed(c.ends, s.store.Now()) || c.grant.ClientID != params.Get("client_id") || uri != "" && uri != c.redirectURI ||
		!ticket.ConsistsOf(verifier, 43, 128, "-._~") || base64.RawURLEncoding.EncodeToString(ticket.HashOf(verifier)) != c.challenge {
		return nil, errInvalidGrant
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.redeemed != nil {
		err := s.grants.RevokeFor(ctx, *c.redeemed, "its code was used twice")
		return nil, orInvalidGrant(err)
	}
	tokens, ref, err := s.collect(ctx, c.approval)
	if err == nil {
		c.redeemed = &ref
	}
	return tokens, err
}
