//go:build integration

package agents

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"inseam/cmd/bench/proc"
	"inseam/cmd/inseam/inseamtest"
)

// unusedAddress is for programs that cannot be told to pick their own port.
func unusedAddress(t *testing.T) string {
	address, err := proc.FreeAddress()
	if err != nil {
		t.Fatal(err)
	}
	return address
}

// startProgram runs a program for the length of the test, and waits until it listens.
func startProgram(t *testing.T, addresses []string, program string, arguments ...string) {
	cmd := exec.CommandContext(t.Context(), program, arguments...)
	cmd.Env = append(os.Environ(), "PEBBLE_VA_NOSLEEP=1", "PEBBLE_WFE_NONCEREJECT=0")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	for _, address := range addresses {
		inseamtest.Eventually(t, program+" listens", func() bool { return accepts(address) })
	}
}

// Pebble is Let's Encrypt's own test authority. Its DNS server sends every name to loopback.
func TestACertificateIsFetchedAndKept(t *testing.T) {
	t.Parallel()
	const name = "inseam.test"
	dir := t.TempDir()
	certFile, keyFile, config := filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem"), filepath.Join(dir, "pebble.json")
	direct := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: writeCertificate(t, certFile, keyFile), ServerName: "localhost"}}}
	authority, management, dns := unusedAddress(t), unusedAddress(t), unusedAddress(t)
	_, authorityPort, _ := net.SplitHostPort(authority)

	site := inseamtest.New(t)
	site.Env = []string{"SSL_CERT_FILE=" + certFile}
	server := site.Serve("--public-url", "https://"+name, "--tls-auto", "--acme-directory", "https://localhost:"+authorityPort+"/dir")
	_, port, _ := net.SplitHostPort(server.Address)
	inseamtest.WriteFile(t, config, fmt.Sprintf(
		`{"pebble": {"listenAddress": %q, "managementListenAddress": %q, "certificate": %q, "privateKey": %q, "tlsPort": %s, "httpPort": %[5]s}}`,
		authority, management, certFile, keyFile, port))

	roots := x509.NewCertPool()
	handshake := func(t *testing.T, name string) error {
		conn, err := (&tls.Dialer{Config: &tls.Config{RootCAs: roots, ServerName: name}}).DialContext(t.Context(), "tcp", server.Address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	t.Run("from the authority", func(t *testing.T) {
		startProgram(t, texts{dns}, "pebble-challtestsrv", "-dns01", dns, "-management", unusedAddress(t), "-defaultIPv6=", "-http01=", "-https01=", "-tlsalpn01=")
		startProgram(t, texts{authority, management}, "pebble", "-config", config, "-dnsserver", dns)
		response, err := direct.Get("https://" + management + "/roots/0")
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		root, _ := io.ReadAll(response.Body)
		roots.AppendCertsFromPEM(root)
		if err := handshake(t, name); err != nil {
			t.Fatal(err)
		}
		if handshake(t, "other.test") == nil {
			t.Error("another name got a certificate")
		}
	})
	server.Restart()
	if err := handshake(t, name); err != nil {
		t.Errorf("after a restart, with the authority gone: %v", err)
	}
}
