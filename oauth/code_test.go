package oauth

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"inseam/oauth/grant"
	"inseam/oauth/protocol"
	"inseam/storage/model"
)

func TestTheCodeFlow(t *testing.T) {
	f := newFixture(t)
	client := f.newClient("")
	back := must(url.Parse(must(f.Protocol.Approve(must(f.authorize(client, "")), f.terms(f.owner), ""))))
	f.equal([]string{back.Host, back.Query().Get("state"), back.Query().Get("iss")}, []string{"client.test", "a b&c", origin})
	tokens := f.granted(f.post(tokenPath, `{"grant_type":"authorization_code","client_id":"`+client+`","code":"`+back.Query().Get("code")+
		`","code_verifier":"`+verifier+`","redirect_uri":"`+callbackURI+`","resource":["`+origin+`/mcp"],"client_secret":null}`))
	f.equal([]string{tokens.get("access_token")[:4], tokens.get("refresh_token")[:3], tokens.get("token_type"), tokens.get("expires_in"), tokens.get("scope")},
		[]string{"ias_", "rt_", "Bearer", "86400", "search read"})
	f.equal(tokens.Header().Get("Cache-Control"), "no-store")
	f.equal(f.access(tokens).Folders, []string{client})
	f.fails(errOf(f.Access.Authenticate(tokens.get("refresh_token"))), grant.ErrNoGrant)
	f.restart()
	f.wait(day - time.Second)
	f.works(tokens, true)
	f.wait(time.Second)
	f.works(tokens, false)

	denied := must(url.Parse(must(f.Protocol.Deny(must(f.authorize(client, "")))))).Query()
	f.equal([]any{denied.Get("error"), denied.Get("state"), denied.Get("iss"), denied.Has("code")}, []any{"access_denied", "a b&c", origin, false})
}

func TestBadAuthorizationRequests(t *testing.T) {
	f := newFixture(t)
	client := f.newClient("")
	const page = "an error page"
	for changes, want := range map[string]string{
		"client_id=": page, "client_id=unknown": page, "client_id=" + protocol.LinkClient: page,
		"redirect_uri=https://other.test/callback":                     page,
		"redirect_uri=https://client.test:8443/callback":               page,
		"redirect_uri=" + callbackURI + "/":                            page,
		"redirect_uri=" + callbackURI + "&redirect_uri=" + callbackURI: page,
		"response_type=": "invalid_request", "response_type=token": "unsupported_response_type",
		"code_challenge=": "invalid_request", "code_challenge=short": "invalid_request",
		"code_challenge_method=": "invalid_request", "code_challenge_method=plain": "invalid_request",
		"scope=read&scope=write":          "invalid_request",
		"resource=https://other.test/mcp": "invalid_target", "resource=" + origin + "/other": "invalid_target",
		"resource=" + origin + ":8443/mcp": "invalid_target", "resource=" + origin + "/mcp%23x": "invalid_target",
		"client_id=" + f.newClient(`,"grant_types":["`+deviceGrant+`"]`): "unauthorized_client",
	} {
		request, err := f.authorize(client, changes)
		got := page
		if back, ok := errors.AsType[*protocol.RedirectError](err); ok {
			query := must(url.Parse(back.Location)).Query()
			got = query.Get("error")
			f.equal([]string{query.Get("state"), query.Get("iss")}, []string{"a b&c", origin})
		}
		if request != nil || got != want {
			t.Errorf("%s: got %s (%v), want %s", changes, got, err, want)
		}
	}
}

func TestRequestsAsRealClientsSendThem(t *testing.T) {
	f := newFixture(t)
	client := f.newClient("")
	for _, changes := range []string{
		"scope=openid+offline_access", "scope=&state=", "scope=search+read+write", "redirect_uri=",
		"resource=" + origin, "resource=" + origin + "/", "resource=" + origin + "/mcp/", "resource=HTTPS://INSEAM.test:443/mcp/research",
	} {
		request := must(f.authorize(client, changes))
		f.equal(request.Offered(), "search read")
		f.works(f.granted(f.exchange(client, f.approve(request, f.terms(f.owner)), changes)), true)
	}
	f.equal(must(f.authorize(client, "scope=search")).Offered(), "search")
	f.equal(strings.Contains(must(f.Protocol.Deny(must(f.authorize(client, "state=")))), "state="), false)

	local := f.newClient(`,"redirect_uris":["http://localhost/callback?a=1","http://[::1]:1/"]`)
	for uri, ok := range map[string]bool{
		"http://localhost:53124/callback?a=1": true, "http://[::1]/": true, "http://[::1]:9/": true,
		"http://127.0.0.1:53124/callback?a=1": false, "http://localhost:53124/callback": false, "http://localhost:1@client.test/callback?a=1": false,
	} {
		f.equal(errOf(f.authorize(local, "redirect_uri="+url.QueryEscape(uri))) == nil, ok)
	}
	location := must(f.Protocol.Approve(must(f.authorize(local, "redirect_uri=http://localhost:7/callback%3Fa%3D1")), f.terms(f.owner), ""))
	f.equal(strings.HasPrefix(location, "http://localhost:7/callback?a=1&code="), true)

	code := f.approve(must(f.authorize(client, "")), f.terms(f.owner))
	basic := f.request(http.MethodPost, tokenPath, "grant_type=authorization_code&code_verifier="+verifier+"&code="+code)
	basic.SetBasicAuth(client, "")
	f.granted(f.do(basic))
}

