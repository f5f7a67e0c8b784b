// Package protocol is the OAuth 2.1 endpoints: discovery, registration, the code
// and device flows, refresh and revocation. It has no HTML.
package protocol

import (
	"context"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"inseam/oauth/grant"
	"inseam/oauth/internal/rows"
	"inseam/oauth/limit"
	"inseam/storage"

	lru "github.com/hashicorp/golang-lru/v2"
)

// Server serves the endpoints. It is safe for concurrent use.
type Server struct {
	store  *storage.Store
	grants *grant.Grants
	log    *slog.Logger
	limits limits

	transport http.RoundTripper
	documents *lru.Cache[string, cachedDocument]
	unfetched atomic.Pointer[FetchFailure]
	codes     *lru.Cache[string, *code]
	devices   *lru.Cache[string, *device]
}

type limits struct {
	registrations, tokens, devices, documents *limit.Limit
	// These count wrong guesses.
	byAddress, userCodes *limit.Limit
}

// New returns a server that fetches clients' metadata documents through transport,
// and counts one address's wrong guesses against byAddress.
func New(store *storage.Store, grants *grant.Grants, byAddress *limit.Limit, transport http.RoundTripper, log *slog.Logger) *Server {
	s := &Server{store: store, grants: grants, log: log, transport: transport, limits: limits{
		registrations: limit.New(30, time.Hour), tokens: limit.New(60, time.Minute), devices: limit.New(60, time.Minute),
		documents: limit.New(30, time.Minute), byAddress: byAddress, userCodes: limit.New(10, 15*time.Minute),
	}}
	// These fail only on a size below 1.
	s.documents, _ = lru.New[string, cachedDocument](cachedDocuments)
	s.codes, _ = lru.New[string, *code](maxPending)
	s.devices, _ = lru.New[string, *device](maxPending)
	return s
}

// Sweep removes the registrations that were never used.
func (s *Server) Sweep(ctx context.Context) error {
	return rows.Sweep(ctx, s.store, clientTable, func(_ string, c client) bool { return c.expired(s.store.Now()) })
}
