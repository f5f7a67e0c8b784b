package agents

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"inseam/cmd/inseam/inseamtest"
)

func TestBehindAProxy(t *testing.T) {
	t.Parallel()
	proxy := httptest.NewUnstartedServer(nil)
	defer proxy.Close()
	public := "http://" + proxy.Listener.Addr().String()
	server := inseamtest.New(t).Serve("--public-url", public+"/")
	proxy.Config.Handler = httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: server.Address})
	proxy.Start()

	scenario{method: "POST", path: "/mcp", status: 401, want: texts{`resource_metadata="` + public + `/.well-known/`}}.play(t, server.URL, "")
	report := server.Site.JSON("doctor")
	if !strings.Contains(report.Text, `{"check":"server metadata","status":"ok"`) {
		t.Errorf("the doctor says %s", report.Text)
	}
	if o := server.Site.Run("doctor", "--public-url", server.URL); o.Code != 1 || !strings.Contains(o.Stdout, "--public-url "+server.URL) {
		t.Errorf("at another address, the doctor says %+v", o)
	}
}

func TestOnlyThePublicNameAndLoopbackAreServed(t *testing.T) {
	t.Parallel()
	server := inseamtest.New(t).Serve("--public-url", "https://Inseam.example:443")
	for host, status := range map[string]int{"inseam.example": 405, "INSEAM.example:443": 405, "[::1]:1": 405, "inseam.example.net": 403, "192.0.2.1": 403} {
		s := scenario{method: "GET", path: "/mcp", header: header{"Host": host, "X-Forwarded-Host": "other.example"}, status: status}
		if status == 405 {
			s.want = texts{`"endpoint":"https://inseam.example/mcp"`}
		}
		s.play(t, server.URL, "")
	}
}

// writeCertificate makes a certificate for localhost that is its own authority.
func writeCertificate(t *testing.T, certFile, keyFile string) *x509.CertPool {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{DNSNames: []string{"localhost"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour)}
	certificate, certErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, keyErr := x509.MarshalPKCS8PrivateKey(key)
	if err := errors.Join(certErr, keyErr); err != nil {
		t.Fatal(err)
	}
	encoded := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	inseamtest.WriteFile(t, certFile, string(encoded))
	inseamtest.WriteFile(t, keyFile, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(encoded)
	return roots
}

func TestARenewedCertificateIsServedWithoutARestart(t *testing.T) {
	t.Parallel()
	certFile, keyFile := filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	roots := writeCertificate(t, certFile, keyFile)
	server := inseamtest.New(t).Serve("--tls-cert", certFile, "--tls-key", keyFile)
	handshake := func(when string) {
		conn, err := tls.Dial("tcp", server.Address, &tls.Config{RootCAs: roots, ServerName: "localhost"})
		if err != nil {
			t.Fatalf("%s: %v", when, err)
		}
		conn.Close()
	}
	handshake("at first")
	if o := server.Site.Run("doctor", "--json"); !strings.Contains(o.Stdout, `{"check":"certificate","status":"failed"`) {
		t.Errorf("of a certificate that nobody trusts, the doctor says %+v", o)
	}
	inseamtest.WriteFile(t, keyFile, "half written")
	handshake("during a renewal")
	roots = writeCertificate(t, certFile, keyFile)
	handshake("after it")
}

func TestMetricsAndLogsTellNoSecrets(t *testing.T) {
	t.Parallel()
	dir := inseamtest.Folder(t, "notes", files{"a.md": "confidential"})
	server := inseamtest.New(t).Serve(dir, "--metrics-listen", "127.0.0.1:0", "--log-json", "--json", "--log-level", "debug")
	server.Site.Must("host", "sync", "notes")
	agent := server.Agent("test")
	agent.Search("confidential")
	agent.Fails("not_found", "get", args{"address": "notes/no.md"})
	scenario{method: "GET", path: "/metrics", status: 200, exclude: texts{"notes"}, want: texts{
		`inseam_tool_calls_total{outcome="ok",tool="search"} 1`, `inseam_tool_calls_total{outcome="not_found",tool="get"} 1`,
		`inseam_documents{status="indexed"} 1`, `inseam_hosts{state="online"} 2`, `inseam_http_requests_total{code="200"}`,
	}}.play(t, server.Await(`(http://\S+)/metrics`), "")
	server.Stop()
	for line := range strings.Lines(server.Output()) {
		if !json.Valid([]byte(line)) || strings.Contains(line, agent.Token) || strings.Contains(line, "confidential") {
			t.Errorf("the log has %s", line)
		}
	}
}

func accepts(address string) bool {
	conn, err := net.Dial("tcp", address)
	return err == nil && conn.Close() == nil
}

func TestShutdownFinishesACallThatHasBegun(t *testing.T) {
	t.Parallel()
	server, agent, dir := served(t, nil)
	dial := func() net.Conn {
		conn, err := net.Dial("tcp", server.Address)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { conn.Close() })
		return conn
	}
	dial() // One that says nothing does not hold the server up.
	conn := dial()
	replies := bufio.NewReader(conn)
	await := func(status int) {
		t.Helper()
		if response, err := http.ReadResponse(replies, nil); err != nil || response.StatusCode != status {
			t.Fatalf("want %d, got %v, %v", status, response, err)
		}
	}
	body := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"write","arguments":{"address":"notes/late.md","content":"late"}}}`
	fmt.Fprintf(conn, "POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\n"+
		"Expect: 100-continue\r\nContent-Length: %d\r\n\r\n", agent.Token, len(body))
	await(http.StatusContinue)
	server.Interrupt()
	inseamtest.Eventually(t, "new connections are refused", func() bool { return !accepts(server.Address) })
	fmt.Fprint(conn, body)
	await(http.StatusOK)
	if written, _ := os.ReadFile(filepath.Join(dir, "late.md")); server.Wait() != 0 || string(written) != "late" {
		t.Errorf("the file holds %q", written)
	}
}
