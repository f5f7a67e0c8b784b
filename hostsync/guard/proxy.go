package guard

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/proxy"

	"inseam/storage/model"
)

// Proxy returns the proxy that the environment names for a server, or nil.
// HTTP_PROXY and HTTPS_PROXY are for those schemes, and ALL_PROXY is for any.
// Loopback and what NO_PROXY names have none.
func Proxy(scheme, address string) (*url.URL, error) {
	env := httpproxy.FromEnvironment()
	own := map[string]string{"http": env.HTTPProxy, "https": env.HTTPSProxy}[scheme]
	config := httpproxy.Config{HTTPSProxy: cmp.Or(own, os.Getenv("ALL_PROXY"), os.Getenv("all_proxy")), NoProxy: env.NoProxy}
	return config.ProxyFunc()(&url.URL{Scheme: "https", Host: address})
}

// DialThrough is Dial by way of a proxy, which may itself be private. The proxy
// is given the address that was checked and never the name, which it might
// resolve to another.
func DialThrough(ctx context.Context, via *url.URL, address string) (net.Conn, error) {
	return public.dialThrough(ctx, via, address)
}

func (p policy) dialThrough(ctx context.Context, via *url.URL, address string) (conn net.Conn, err error) {
	name, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	resolved, err := p.lookup(ctx, "ip", name)
	if err != nil {
		return nil, model.Unavailable.Errorf("%s cannot be resolved here, so it is not known to be public; only a host that a server admin adds may leave that to the proxy", name)
	}
	err = notPublic(address)
	for _, ip := range resolved {
		target := net.JoinHostPort(ip.Unmap().String(), port)
		network := map[bool]string{true: "tcp4", false: "tcp6"}[ip.Unmap().Is4()]
		if p.check(network, target, nil) != nil {
			continue
		}
		if conn, err = Tunnel(ctx, via, target); err == nil {
			break
		}
	}
	return conn, err
}

// Tunnel connects to any address through an HTTP or SOCKS5 proxy. It checks
// nothing, and so is for admins' hosts.
func Tunnel(ctx context.Context, via *url.URL, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	conn, err := tunnel(ctx, via, address)
	if err != nil {
		return nil, model.Unavailable.Errorf("the proxy %s: %w", via.Host, err)
	}
	return conn, nil
}

func tunnel(ctx context.Context, via *url.URL, address string) (net.Conn, error) {
	var dialer proxy.ContextDialer = new(net.Dialer)
	port := "80"
	switch via.Scheme {
	case "http":
	case "https":
		dialer, port = new(tls.Dialer), "443"
	default:
		socks, err := proxy.FromURL(via, proxy.Direct)
		if err != nil {
			return nil, err
		}
		return socks.(proxy.ContextDialer).DialContext(ctx, "tcp", address)
	}
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(via.Hostname(), cmp.Or(via.Port(), port)))
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	rest, err := connect(conn, via.User, address)
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return bufferedConn{conn, rest}, nil
}

// connect sends CONNECT, and returns the reader of what follows the reply.
func connect(conn net.Conn, user *url.Userinfo, address string) (io.Reader, error) {
	req := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		req.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := req.Write(conn); err != nil {
		return nil, err
	}
	rest := bufio.NewReader(conn)
	res, err := http.ReadResponse(rest, req)
	if err != nil {
		return nil, err
	}
	if res.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it refuses to connect to %s (HTTP %d %s)", address, res.StatusCode, http.StatusText(res.StatusCode))
	}
	return rest, nil
}

// bufferedConn keeps the greeting of a server that speaks first, which may have
// come with the proxy's reply.
type bufferedConn struct {
	net.Conn
	reader io.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
