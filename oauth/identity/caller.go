package identity

import (
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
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

// Key is whom limits count against: an IPv4 address, or an IPv6 /64, all of
// which one subscriber has.
func (c Caller) Key() string {
	address := c.Address.Unmap()
	if address.Is6() {
		return netip.PrefixFrom(address, 64).Masked().String()
	}
	return address.String()
}

// Loopback reports whether a URL leads to the computer that opens it.
func Loopback(u *url.URL) bool {
	return slices.Contains([]string{"127.0.0.1", "::1", "localhost"}, strings.ToLower(u.Hostname()))
}
