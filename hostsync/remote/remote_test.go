package remote

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"inseam/hostsync/source"
	"inseam/storage/model"
)

// silent is a host whose server says this much and then nothing.
func silent(t *testing.T, says string) source.Config {
	return source.Config{Secrets: map[string]string{"password": "x"}, Dial: func(context.Context, string, string) (net.Conn, error) {
		ours, theirs := net.Pipe()
		t.Cleanup(func() { _ = theirs.Close() })
		go func() {
			_, _ = theirs.Read(make([]byte, 4096))
			_, _ = io.WriteString(theirs, says)
			_, _ = io.Copy(io.Discard, theirs)
		}()
		return ours, nil
	}}
}

func dialLoopback(ctx context.Context, network, address string) (net.Conn, error) {
	if !strings.HasPrefix(address, "127.0.0.1:") {
		return nil, model.Forbidden.Errorf("not a public address")
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}

func get(ctx context.Context, client HTTP, url string) (string, error) {
	req, _ := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	req.Header.Set("Authorization", "secret")
	res, err := client.Follow(req)
	if err != nil {
		return "", err
	}
	defer Discard(res)
	body, err := io.ReadAll(res.Body)
	return string(body), err
}

func TestAServerThatHangsUpMayBeOfAnotherProtocol(t *testing.T) {
	cfg := source.Config{Secrets: map[string]string{"password": "x"}, Dial: func(context.Context, string, string) (net.Conn, error) {
		ours, theirs := net.Pipe()
		go func() {
			_, _ = theirs.Read(make([]byte, 4096))
			_ = theirs.Close()
		}()
		return ours, nil
	}}
	u, _ := ParseSSH("ada@localhost:docs", "", "ssh")
	server, _ := NewSSH(cfg, u)
	_, sshErr := server.Connect(t.Context())
	client, _ := NewHTTP(cfg)
	_, httpErr := get(t.Context(), client, "http://localhost/")
	for protocol, err := range map[string]error{"SSH": sshErr, "HTTP": httpErr} {
		if !errors.Is(err, model.Unavailable) || !strings.Contains(err.Error(), "answer in "+protocol) {
			t.Errorf("%s: %v", protocol, err)
		}
	}
}

func TestStallsTimeOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u, _ := ParseSSH("ada@localhost:docs", "", "ssh")
		server, _ := NewSSH(silent(t, "SSH-2.0-test\r\n"), u)
		_, sshErr := server.Connect(t.Context())
		errs := []error{Explain(sshErr)}
		for _, says := range []string{"", "HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\nhalf"} {
			client, _ := NewHTTP(silent(t, says))
			_, err := get(t.Context(), client, "http://localhost/")
			errs = append(errs, err)
		}
		for i, err := range errs {
			if !errors.Is(err, model.Unavailable) || !errors.Is(err, errStalled) {
				t.Errorf("stall %d: %v", i, err)
			}
		}
	})
}

func TestCredentialsStayWithTheirOrigin(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) {
		if to := r.FormValue("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		_, _ = io.WriteString(w, "got "+r.Header.Get("Authorization"))
	}
	home, other := httptest.NewServer(http.HandlerFunc(echo)), httptest.NewServer(http.HandlerFunc(echo))
	defer home.Close()
	defer other.Close()
	client, _ := NewHTTP(source.Config{Dial: dialLoopback})
	defer client.Close()
	for to, want := range map[string]string{"/": "got secret", other.URL: "got "} {
		if got, err := get(t.Context(), client, home.URL+"?to="+to); got != want {
			t.Errorf("after a redirect to %s: %q (%v), want %q", to, got, err, want)
		}
	}
	if _, err := get(t.Context(), client, home.URL+"?to=http://internal.invalid/"); model.KindOf(err) != model.Forbidden {
		t.Errorf("a redirect got around the dialer: %v", err)
	}
}

type fakeConn struct{ closed chan struct{} }

func (c fakeConn) Close() error { close(c.closed); return nil }

func TestSharedConnections(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var opened []fakeConn
		shared := NewShared(func(context.Context) (fakeConn, error) {
			opened = append(opened, fakeConn{make(chan struct{})})
			return opened[len(opened)-1], nil
		})
		expect := func(when string, wantOpened, wantOpen int) {
			t.Helper()
			synctest.Wait()
			open := 0
			for _, c := range opened {
				select {
				case <-c.closed:
				default:
					open++
				}
			}
			if len(opened) != wantOpened || open != wantOpen {
				t.Errorf("%s: %d opened and %d open, want %d and %d", when, len(opened), open, wantOpened, wantOpen)
			}
		}
		var all sync.WaitGroup
		for range 5 {
			all.Go(func() { _ = shared.Do(t.Context(), func(fakeConn) error { return Missing("a") }) })
		}
		all.Wait()
		expect("after refusals", 1, 1)

		release, _ := shared.Hold(t.Context(), func(fakeConn) error { return nil })
		time.Sleep(3 * idleTimeout) // on the bubble's clock
		expect("while held", 1, 1)
		release()
		time.Sleep(idleTimeout)
		expect("when idle", 1, 0)

		_ = shared.Do(t.Context(), func(fakeConn) error { return nil })
		_ = shared.Once(t.Context(), func(fakeConn) error { return io.EOF })
		expect("after a cut in a change", 2, 0)

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_ = shared.Do(ctx, func(c fakeConn) error { <-c.closed; return io.EOF })
		expect("after a cancelled call that hung", 3, 0)
	})
}

func TestSSHLocations(t *testing.T) {
	for location, want := range map[string]string{
		"git@example.org:owner/repo.git":  "ssh://git@example.org/~/owner/repo.git",
		"ada@example.org:/srv/50% #1":     "ssh://ada@example.org/srv/50%25%20%231",
		"ada@example.org:~/docs":          "ssh://ada@example.org/~/docs",
		"example.org:":                    "ssh://example.org/~/",
		"ssh://ada@[::1]:2222/srv":        "ssh://ada@[::1]:2222/srv",
		"ada:hunter2@example.org:docs":    "",
		"ssh://ada:hunter2@example.org/":  "",
		"ssh://ada:hunter2/x@example.org": "",
		"ssh://example.org/?key=hunter2":  "",
		"ftp://example.org/":              "",
	} {
		u, err := ParseSSH(location, "", "ssh")
		if err == nil && u.String() != want {
			t.Errorf("%s is read as %s, want %q", location, u, want)
		}
		if err != nil && (want != "" || !errors.Is(err, model.Invalid) || strings.Contains(err.Error(), "hunter2")) {
			t.Errorf("%s: %v", location, err)
		}
	}
}

func FuzzLocation(f *testing.F) {
	f.Add("ada@nas:docs")
	f.Add("ada:hunter2@nas:docs")
	f.Add("ssh://ada@[::1]:22/~/a%20b")
	f.Fuzz(func(t *testing.T, location string) {
		u, err := ParseSSH(location, "", "ssh", "https")
		if err != nil {
			return
		}
		if _, has := u.User.Password(); has || u.Hostname() == "" {
			t.Errorf("%q is read as %s", location, u)
		}
	})
}
