//go:build integration

package signin

import (
	"net/url"
	"strings"
	"testing"

	"inseam/cmd/inseam/inseamtest/browser"
)

func TestSigningInAndApprovingInFirefox(t *testing.T) {
	s, b := newServerScene(t), browser.NewFirefox(t)
	signIn := func() {
		b.Type("[name=name]", "first")
		b.Type("[name=password]", password)
		b.Click("button.primary")
	}
	b.Open(s.server.Await(`(http://localhost\S+/setup/\S+)\s`))
	signIn()
	b.Awaits("you are signed in")
	b.Click("[value=sign-out]")
	b.Awaits("You are signed out")
	b.Look("sign-in")

	client := s.register(`{"client_name":"Claude","redirect_uris":["` + s.callback + `"],"grant_types":["authorization_code","urn:ietf:params:oauth:grant-type:device_code"]}`)
	// These are the verifier and challenge of RFC 7636.
	const verifier, challenge = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk", "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM"
	b.Open(s.origin + "/oauth/authorize?response_type=code&code_challenge_method=S256&code_challenge=" + challenge + "&client_id=" + client)
	signIn()
	b.Click(`[name="hosts.home"][value=some]`)
	b.Click(`[name="host.home"][value=notes]`)
	b.Look("approval")
	b.Click("[value=approve]")
	back, err := url.Parse(b.Awaits("back at the client"))
	s.ok(err)
	token := s.postForm("/oauth/token", "grant_type=authorization_code&code_verifier="+verifier+"&client_id="+client+"&code="+back.Query().Get("code"))
	s.equal(strings.Join(s.server.WithToken(token.Get("access_token")).Search("budget"), " "), plan)

	b.Open(s.origin + "/activate")
	b.Type("[name=user_code]", s.postForm("/oauth/device", "client_id="+client).Get("user_code"))
	b.Click("button.primary")
	b.Click("[value=approve]")
	b.Awaits("will go on by itself")
}
