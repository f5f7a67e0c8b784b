package node

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"

	"inseam/api"
)

// Front is how a server is reached.
type Front struct {
	// Public is nil for a server on loopback, and Secure for one without TLS.
	Public  *url.URL
	Proxies []netip.Prefix
	Secure  *tls.Config
	// MetricsListen, unless empty, is the private address for metrics.
	MetricsListen string
}

// Listen listens on a TCP address.
func Listen(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address", err)
	}
	return listener, nil
}

// Serve makes the node a server, which keeps hosts in sync and sweeps the store, until it closes.
func (n *Node) Serve(f Front, listener net.Listener) error {
	n.Origin = f.origin(listener.Addr())
	n.routes.PublicURL, n.routes.TrustedProxies = f.Public, f.Proxies
	if f.MetricsListen != "" {
		private, err := Listen(f.MetricsListen)
		if err != nil {
			return err
		}
		n.routes.Metrics = api.NewMetrics(n.Ops)
		n.MCP = n.routes.MCP()
		n.start(func(ctx context.Context) error {
			return api.Serve(ctx, private, nil, n.routes.Metrics.Handler(), n.Log)
		})
		n.Log.Info("serving metrics", "url", "http://"+private.Addr().String()+"/metrics")
	}
	n.start(n.syncer.Run)
	n.meaning.Work()
	n.start(func(ctx context.Context) error {
		n.Store.Maintain(ctx)
		return nil
	})
	handler := api.NewHandler(n.routes)
	n.start(func(ctx context.Context) error { return api.Serve(ctx, listener, f.Secure, handler, n.Log) })
	return nil
}

// origin is the URL to show to people. A local one says localhost, since
// passkeys need a host name.
func (f Front) origin(listening net.Addr) string {
	if f.Public != nil {
		return f.Public.String()
	}
	at := netip.MustParseAddrPort(listening.String())
	u := url.URL{Scheme: "http", Host: "localhost:" + strconv.Itoa(int(at.Port()))}
	if ip := at.Addr(); ip.Is4() && !ip.IsUnspecified() && ip.String() != "127.0.0.1" {
		u.Host = at.String()
	}
	if f.Secure != nil {
		u.Scheme = "https"
	}
	return u.String()
}
