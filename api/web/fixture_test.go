package web

import (
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/gorilla/mux"

	"inseam/oauth"
	"inseam/oauth/identity"
	"inseam/storage"
	"inseam/storage/model"
)

const password = "correct horse"

// fixture is the pages on a real store, whose first owner is called first.
type fixture struct {
	Config
	Store  *storage.Store
	t      *testing.T
	server *httptest.Server
	home   model.NetworkID
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	store := must(storage.Open(t.TempDir(), storage.Options{Create: true}))
	f := &fixture{t: t, Store: store, home: store.Directory().Networks()[0].ID}
	f.Config = Config{Store: store, Auth: must(oauth.New(t.Context(), store, oauth.Options{}))}
	stop := f.startOperations()
	must(f.Auth.People.Add(t.Context(), "first", password, true))
	router := mux.NewRouter()
	f.Auth.Protocol.Mount(router)
	New(f.Config).Mount(router)
	f.server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		router.ServeHTTP(w, r.WithContext(identity.WithCaller(r.Context(), identity.Caller{Origin: "https://" + r.Host})))
	}))
	t.Cleanup(func() {
		f.server.Close()
		stop()
		if err := errors.Join(f.Auth.Close(), store.Close()); err != nil {
			t.Error(err)
		}
	})
	return f
}

// visitor is a browser without scripts, which follows no redirect by itself.
type visitor struct {
	*fixture
	client http.Client
	// extra goes with every request.
	extra http.Header
}

func (f *fixture) visitor() *visitor {
	return &visitor{fixture: f, extra: http.Header{}, client: http.Client{
		Transport: f.server.Client().Transport, Jar: must(cookiejar.New(nil)),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func (f *fixture) signedIn(name string) *visitor {
	f.t.Helper()
	v := f.visitor()
	v.post(signInPath, "do=password&name="+name+"&password="+password).is(http.StatusSeeOther)
	return v
}

type reply struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

func (v *visitor) send(method, path, body string) reply {
	request := must(http.NewRequestWithContext(v.t.Context(), method, v.server.URL+strings.TrimPrefix(path, v.server.URL), strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	maps.Copy(request.Header, v.extra)
	response := must(v.client.Do(request))
	defer response.Body.Close()
	return reply{v.t, response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}
}

func (v *visitor) get(path string) reply { return v.send(http.MethodGet, path, "") }

// post sends a form with the token that the visitor's pages have.
func (v *visitor) post(path, form string) reply {
	fields := must(url.ParseQuery(form))
	fields.Set("csrf", v.formToken())
	return v.send(http.MethodPost, path, fields.Encode())
}

// submit posts a form that has to succeed, and returns the page to which it leads.
func (v *visitor) submit(path, form string) reply {
	v.t.Helper()
	return v.land(v.post(path, form).is(http.StatusSeeOther))
}

// land follows redirects.
func (v *visitor) land(r reply) reply {
	for r.location() != "" {
		location, _, _ := strings.Cut(r.location(), "#")
		r = v.get(location)
	}
	return r
}

// formToken is that of a page which was just opened.
func (v *visitor) formToken() string {
	page := v.get(connectPath)
	if page.location() != "" {
		page = v.get(signInPath)
	}
	return page.find(`name="csrf" value="(.*?)"`)
}

func (r reply) find(pattern string) string {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(r.body); match != nil {
		return match[1]
	}
	return ""
}

func (r reply) location() string { return r.header.Get("Location") }

// is checks the status, and that the body has each of texts.
func (r reply) is(status int, texts ...string) reply {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("got %d, want %d: %s", r.status, status, r.body)
	}
	for _, text := range texts {
		if !strings.Contains(r.body, text) {
			r.t.Errorf("%q is missing from %s", text, r.body)
		}
	}
	return r
}

func (r reply) lacks(texts ...string) reply {
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.body, text) {
			r.t.Errorf("%q is in %s", text, r.body)
		}
	}
	return r
}
