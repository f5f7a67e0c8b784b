package web

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"inseam/oauth/identity"
	"inseam/storage/model"
)

func TestEveryPageIsGuarded(t *testing.T) {
	f := newFixture(t)
	stranger, owner := f.visitor(), f.signedIn("first")
	for _, p := range New(f.Config).pages {
		path := regexp.MustCompile(`\{.*?\}`).ReplaceAllString(p.path, "x")
		r := stranger.get(path)
		if !strings.Contains(r.header.Get("Content-Security-Policy"), "frame-ancestors 'none'") || r.header.Get("Cache-Control") != "no-store" {
			t.Errorf("%s has the headers %v", path, r.header)
		}
		if !p.open && r.location() != signInPath+"?next="+url.QueryEscape(path) {
			t.Errorf("%s answers a stranger with %d", path, r.status)
		}
		for action := range p.actions {
			for header, value := range map[string]string{"Origin": "https://other.test", "Sec-Fetch-Site": "same-site"} {
				owner.extra.Set(header, value)
				owner.post(path, "do="+action).is(http.StatusForbidden, "from another site")
				clear(owner.extra)
			}
			if r := owner.send(http.MethodPost, path, "do="+action); r.status < 400 {
				t.Errorf("%s takes %s without the form's token: %d", path, action, r.status)
			}
		}
	}
	owner.get(accountPath).is(http.StatusOK)
	owner.post(accountPath, "do=password&password="+strings.Repeat("x", maxForm)).is(http.StatusBadRequest)
}

func TestSigningInLeadsOnlyToOurOwnPages(t *testing.T) {
	f := newFixture(t)
	r := f.visitor().post(signInPath+"?next=%2Factivate%3Fuser_code%3DA", "do=password&name=First&password="+password)
	cookie := must(http.ParseSetCookie(r.header.Get("Set-Cookie")))
	if r.location() != "/activate?user_code=A" || !cookie.HttpOnly || !cookie.Secure || !strings.HasPrefix(cookie.Name, "__Host-") {
		t.Errorf("got %v", r.header)
	}
	owner := f.signedIn("first")
	for _, next := range []string{"https://other.test", "//other.test", `/\other.test`, "/\t/other.test", "javascript:1", ""} {
		if got := owner.get(signInPath + "?next=" + url.QueryEscape(next)).location(); got != "/" {
			t.Errorf("%q leads to %s", next, got)
		}
	}
}

func TestWrongPasswordsAreToldAndThenThrottled(t *testing.T) {
	v := newFixture(t).visitor()
	for range 10 {
		v.post(signInPath, `do=password&name="><b>&password=not-this`).is(http.StatusForbidden, "password is wrong", "&#34;&gt;&lt;b&gt;").lacks("not-this")
	}
	if v.post(signInPath, `do=password&name="><b>`).is(http.StatusTooManyRequests, "15 min").header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
}

func TestChangingThePasswordNeedsTheOldOne(t *testing.T) {
	f := newFixture(t)
	here, other := f.signedIn("first"), f.signedIn("first")
	for _, action := range []string{"password", "remove-totp", "begin-passkey"} {
		here.post(accountPath, "password=another one&current=wrong&do="+action).is(http.StatusForbidden, "not your current password")
	}
	here.post(accountPath, "do=password&password=another one&current="+password).is(http.StatusSeeOther)
	here.get(accountPath).is(http.StatusOK, "Your password is changed")
	here.get(accountPath).lacks("Your password is changed")
	other.get(accountPath).is(http.StatusSeeOther)
}

