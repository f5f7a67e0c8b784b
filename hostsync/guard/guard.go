// Package guard makes outbound connections on behalf of people who are not
// server admins. They reach the public internet, and nothing else.
package guard

import (
	"context"
	"net"
	"net/http"
	"syscall"
	"time"

	"code.dny.dev/ssrf"

	"inseam/storage/model"
)

var guardian = ssrf.New(ssrf.WithAnyPort())

// Dial is net.Dialer's DialContext, except that it fails with Forbidden on a
// loopback, private, link-local or otherwise special address. It checks what a
// name resolved to, just before connecting, so DNS cannot get around it.
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{
		Timeout: 30 * time.Second,
		Control: func(network, resolved string, conn syscall.RawConn) error {
			if guardian.Safe(network, resolved, conn) != nil {
				return errPrivate
			}
			return nil
		},
	}
	conn, err := dialer.DialContext(ctx, network, address)
	if err != nil && model.KindOf(err) == model.Forbidden {
		// The dialer's own error would tell what an internal name resolves to.
		return nil, model.Forbidden.Errorf("%s is %w", address, errPrivate)
	}
	return conn, err
}

var errPrivate = model.Forbidden.Errorf("not a public address; only a host that a server admin adds may reach private ones")

// Transport returns an HTTP transport that connects through Dial. It uses no
// proxy, which would make the connection in its place.
func Transport() *http.Transport {
	return &http.Transport{
		DialContext:         Dial,
		ForceAttemptHTTP2:   true,
		MaxIdleConns:        32,
		IdleConnTimeout:     time.Minute,
		TLSHandshakeTimeout: 10 * time.Second,
	}
}
