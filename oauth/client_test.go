package oauth

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"inseam/oauth/protocol"
	"inseam/storage/model"
)

func TestDiscovery(t *testing.T) {
	f := newFixture(t)
	for suffix, resource := range map[string]string{"": "/mcp", "/mcp": "/mcp", "/mcp/research": "/mcp/research"} {
		a := f.do(f.request(http.MethodGet, "/.well-known/oauth-protected-resource"+suffix, ""))
		f.equal(a.get("resource"), origin+resource)
		f.equal(a.get("authorization_servers"), []string{origin})
	}
	a := f.do(f.request(http.MethodGet, "/.well-known/oauth-authorization-server", ""))
	for field, want := range map[string]string{
		"issuer": origin, "token_endpoint": origin + "/oauth/token", "device_authorization_endpoint": origin + "/oauth/device",
		"code_challenge_methods_supported": "[S256]", "token_endpoint_auth_methods_supported": "[none]",
		"client_id_metadata_document_supported": "true", "authorization_response_iss_parameter_supported": "true",
	} {
		f.equal(a.get(field), want)
	}
	f.equal(protocol.Challenge(f.request(http.MethodPost, "/mcp/research", "")),
		`Bearer resource_metadata="`+origin+`/.well-known/oauth-protected-resource/mcp/research"`)
}

func TestRedirectURIsThatMayBeRegistered(t *testing.T) {
	f := newFixture(t)
	register := func(uri string) answer { return f.post(registerPath, fmt.Sprintf(`{"redirect_uris":[%q]}`, uri)) }
	for _, uri := range []string{
		"cursor://anysphere.cursor-retrieval/oauth/callback", "com.example.app:/done", "http://localhost/callback",
		"http://127.0.0.1:33418/", "http://[::1]:1/x", "https://client.test/cb?tenant=1",
	} {
		f.equal(register(uri).Code, http.StatusCreated)
	}
	for _, uri := range []string{
		"javascript:alert(1)", "JavaScript://x/%0aalert(1)", " javascript:1", "data:text/html,x", "file:///x", "http://client.test/cb",
		"http://localhost.client.test/", "http://localhost@client.test/", `https://client.test\@other.test/`, "https://client.test/#x",
		"/relative", "", "https:client.test", "https://clïent.test/", "https://client.test/" + strings.Repeat("x", maxRedirectBytes),
	} {
		f.refused(register(uri), "invalid_redirect_uri")
	}
}

func TestRegistrationKeepsWhatWeCanDo(t *testing.T) {
	f := newFixture(t)
	a := f.post(registerPath, `{"client_name":" My\u202e\nApp ","redirect_uris":["`+callbackURI+`"],"scope":"openid read",
		"token_endpoint_auth_method":"client_secret_post","grant_types":["implicit","refresh_token","authorization_code"],"logo_uri":null}`)
	f.equal(a.Code, http.StatusCreated)
	f.equal([]string{a.get("client_name"), a.get("token_endpoint_auth_method"), a.get("grant_types"), a.get("scope"), a.get("client_secret")},
		[]string{"My App", "none", "[authorization_code refresh_token]", "read", ""})
	f.equal(f.post(registerPath, `{"redirect_uris":["`+callbackURI+`"]}`).get("grant_types"), []string{"authorization_code", "refresh_token", deviceGrant})
	f.equal(f.post(registerPath, `{"grant_types":["`+deviceGrant+`"]}`).get("redirect_uris"), "[]")
	f.refused(f.post(registerPath, `{}`), "invalid_redirect_uri")
	for _, body := range []string{
		``, `[]`, `{"redirect_uris":"x"}`, `{"grant_types":["client_credentials"]}`, `{"response_types":["token"]}`,
		`{"client_name":"` + strings.Repeat("x", maxBody) + `"}`,
	} {
		f.refused(f.post(registerPath, body), "invalid_client_metadata")
	}
}

func TestOnlyRegistrationsThatWereNeverUsedExpire(t *testing.T) {
	f := newFixture(t)
	used, unused := f.newClient(""), f.newClient("")
	f.connect(used, f.terms(f.owner))
	f.wait(365 * day)
	f.fails(errOf(f.authorize(unused, "")), model.Invalid)
	f.ok(f.sweep(t.Context()))
	f.restart()
	f.equal(count(f, "client"), 1)
	f.equal(len(must(f.Grants.List(f.owner))), 0)
	f.works(f.connect(used, f.terms(f.owner)), true)
}