func TestAnInvitedMemberApprovesOnlyWhatTheyReach(t *testing.T) {
	f := newFixture(t)
	first := f.Auth.People.FirstOwner().ID
	add := func(name string, shared bool) model.HostID {
		return must(f.Store.PutHost(t.Context(), model.Host{Network: f.home, Name: name, Owner: first, Shared: shared, Writable: true})).ID
	}
	docs, notes, _, _ := add("docs", true), add("notes", true), add("payroll", true), add("diary", false)
	must(f.Auth.People.AddNetwork(t.Context(), "elsewhere", first))
	role := identity.Role{See: identity.Pick{Hosts: []model.HostID{docs, notes}}, Write: identity.Pick{Hosts: []model.HostID{notes}}}
	invitation := must(f.Auth.Invitations.Invite(t.Context(), identity.Invitation{Network: f.home, By: first, Role: role}))
	v := f.visitor()
	v.get(invitation).is(http.StatusOK, "Join home", "<b>first</b>")
	v.post(invitation, "do=create&name=first&password="+password).is(http.StatusConflict, "is taken")
	v.post(invitation, "do=create&name=guest&password="+password).is(http.StatusSeeOther)
	f.visitor().get(invitation).is(http.StatusNotFound)

	client := v.send(http.MethodPost, "/oauth/register", `{"client_name":"<script>x","redirect_uris":["cursor://app/callback"]}`).find(`"client_id":"(.*?)"`)
	authorize := "/oauth/authorize?response_type=code&scope=write&code_challenge_method=S256&code_challenge=" + strings.Repeat("a", 43) + "&client_id=" + client
	v.get(authorize).is(http.StatusOK, "&lt;script&gt;x", "cursor://app", `value="read" checked`, `value="docs"`).
		lacks("<script>x", `value="write" checked`, "payroll", "diary", "elsewhere", `name="write.home" value="docs"`)
	v.get(authorize+"&redirect_uri=https://other.test/").is(http.StatusBadRequest, "not one that it registered")
	for form, status := range map[string]int{
		"network=elsewhere": 403, "network=home&host.home=diary": 400, "network=home&host.home=absent": 400,
		"network=home&hosts.home=all&write.home=docs": 400, "network=home&host.home=docs&write.home=notes": 400,
		"network=home&hosts.home=all&folder.home=theirs": 400, "network=home&hosts.home=all&duration=": 400,
	} {
		v.post(authorize, form+"&do=approve&scope=write&duration=1d").is(status, `value="write" checked`)
	}
	if got := v.post(authorize, "do=approve&network=home&duration=never").is(http.StatusSeeOther).location(); !strings.HasPrefix(got, "cursor://app/callback?code=") {
		t.Errorf("an approval leads to %s", got)
	}

	made := v.post("/agents/token", "do=create&name=script&network=home&hosts.home=all&scope=read&scope=write&write.home=notes&duration=30d")
	token := v.get(made.location()).is(http.StatusOK).find(`<code>(ias_.*?)<`)
	access := must(f.Auth.Access.Authenticate(token))
	if got, want := fmt.Sprint(access.Hosts), fmt.Sprintf("map[%d:read %d:read write]", docs, notes); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	revoke := fmt.Sprint("do=revoke&grant=", access.Grant)
	f.signedIn("first").post(agentsPath, revoke).is(http.StatusNotFound).lacks("pad/agents/script")
	v.get(agentsPath).is(http.StatusOK, "pad/agents/script", "in 30 days").lacks(token)
	v.post(agentsPath, revoke).is(http.StatusSeeOther)
	if _, err := f.Auth.Access.Authenticate(token); err == nil {
		t.Error("a revoked token works")
	}
}

func TestAFaultyRequestSendsNoStrangerToAnotherSite(t *testing.T) {
	f := newFixture(t)
	stranger := f.visitor()
	client := stranger.send(http.MethodPost, "/oauth/register", `{"redirect_uris":["https://client.test/","http://localhost/"]}`).find(`"client_id":"(.*?)"`)
	for _, c := range []struct {
		v         *visitor
		uri, want string
	}{
		{stranger, "https://client.test/", signInPath},
		{stranger, "http://localhost:9/", "http://localhost:9/?error=invalid_request"},
		{f.signedIn("first"), "https://client.test/", "https://client.test/?error=invalid_request"},
	} {
		if got := c.v.get("/oauth/authorize?response_type=code&client_id=" + client + "&redirect_uri=" + c.uri).location(); !strings.HasPrefix(got, c.want) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
