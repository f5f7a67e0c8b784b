package oauth

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/mux"

	"inseam/oauth/grant"
	"inseam/oauth/identity"
	"inseam/oauth/internal/rows"
	"inseam/oauth/internal/ticket"
	"inseam/oauth/limit"
	"inseam/oauth/protocol"
	"inseam/storage"
	"inseam/storage/model"
)

const (
	origin      = "https://inseam.test"
	callbackURI = "https://client.test/callback"
	verifier    = "a-verifier-of-at-least-forty-three-characters"
	password    = "correct horse"
	day         = 24 * time.Hour

	// What the manual promises.
	registerPath     = "/oauth/register"
	tokenPath        = "/oauth/token"
	revokePath       = "/oauth/revoke"
	devicePath       = "/oauth/device"
	deviceGrant      = "urn:ietf:params:oauth:grant-type:device_code"
	overlap          = time.Minute
	codeLife         = 5 * time.Minute
	deviceLife       = 15 * time.Minute
	linkLife         = 7 * day
	maxBody          = 64 << 10
	maxRedirectBytes = 4096
	maxGrants        = 1000
	maxSessions      = 32
)

// fixture is a server on a real store, with a clock that tests move.
type fixture struct {
	*Server
	store   *storage.Store
	t       testing.TB
	dir     string
	options Options
	router  *mux.Router
	elapsed atomic.Int64
	caller  identity.Caller
	home    model.NetworkID
	owner   model.PersonID
}

func newFixture(t testing.TB) *fixture {
	f := &fixture{t: t, dir: t.TempDir(), caller: identity.Caller{Origin: origin, Address: netip.MustParseAddr("192.0.2.1")}}
	f.start()
	t.Cleanup(f.shutDown)
	return f
}

func (f *fixture) start() {
	now := func() time.Time { return time.Unix(1_800_000_000, f.elapsed.Load()) }
	store := must(storage.Open(f.dir, storage.Options{Create: true, Now: now}))
	f.Server, f.router = must(New(f.t.Context(), store, f.options)), mux.NewRouter()
	f.store = store
	f.Protocol.Mount(f.router)
	f.home, f.owner = store.Directory().Networks()[0].ID, f.People.FirstOwner().ID
}