func TestRateLimitsCountByAddress(t *testing.T) {
	f := newFixture(t)
	for _, c := range []struct {
		path   string
		most   int
		period time.Duration
	}{{registerPath, 30, time.Hour}, {tokenPath, 60, time.Minute}, {devicePath, 60, time.Minute}} {
		for i := range c.most {
			f.caller.Address = netip.MustParseAddr(fmt.Sprintf("2001:db8::%x", i+1))
			f.equal(f.post(c.path, "{}").Code, http.StatusBadRequest)
		}
		f.wait(10 * time.Second)
		a := f.post(c.path, "{}")
		f.equal([]any{a.Code, a.Header().Get("Retry-After")}, []any{429, c.period.Seconds() - 10})
		limited := f.caller.Address
		f.caller.Address = netip.MustParseAddr("2001:db8:0:1::1")
		f.equal(f.post(c.path, "{}").Code, http.StatusBadRequest)
		f.wait(c.period - 10*time.Second)
		f.caller.Address = limited
		f.equal(f.post(c.path, "{}").Code, http.StatusBadRequest)
	}
}

func TestClientIDMetadataDocuments(t *testing.T) {
	var fetches atomic.Int32
	publisher := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fetches.Add(1)
		w.Header().Set("Cache-Control", "public, max-age=600")
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "/good", http.StatusFound)
			return
		}
		more := map[string]string{
			"/good":     `,"token_endpoint_auth_method":"private_key_jwt","token_endpoint_auth_methods_supported":["private_key_jwt","none"]`,
			"/secret":   `,"token_endpoint_auth_method":"private_key_jwt"`,
			"/other":    `,"client_id":"https://client.test/other"`,
			"/nameless": `,"client_name":""`,
			"/script":   `,"redirect_uris":["javascript:1"]`,
			"/huge":     `,"x":"` + strings.Repeat("x", maxBody) + `"`,
		}[r.URL.Path]
		fmt.Fprintf(w, `{"client_id":"https://%s%s","client_name":"Published","redirect_uris":[%q]%s}`, r.Host, r.URL.Path, callbackURI, more)
	}))
	defer publisher.Close()
	f, id := newFixture(t), publisher.URL+"/good"
	f.fails(errOf(f.authorize(id, "")), model.Invalid)
	f.equal(fetches.Load(), 0) // The guard keeps a server from fetching from loopback.

	f.options.Transport = publisher.Client().Transport
	f.restart()
	request := must(f.authorize(id, ""))
	f.equal([]string{request.Name, request.Publisher}, []string{"Published", "127.0.0.1"})
	tokens := f.connect(id, f.terms(f.owner))
	folder := f.access(tokens).Folders[0]
	f.equal(plainSegment.MatchString(folder), true)
	f.equal(fetches.Load(), 1)
	f.wait(601 * time.Second)
	f.granted(f.post(tokenPath, "grant_type=refresh_token&client_id="+id+"&refresh_token="+tokens.get("refresh_token")))
	f.equal(fetches.Load(), 1)
	f.equal(f.access(f.connect(id, f.terms(f.owner))).Folders, []string{folder})
	f.equal(fetches.Load(), 2)
	for _, path := range []string{"/moved", "/secret", "/other", "/nameless", "/script", "/huge", "", "/", "/a/../good", "/good%23x"} {
		f.fails(errOf(f.authorize(publisher.URL+path, "")), model.Invalid)
	}
}

func TestClientsRegisterWhileMetadataCannotBeFetched(t *testing.T) {
	var blocked atomic.Bool
	publisher := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if blocked.Load() {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprintf(w, `{"client_id":"https://%s%s","client_name":"Published","redirect_uris":[%q]}`, r.Host, r.URL.Path, callbackURI)
	}))
	defer publisher.Close()
	f := newFixture(t)
	f.options.Transport = publisher.Client().Transport
	f.restart()
	advertised := func() string {
		return f.do(f.request(http.MethodGet, "/.well-known/oauth-authorization-server", "")).get("client_id_metadata_document_supported")
	}
	f.ok(errOf(f.authorize(publisher.URL+"/known", "")))
	blocked.Store(true)
	f.fails(errOf(f.authorize(publisher.URL+"/new", "")), model.Invalid)
	f.equal([]string{advertised(), f.Protocol.LastFetchFailure().Cause}, []string{"false", "its server answered 403"})
	f.works(f.connect(f.newClient(""), f.terms(f.owner)), true)
	f.wait(time.Hour)
	f.ok(errOf(f.authorize(publisher.URL+"/known", "")))
	f.wait(day)
	f.equal(advertised(), "true")
	f.fails(errOf(f.authorize(publisher.URL+"/known", "")), model.Invalid)
}
