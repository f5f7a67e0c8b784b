package oauth

import (
	"context"
	"net/http"
	"net/netip"
)

// Caller is what the server's front knows of a request, once it has checked the
// Host header and seen through trusted proxies.
type Caller struct {
	// Origin is the public URL for this request, with no slash at its end.
	Origin string
	// Address is the client's. Rate limits count by it.
	Address netip.Addr
}

type callerKey struct{}

// WithCaller attaches c. Every request to the endpoints and pages needs one.
func WithCaller(ctx context.Context, c Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}

// CallerOf returns what WithCaller attached to the request.
func CallerOf(r *http.Request) Caller {
	c, _ := r.Context().Value(callerKey{}).(Caller)
	return c
}

// Challenge is the WWW-Authenticate header for a request to an MCP endpoint that
// came without a valid token.
func Challenge(r *http.Request) string {
	metadata := CallerOf(r).Origin + resourceMetadataPath
	if r.URL.Path == ResearchPath {
		metadata += ResearchPath
	}
	return `Bearer resource_metadata="` + metadata + `"`
}