func TestBadTokenRequestsGetNoToken(t *testing.T) {
	f := newFixture(t)
	client := f.newClient("")
	code := f.approve(must(f.authorize(client, "")), f.terms(f.owner))
	for changes, want := range map[string]string{
		"grant_type=": "invalid_request", "grant_type=password": "unsupported_grant_type", "code=": "invalid_request",
		"code_verifier=": "invalid_request", "client_id=": "invalid_request", "code=a&code=b": "invalid_request",
		"client_id=unknown": "invalid_client", "client_id=" + f.newClient(""): "invalid_grant", "code=other": "invalid_grant",
		"code_verifier=x" + verifier: "invalid_grant", "redirect_uri=" + callbackURI + "x": "invalid_grant",
		"resource=https://other.test/mcp": "invalid_target",
	} {
		a := f.exchange(client, code, changes)
		f.refused(a, want)
		if want == "invalid_grant" {
			f.equal(a.get("error_description"), "the code or token is not valid; sign in again")
		}
	}
	f.refused(f.post(tokenPath, "{not json"), "invalid_request")
	f.refused(f.post(tokenPath+"?grant_type=authorization_code", ""), "invalid_request")
	f.equal(len(must(f.Grants.List(f.owner))), 0)
	f.wait(codeLife)
	f.refused(f.exchange(client, code, ""), "invalid_grant")
}

func TestACodeUsedTwiceTakesItsTokensBack(t *testing.T) {
	f := newFixture(t)
	client := f.newClient("")
	code := f.approve(must(f.authorize(client, "")), f.terms(f.owner))
	tokens := f.granted(f.exchange(client, code, ""))
	f.refused(f.exchange(client, code, "code_verifier=x"+verifier), "invalid_grant")
	f.works(tokens, true) // Whoever saw only the code cannot end the grant.
	f.refused(f.exchange(client, code, ""), "invalid_grant")
	f.works(tokens, false)
	f.refused(f.exchange(client, code, ""), "invalid_grant")
}

func TestAClientThatShowsNoSignOfRefreshingGetsOneToken(t *testing.T) {
	f := newFixture(t)
	week := f.terms(f.owner)
	week.Ends = f.store.Now().Add(7 * day)
	bounded := f.connect(f.newClient(`,"grant_types":["authorization_code"]`), week)
	f.equal([]string{bounded.get("expires_in"), bounded.get("refresh_token")}, []string{"604800", ""})
	terse := f.newClient("")
	endless := f.granted(f.exchange(terse, f.approve(must(f.authorize(terse, "scope=")), f.terms(f.owner)), ""))
	f.equal([]string{endless.get("expires_in"), endless.get("refresh_token")}, []string{"", ""})
	f.wait(7*day - time.Second)
	f.works(bounded, true)
	f.wait(1000 * day)
	f.ok(f.sweep(t.Context()))
	f.works(bounded, false)
	f.works(endless, true)
}

func TestPadFolders(t *testing.T) {
	f := newFixture(t)
	client, member := f.newClient(""), f.member("member")
	folder := func(client string, person model.PersonID) string {
		return f.access(f.connect(client, f.terms(person))).Folders[0]
	}
	f.equal(folder(client, f.owner), client)
	theirs := folder(client, member)
	f.equal(strings.HasPrefix(theirs, client+"-"), true)
	f.equal(folder(client, member), theirs)

	f.ok(f.Grants.Revoke(t.Context(), f.owner, must(f.Grants.List(f.owner))[0].ID))
	f.equal(folder(f.newClient(""), f.owner), client)
	renamed := f.newClient(`,"client_name":"Other"`)
	f.equal(folder(renamed, f.owner), renamed)
	elsewhere := must(f.authorize(f.newClient(`,"redirect_uris":["https://other.test/"]`), "redirect_uri="))
	f.equal(elsewhere.LastFolder(must(f.Grants.Folders(f.owner, f.home))), "")
	f.fails(errOf(f.Protocol.Approve(elsewhere, f.terms(f.owner), theirs)), model.Invalid)
	f.equal(must(f.Access.PersonAccess(member, f.home)).Folders, []string{theirs})
}
