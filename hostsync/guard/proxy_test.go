package guard

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
	"testing"

	"inseam/storage/model"
)

// echoProxy connects to nothing. In each tunnel it says what it was asked for.
func echoProxy(t *testing.T) *url.URL {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != "Basic YWRhOmh1bnRlcjI=" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		conn, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n"+r.Method+" "+r.Host)
		_ = conn.Close()
	}))
	t.Cleanup(server.Close)
	return &url.URL{Scheme: "http", Host: server.Listener.Addr().String(), User: url.UserPassword("ada", "hunter2")}
}

func TestAProxyIsGivenOnlyCheckedAddresses(t *testing.T) {
	via := echoProxy(t)
	named := net.JoinHostPort("docs.test", via.Port())
	p := public
	p.lookup = func(context.Context, string, string) ([]netip.Addr, error) {
		return []netip.Addr{netip.MustParseAddr("::ffff:127.0.0.1")}, nil
	}
	if _, err := p.dialThrough(t.Context(), via, named); !errors.Is(err, model.Forbidden) {
		t.Errorf("a name of loopback gives %v", err)
	}

	p.check = func(string, string, syscall.RawConn) error { return nil }
	conn, err := p.dialThrough(t.Context(), via, named)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if asked, _ := io.ReadAll(conn); string(asked) != "CONNECT "+via.Host {
		t.Errorf("the proxy was asked %q", asked)
	}

	via.User = url.UserPassword("eve", "hunter2")
	if _, err := p.dialThrough(t.Context(), via, named); err == nil || !strings.Contains(err.Error(), "407") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a refused password gives %v", err)
	}

	p.lookup = func(context.Context, string, string) ([]netip.Addr, error) { return nil, errors.New("no such host") }
	if _, err := p.dialThrough(t.Context(), via, named); err == nil || !strings.Contains(err.Error(), "not known to be public") {
		t.Errorf("a name that only the proxy knows gives %v", err)
	}
}

func TestEachSchemeHasItsProxy(t *testing.T) {
	t.Setenv("HTTP_PROXY", "plain.test:1")
	t.Setenv("HTTPS_PROXY", "http://secure.test:2")
	t.Setenv("ALL_PROXY", "socks5://any.test:3")
	t.Setenv("NO_PROXY", ".inside.test")
	for _, c := range [][3]string{
		{"http", "docs.test:80", "http://plain.test:1"},
		{"https", "docs.test:443", "http://secure.test:2"},
		{"ssh", "docs.test:22", "socks5://any.test:3"},
		{"imap", "mail.inside.test:993", ""},
		{"https", "127.0.0.1:443", ""},
	} {
		via, err := Proxy(c[0], c[1]) // which does not connect
		if err != nil || via == nil && c[2] != "" || via != nil && via.String() != c[2] {
			t.Errorf("%q gives %v (%v)", c, via, err)
		}
	}
}
