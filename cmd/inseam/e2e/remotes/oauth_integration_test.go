//go:build integration

package remotes

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"

	"inseam/cmd/inseam/inseamtest"
	"inseam/hostsync/sourcetest"
	"inseam/hostsync/sourcetest/servers"
)

// provider is an OAuth server that, like Microsoft's, replaces a refresh token at each use.
type provider struct {
	mu        sync.Mutex
	challenge string
	issued    int
}

func (p *provider) revoke() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.issued++
}

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch {
	case r.URL.Path == "/authorize":
		p.challenge = r.FormValue("code_challenge")
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=granted&state="+r.FormValue("state"), http.StatusFound)
	case r.URL.Path == "/introspect":
		_, _ = fmt.Fprintf(w, `{"active": "%t", "email": %q}`, r.FormValue("token") == fmt.Sprint("access-", p.issued), servers.User)
	case r.FormValue("code") == "granted" && oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == p.challenge,
		r.FormValue("refresh_token") == fmt.Sprint("lasting-token-", p.issued):
		p.issued++
		_, _ = fmt.Fprintf(w, `{"access_token": "access-%d", "refresh_token": "lasting-token-%[1]d", "token_type": "Bearer", "expires_in": 3600}`, p.issued)
	default:
		w.WriteHeader(http.StatusBadRequest)
		_, _ = io.WriteString(w, `{"error": "invalid_grant"}`)
	}
}

func TestANewcomerSignsInToMailByOAuth(t *testing.T) {
	t.Parallel()
	p := new(provider)
	endpoints := httptest.NewServer(p)
	defer endpoints.Close()
	mail := servers.DovecotWithOAuth(t, endpoints.URL+"/introspect")
	servers.Deliver(t, mail.SignIn(t, servers.User), "INBOX", "Subject: walrus\r\n\r\nThe walrus report\r\n")
	server := inseamtest.New(t).Serve()
	site := server.Site

	add := site.Start("host", "add", "imap", "mail", "imaps://"+servers.User+"@"+mail.TLSAddress, "-o", "ca="+mail.Settings["ca"],
		"-o", "client_id=ours", "-o", "auth_url="+endpoints.URL+"/authorize", "-o", "token_url="+endpoints.URL+"/token")
	page, err := http.Get(add.Await(`(http\S+/authorize\S+)\s`))
	sourcetest.Must(t, err)
	_ = page.Body.Close()
	if add.Wait() != 0 {
		t.Fatal("the host was not added")
	}
	site.Must("host", "sync", "mail")
	server.Restart()
	site.Must("host", "sync", "mail")
	if found := site.Must("search", "walrus"); !strings.Contains(found, "mail/INBOX/") {
		t.Errorf("found %s", found)
	}

	server.Stop()
	p.revoke()
	if sync := site.Run("host", "sync", "mail"); !strings.Contains(sync.Stderr, "sign in again") {
		t.Errorf("after a revocation: %+v", sync)
	}
	signInElsewhere(t, site, "host", "set", "mail", "--ask")
	site.Must("host", "sync", "mail")
	holdsNone(t, site.Data, add.Output()+server.Output(), sourcetest.Settings{"refresh token": "lasting-token-"})
}

// signInElsewhere runs a command, and pastes the address that a browser on another computer ends at.
func signInElsewhere(t *testing.T, site *inseamtest.Site, args ...string) {
	command := site.Command(args...)
	typed, err := command.StdinPipe()
	sourcetest.Must(t, err)
	shown, err := command.StderrPipe()
	sourcetest.Must(t, err)
	sourcetest.Must(t, command.Start())
	defer func() { _ = command.Process.Kill() }()
	browser := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	for lines := bufio.NewScanner(shown); lines.Scan(); {
		t.Log(lines.Text())
		if strings.Contains(lines.Text(), "/authorize") {
			page, err := browser.Get(strings.TrimSpace(lines.Text()))
			sourcetest.Must(t, err)
			_ = page.Body.Close()
			_, _ = fmt.Fprintln(typed, page.Header.Get("Location"))
		}
	}
	sourcetest.Must(t, command.Wait())
}
