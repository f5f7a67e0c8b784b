// Package guard makes outbound connections on behalf of people who are not
// server admins. They reach the public internet, and nothing else.
package guard

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"syscall"
	"time"

	"code.dny.dev/ssrf"

	"inseam/storage/model"
)

const dialTimeout = 30 * time.Second

// policy is how names are resolved, and which addresses may be reached.
type policy struct {
	lookup func(ctx context.Context, network, name string) ([]netip.Addr, error)
	check  func(network, address string, conn syscall.RawConn) error
}

var public = policy{net.DefaultResolver.LookupNetIP, ssrf.New(ssrf.WithAnyPort()).Safe}

// Dial is net.Dialer's DialContext, except that it fails with Forbidden on a
// loopback, private, link-local or otherwise special address. It checks what a
// name resolved to, just before connecting, so DNS cannot get around it.
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{
		Timeout: dialTimeout,
		Control: func(network, resolved string, conn syscall.RawConn) error {
			if public.check(network, resolved, conn) != nil {
				return errPrivate
			}
			return nil
		},
	}
	conn, err := dialer.DialContext(ctx, network, address)
	if err != nil && model.KindOf(err) == model.Forbidden {
		// The dialer's own error would tell what an internal name resolves to.
		return nil, notPublic(address)
	}
	return conn, err
}

var errPrivate = model.Forbidden.Errorf("not a public address; only a host that a server admin adds may reach private ones")

func notPublic(address string) error { return model.Forbidden.Errorf("%s is %w", address, errPrivate) }

// Transport returns a transport for HTTPS that connects by Dial, or by DialThrough
// where the environment names a proxy.
func Transport() *http.Transport {
	return &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			via, err := Proxy("https", address)
			if err != nil {
				return nil, err
			}
			if via != nil {
				return DialThrough(ctx, via, address)
			}
			return Dial(ctx, network, address)
		},
		ForceAttemptHTTP2:   true,
		MaxIdleConns:        32,
		IdleConnTimeout:     time.Minute,
		TLSHandshakeTimeout: 10 * time.Second,
	}
}