func (f *fixture) shutDown()            { f.ok(errors.Join(f.Close(), f.store.Close())) }
func (f *fixture) restart()             { f.shutDown(); f.start() }
func (f *fixture) wait(d time.Duration) { f.elapsed.Add(int64(d)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (f *fixture) ok(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) fails(err, want error) {
	f.t.Helper()
	if !errors.Is(err, want) {
		f.t.Errorf("got %v, want %v", err, want)
	}
}

func (f *fixture) equal(got, want any) {
	f.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		f.t.Errorf("got %v, want %v", got, want)
	}
}

func errOf[T any](_ T, err error) error { return err }

func throttled(err error) bool {
	_, ok := errors.AsType[*limit.ThrottledError](err)
	return ok
}

type answer struct {
	*httptest.ResponseRecorder
	body map[string]any
}

// get returns a field as text, and "" if it is missing.
func (a answer) get(field string) string {
	if a.body[field] == nil {
		return ""
	}
	return fmt.Sprint(a.body[field])
}

func (f *fixture) request(method, target, body string) *http.Request {
	return httptest.NewRequestWithContext(identity.WithCaller(f.t.Context(), f.caller), method, target, strings.NewReader(body))
}

func (f *fixture) do(r *http.Request) answer {
	a := answer{ResponseRecorder: httptest.NewRecorder()}
	f.router.ServeHTTP(a.ResponseRecorder, r)
	if err := json.Unmarshal(a.Body.Bytes(), &a.body); err != nil {
		f.t.Errorf("%s gave %d and no JSON: %s", r.URL, a.Code, a.Body)
	}
	return a
}

// post sends a JSON object, or else a form.
func (f *fixture) post(path, body string) answer {
	r := f.request(http.MethodPost, path, body)
	if strings.HasPrefix(body, "{") {
		r.Header.Set("Content-Type", "application/json; charset=utf-8")
	}
	return f.do(r)
}

func (f *fixture) refused(a answer, code string) {
	f.t.Helper()
	if a.Code != http.StatusBadRequest || a.get("error") != code || a.get("error_description") == "" || len(a.body) != 2 {
		f.t.Errorf("want 400 %s, got %d %s", code, a.Code, a.Body)
	}
}

func (f *fixture) granted(a answer) answer {
	f.t.Helper()
	if a.Code/100 != 2 {
		f.t.Fatalf("got %d %s", a.Code, a.Body)
	}
	return a
}

// newClient registers a client, with further members of its JSON object.
func (f *fixture) newClient(more string) string {
	f.t.Helper()
	return f.granted(f.post(registerPath, `{"client_name":"App","redirect_uris":["`+callbackURI+`"]`+more+`}`)).get("client_id")
}

// changed returns a query with some values replaced. An empty one is removed.
func changed(query, changes string) string {
	params := must(url.ParseQuery(query))
	maps.Copy(params, must(url.ParseQuery(changes)))
	maps.DeleteFunc(params, func(_ string, values []string) bool { return values[0] == "" })
	return params.Encode()
}

func (f *fixture) authorize(client, changes string) (*protocol.Request, error) {
	query := "response_type=code&state=a+b%26c&scope=search+read&code_challenge_method=S256&redirect_uri=" + callbackURI +
		"&client_id=" + client + "&code_challenge=" + base64.RawURLEncoding.EncodeToString(ticket.HashOf(verifier))
	return f.Protocol.Authorization(f.request(http.MethodGet, protocol.AuthorizePath+"?"+changed(query, changes), ""))
}

func (f *fixture) terms(person model.PersonID) grant.Terms {
	return grant.Terms{Person: person, Network: f.home, Scopes: protocol.DefaultScopes, Hosts: identity.AllHosts()}
}

// approve keeps the pad folder that the page would preselect, and returns the code.
func (f *fixture) approve(r *protocol.Request, terms grant.Terms) string {
	folder := r.LastFolder(must(f.Grants.Folders(terms.Person, terms.Network)))
	return must(url.Parse(must(f.Protocol.Approve(r, terms, folder)))).Query().Get("code")
}

func (f *fixture) exchange(client, code, changes string) answer {
	return f.post(tokenPath, changed("grant_type=authorization_code&code_verifier="+verifier+"&client_id="+client+"&code="+code, changes))
}

// connect runs the whole code flow.
func (f *fixture) connect(client string, terms grant.Terms) answer {
	f.t.Helper()
	return f.granted(f.exchange(client, f.approve(must(f.authorize(client, "")), terms), ""))
}

func (f *fixture) renew(tokens answer) answer {
	return f.post(tokenPath, "grant_type=refresh_token&refresh_token="+tokens.get("refresh_token"))
}

func (f *fixture) access(tokens answer) *model.Access {
	return must(f.Access.Authenticate(tokens.get("access_token")))
}

func (f *fixture) works(tokens answer, want bool) {
	f.t.Helper()
	if _, err := f.Access.Authenticate(tokens.get("access_token")); want && err != nil || !want && !errors.Is(err, grant.ErrNoGrant) {
		f.t.Errorf("the access token should work: %v; got %v", want, err)
	}
}

func (f *fixture) member(name string) model.PersonID {
	id := must(f.People.Add(f.t.Context(), name, password, false)).ID
	f.ok(f.People.SetMember(f.t.Context(), f.home, id, identity.DefaultRole(f.store.Directory(), f.home)))
	return id
}

func (f *fixture) host(name string, owner model.PersonID, shared, writable bool) model.HostID {
	h := model.Host{Network: f.home, Name: name, Kind: "folder", Owner: owner, Shared: shared, Writable: writable}
	return must(f.store.PutHost(f.t.Context(), h)).ID
}

func (f *fixture) apiToken(name string, terms grant.Terms) string {
	secret, _, err := f.Grants.CreateToken(f.t.Context(), name, terms)
	f.ok(err)
	return secret
}

// reaches describes a token's hosts, as "notes:search,read pad:search".
func (f *fixture) reaches(token string) string {
	a := must(f.Access.Authenticate(token))
	var hosts []string
	for _, h := range f.store.Directory().Hosts(a.Network) {
		if scopes, known := a.Hosts[h.ID]; known {
			hosts = append(hosts, h.Name+":"+strings.Join(scopes.Names(), ","))
		}
	}
	f.equal(len(hosts), len(a.Hosts))
	return strings.Join(hosts, " ")
}

// count returns how many rows a table has.
func count(f *fixture, table string) int {
	v := f.store.View()
	defer v.Close()
	return len(must(rows.Collect(v, storage.NewTable[any](table), "", func(any) bool { return true })))
}
