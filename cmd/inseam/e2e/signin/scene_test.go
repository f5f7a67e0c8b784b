//go:build integration

package signin

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"inseam/cmd/inseam/inseamtest"
	"inseam/cmd/inseam/inseamtest/browser"
)

const (
	password = "correct horse"
	plan     = "inseam://home/notes/plan.md"
)

// scene is a server with two hosts, a browser, and a client's callback.
type scene struct {
	*browser.Browser
	t      *testing.T
	server *inseamtest.Server
	// origin is the server's, by the name localhost.
	origin, callback string
}

func newScene(t *testing.T) *scene {
	s := newServerScene(t)
	s.Browser = browser.New(t)
	return s
}

// newServerScene leaves out the browser.
func newServerScene(t *testing.T) *scene {
	t.Parallel()
	site := inseamtest.New(t)
	server := site.Serve("--writable", inseamtest.Folder(t, "notes", map[string]string{"plan.md": "quarterly budget"}),
		inseamtest.Folder(t, "diary", map[string]string{"monday.md": "a private budget"}))
	site.Must("host", "sync", "notes")
	site.Must("host", "sync", "diary")
	client := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "back at the client") }))
	t.Cleanup(client.Close)
	return &scene{nil, t, server, strings.Replace(server.URL, "127.0.0.1", "localhost", 1), client.URL + "/callback"}
}

func (s *scene) addOwner() {
	s.t.Helper()
	if o := s.server.Site.Feed(password, "user", "add", "first", "--admin", "--password-stdin"); o.Code != 0 {
		s.t.Fatal(o.Stderr)
	}
}

func (s *scene) signIn() {
	s.t.Helper()
	s.Type("[name=name]", "first")
	s.Type("[name=password]", password)
	s.Press("button.primary")
}

func (s *scene) signOut() { s.t.Helper(); s.Press("[value=sign-out]") }

// approveNotes approves with the defaults, but for the host notes alone.
func (s *scene) approveNotes() {
	s.t.Helper()
	s.Click(`[name="hosts.home"][value=some]`)
	s.Click(`[name="host.home"][value=notes]`)
	s.Press("[value=approve]")
}

func (s *scene) equal(got, want string) {
	s.t.Helper()
	if got != want {
		s.t.Errorf("got %q, want %q", got, want)
	}
}

func (s *scene) ok(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *scene) post(path, contentType, body string) inseamtest.Result {
	s.t.Helper()
	response, err := http.Post(s.origin+path, contentType, strings.NewReader(body))
	s.ok(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	s.ok(err)
	return inseamtest.Result{Text: string(text)}
}

func (s *scene) postForm(path, form string) inseamtest.Result {
	s.t.Helper()
	return s.post(path, "application/x-www-form-urlencoded", form)
}

func (s *scene) register(metadata string) string {
	s.t.Helper()
	return s.post("/oauth/register", "application/json", metadata).Get("client_id")
}
