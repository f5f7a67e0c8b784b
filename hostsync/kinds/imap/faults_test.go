//go:build integration

package imap

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"inseam/hostsync/sourcetest"
	"inseam/hostsync/sourcetest/servers"
	"inseam/storage/model"
)

// relay stands before Dovecot, and makes it behave as other servers do.
type relay struct {
	mu                    sync.Mutex
	every, count, refused int
	pause                 time.Duration
	// odd has the UID sent after the body, and no size or date.
	odd bool
}

func (r *relay) throttle(every int, pause time.Duration) func() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.every, r.pause = every, pause
	return func() int {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.refused
	}
}

// refusal returns the reply to a command that is not to be passed on.
func (r *relay) refusal() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.count++
	if r.every == 0 || (r.count-1)%r.every != 0 {
		return ""
	}
	r.refused++
	if r.pause > 0 {
		return fmt.Sprintf("BAD Request is throttled. Suggested Backoff Time: %d milliseconds", r.pause.Milliseconds())
	}
	return "NO [THROTTLED] Slow down"
}

var (
	bodyStart = regexp.MustCompile(`^(\* \d+ FETCH \()(UID \d+) (BODY\[\] \{(\d+)\}\r\n)$`)
	metadata  = regexp.MustCompile(` (RFC822.SIZE \d+|INTERNALDATE "[^"]*")`)
)

func (r *relay) serve(client, server net.Conn) {
	var sending sync.Mutex
	send := func(text string) {
		sending.Lock()
		defer sending.Unlock()
		_, _ = io.WriteString(client, text)
	}
	go func() {
		defer server.Close()
		for commands := bufio.NewScanner(client); commands.Scan(); {
			tag, command, _ := strings.Cut(commands.Text(), " ")
			if command != "CAPABILITY" {
				if refusal := r.refusal(); refusal != "" {
					send(tag + " " + refusal + "\r\n")
					continue
				}
			}
			_, _ = io.WriteString(server, commands.Text()+"\r\n")
		}
	}()
	defer client.Close()
	for replies := bufio.NewReader(server); ; {
		line, err := replies.ReadString('\n')
		if err != nil {
			return
		}
		if parts := bodyStart.FindStringSubmatch(line); parts != nil {
			size, _ := strconv.Atoi(parts[4])
			body := make([]byte, size)
			_, _ = io.ReadFull(replies, body)
			rest, _ := replies.ReadString('\n')
			line += string(body) + rest
			if r.odd {
				line = parts[1] + parts[3] + string(body) + " " + parts[2] + rest
			}
		} else if r.odd {
			line = metadata.ReplaceAllString(line, "")
		}
		send(line)
	}
}

func TestCopesWithFaults(t *testing.T) {
	t.Parallel()
	server := servers.Dovecot(t, "")
	server.Settings["plaintext"] = "true"
	sourcetest.RunFaults(t, func(t *testing.T) sourcetest.Host {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		sourcetest.Must(t, err)
		t.Cleanup(func() { _ = listener.Close() })
		r := new(relay)
		go func() {
			for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
				if upstream, err := net.Dial("tcp", server.Address); err == nil {
					go r.serve(client, upstream)
				}
			}
		}()
		m := newMailer(t, server, "imap://"+listener.Addr().String())
		return sourcetest.Host{
			Source: sourcetest.Open(t, Kind, m.cfg), Put: m.put, Locate: func(name string) string { return m.paths[name] },
			Faults: sourcetest.Faults{Throttle: r.throttle, OmitMetadata: func() { r.odd = true }},
		}.Over(m.wire)
	}, sourcetest.Allowances{})
}

func TestTooManyConnectionsIsNoRefusedPassword(t *testing.T) {
	t.Parallel()
	server := servers.Dovecot(t, "mail_max_userip_connections = 1")
	m := newMailer(t, server, "imaps://"+server.TLSAddress) // which holds the one
	sourcetest.Refused(t, Kind, m.cfg, model.Unavailable, "too many connections")
}

func TestSignsInByOAuthAndKeepsEachNewRefreshToken(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	issued, valid := 0, 0
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path == "/introspect":
			_, _ = fmt.Fprintf(w, `{"active": "%t", "email": %q}`, r.FormValue("token") == fmt.Sprint("access", valid), servers.User)
		case r.FormValue("client_id") != "ours":
			w.WriteHeader(http.StatusUnauthorized)
			_, _ = io.WriteString(w, `{"error": "invalid_client"}`)
		case r.FormValue("refresh_token") != fmt.Sprint("secret", issued):
			w.WriteHeader(http.StatusBadRequest)
			_, _ = io.WriteString(w, `{"error": "invalid_grant", "error_description": "hunter2"}`)
		default:
			issued++
			valid = issued
			_, _ = fmt.Fprintf(w, `{"access_token": "access%d", "refresh_token": "secret%[1]d", "token_type": "Bearer", "expires_in": 3600}`, issued)
		}
	}))
	defer provider.Close()
	server := servers.DovecotWithOAuth(t, provider.URL+"/introspect")
	servers.Deliver(t, server.SignIn(t, servers.User), "INBOX", "Subject: hello\r\n\r\nbody\r\n")
	settings := server.Settings.With("password", "").With("client_id", "ours").With("token_url", provider.URL).With("refresh_token", "secret0")
	wire := new(sourcetest.Wire)
	cfg := sourcetest.Config(t, Kind, "imaps://"+server.TLSAddress, settings, wire)
	cfg.Pin = func(name, value string) error { cfg.Secrets[name] = value; return nil }
	src := sourcetest.Open(t, Kind, cfg)
	signsIn := func(when, want string) {
		t.Helper()
		wire.Stop()()
		if entries, err := sourcetest.Walk(t.Context(), src); len(entries) != 1 || cfg.Secrets["refresh_token"] != want {
			t.Errorf("%s: listed %v (%v), and kept %s", when, entries, err, cfg.Secrets["refresh_token"])
		}
	}
	signsIn("at first", "secret1")
	signsIn("on a second connection", "secret1")
	mu.Lock()
	valid = 0
	mu.Unlock()
	signsIn("after the access token was revoked", "secret2")
	src = sourcetest.Open(t, Kind, cfg)
	signsIn("after a restart", "secret3")

	sourcetest.Refused(t, Kind, sourcetest.Config(t, Kind, cfg.Location, settings, wire), model.Forbidden, "sign in again")
	sourcetest.Refused(t, Kind, sourcetest.Config(t, Kind, cfg.Location, settings.With("client_id", "other"), wire), model.Forbidden, "invalid_client")
}
