//go:build integration

// Package servers starts real servers on loopback, for as long as a test runs.
package servers

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"inseam/hostsync/sourcetest"
)

// The credential that every server here accepts.
const (
	User     = "ada"
	Password = "correct-horse-battery"
)

// Server is a running server.
type Server struct {
	// Address is its host and port.
	Address string
	// Dir holds what it serves.
	Dir string
	// Settings let a source sign in.
	Settings sourcetest.Settings
	// Stop ends it before the test does.
	Stop func()
}

// newServer returns a free address, and a folder that any account may enter,
// since some servers will not work as root.
func newServer(t *testing.T) *Server {
	dir, err := os.MkdirTemp("", "inseam-server")
	sourcetest.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	sourcetest.Must(t, os.Chmod(dir, 0o777))
	return &Server{Address: "127.0.0.1:" + freePort(t), Dir: dir, Settings: sourcetest.Settings{"user": User, "password": Password}}
}

func (s *Server) port() string { return strings.TrimPrefix(s.Address, "127.0.0.1:") }

// givenPorts has the ports that freePort returned. The system may offer one again before its server has taken it.
var givenPorts sync.Map

func freePort(t *testing.T) string {
	l, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	sourcetest.Must(t, err)
	sourcetest.Must(t, l.Close())
	port := strings.TrimPrefix(l.Addr().String(), "127.0.0.1:")
	if _, given := givenPorts.LoadOrStore(port, true); given {
		return freePort(t)
	}
	return port
}

// NewRoot makes an empty folder for one host, and returns its name and path.
func (s *Server) NewRoot(t *testing.T) (name, dir string) {
	name = "root-" + strings.ToLower(rand.Text()[:8])
	dir = filepath.Join(s.Dir, name)
	sourcetest.Must(t, os.Mkdir(dir, 0o777))
	return name, dir
}

func (s *Server) write(t *testing.T, name, format string, args ...any) string {
	file := filepath.Join(s.Dir, name)
	sourcetest.Must(t, os.WriteFile(file, fmt.Appendf(nil, format, args...), 0o644))
	return file
}

// start runs a program until the test ends, and waits for its port.
func (s *Server) start(t *testing.T, stop syscall.Signal, name string, args ...string) {
	path, err := exec.LookPath(name)
	if err != nil {
		path, err = exec.LookPath("/usr/sbin/" + name)
	}
	sourcetest.Must(t, err)
	log, err := os.Create(filepath.Join(s.Dir, "output.log"))
	sourcetest.Must(t, err)
	command := exec.Command(path, args...) // Stop ends it
	command.Dir, command.Stdout, command.Stderr = s.Dir, log, log
	// Apache signals its whole process group when it ends.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	sourcetest.Must(t, command.Start())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = command.Wait(), log.Close()
	}()
	s.Stop = sync.OnceFunc(func() {
		_ = command.Process.Signal(stop)
		<-ended
	})
	t.Cleanup(func() {
		s.Stop()
		if output, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("%s said:\n%s", name, output[max(0, len(output)-1500):])
		}
	})
	Await(t, name+" to listen", func() bool {
		select {
		case <-ended:
			t.Fatalf("%s ended", name)
		default:
		}
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", s.Address)
		return err == nil && conn.Close() == nil
	})
}

// Await polls until a condition holds.
func Await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	tick, deadline := time.Tick(20*time.Millisecond), time.After(2*time.Minute)
	for !holds() {
		select {
		case <-tick:
		case <-deadline:
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

// Run runs a program to its end, and returns what it printed.
func Run(t *testing.T, name string, args ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", name, args, err, output)
	}
	return strings.TrimSpace(string(output))
}

// unprivileged returns the account and group for a server that will not work as root.
func unprivileged(t *testing.T) (*user.User, *user.Group) {
	account, err := user.Current()
	if os.Geteuid() == 0 {
		account, err = user.Lookup("nobody")
	}
	sourcetest.Must(t, err)
	group, err := user.LookupGroupId(account.Gid)
	sourcetest.Must(t, err)
	return account, group
}

// certify makes a certificate for loopback, which the settings then trust.
func (s *Server) certify(t *testing.T) (certFile, keyFile string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	sourcetest.Must(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}}
	template.Subject.CommonName = "test"
	cert, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	sourcetest.Must(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	sourcetest.Must(t, err)
	s.Settings["ca"] = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}))
	return s.write(t, "cert.pem", "%s", s.Settings["ca"]), s.write(t, "key.pem", "%s", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))
}
