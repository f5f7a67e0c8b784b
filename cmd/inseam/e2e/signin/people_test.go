//go:build integration

package signin

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"
)

func TestTheOwnerSetsUpByThePrintedLink(t *testing.T) {
	s := newScene(t)
	link := s.server.Await(`(http://localhost\S+/setup/\S+)\s`)
	s.Open(link)
	s.Look("setup")
	s.signIn()
	s.Sees("you are signed in")
	s.Open(link)
	s.Sees("This link was used")
	s.Look("error")

	s.server.Site.Must("network", "add", "work")
	client := s.register(`{"client_name":"Claude","redirect_uris":["` + s.callback + `"]}`)
	s.Open(s.origin + "/oauth/authorize?response_type=code&code_challenge_method=S256&code_challenge=" + strings.Repeat("a", 43) + "&client_id=" + client)
	s.Look("approval")
	s.Press("[value=deny]")
	if !strings.HasPrefix(s.Location(), s.callback+"?error=access_denied") {
		t.Errorf("a denial led to %s", s.Location())
	}

	s.Open(s.origin + "/agents/token")
	s.Type("[name=name]", "script")
	s.Click(`[name="hosts.home"][value=some]`)
	s.Click(`[name="host.home"][value=notes]`)
	s.Look("token-new")
	s.Press("button.primary")
	s.Look("token-made")
	tried, err := exec.Command("sh", "-c", s.Text(".field + .field code")).Output()
	if !strings.Contains(string(tried), "notes") {
		t.Errorf("the line to try gives %s (%v)", tried, err)
	}
	s.equal(strings.Join(s.server.WithToken(s.Text(".copy code")).Search("budget"), " "), plan)
}

func TestSigningInWithTOTPAndAPasskey(t *testing.T) {
	s := newScene(t)
	s.addOwner()
	s.AddAuthenticator()
	s.Open(s.origin + "/account/authenticator")
	s.Look("sign-in")
	s.signIn()
	s.Look("authenticator")
	secret := s.Text(".copy code")
	code := func(later time.Duration) string {
		code, err := totp.GenerateCode(secret, time.Now().Add(later))
		s.ok(err)
		return code
	}
	s.Type("[name=current]", password)
	s.Type("[name=code]", code(0))
	s.Press("button.primary")
	s.Look("recovery")
	recovery := strings.Fields(s.Text(".copy code"))
	s.Reload()
	s.Sees(recovery...)
	for _, typed := range []string{code(30 * time.Second), recovery[0]} {
		s.signOut()
		s.signIn()
		s.Look("second-factor")
		s.Type("[name=code]", typed)
		s.Press("button.primary")
	}

	s.Open(s.origin + "/account")
	s.Type("[data-passkey] [name=label]", "This laptop")
	s.Type("[data-passkey] [name=current]", "not the password")
	s.Click("[data-passkey] button")
	s.equal(s.Text("[data-passkey] [role=alert]"), "That is not your current password.")
	s.Type("[data-passkey] [name=current]", password)
	s.SendTwice()
	s.Press("[data-passkey] button")
	s.Sees("The passkey is added", "Recovery codes left: 9")
	s.Look("account")
	s.signOut()
	s.server.Restart()
	s.Open(s.origin + "/account")
	s.SendTwice()
	s.Press("[data-passkey] button")
	s.Sees("This laptop", "Last used just now")
	s.SendTwice()
	s.Press("[value=remove-passkey]")
	s.Sees("The passkey is removed")
	s.signOut()
	s.Press("[data-passkey] button")
	s.Sees("That passkey was not accepted")

	s.Open(s.server.Site.Must("user", "reset", "first"))
	s.Look("reset")
	s.Type("[name=password]", password)
	s.Press("button.primary")
	s.signOut()
	s.signIn()
	s.Sees("Sign out")
}

func TestALocalClientCannotUseTheCookieThatItIsSent(t *testing.T) {
	s := newScene(t)
	s.addOwner()
	// The callback shows what the browser's cookies get it from the server.
	client := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := http.NewRequestWithContext(r.Context(), http.MethodGet, s.origin+"/account", nil)
		request.Header = r.Header.Clone()
		if response, err := http.DefaultTransport.RoundTrip(request); err == nil {
			fmt.Fprintln(w, "cookie:", strings.Contains(r.Header.Get("Cookie"), "inseam-session"), "sent to", response.Header.Get("Location"))
			_ = response.Body.Close()
		}
	}))
	defer client.Close()
	id := s.register(`{"redirect_uris":["` + strings.Replace(client.URL, "127.0.0.1", "localhost", 1) + `"]}`)
	authorize := s.origin + "/oauth/authorize?response_type=code&code_challenge_method=S256&code_challenge=" + strings.Repeat("a", 43) + "&client_id=" + id
	s.Open(authorize)
	s.signIn()
	s.Press("[value=approve]")
	s.Sees("cookie: true sent to /sign-in")
	s.Open(s.origin + "/account")
	s.Sees("Sign out")

	s.DisableScripts()
	s.Open(s.origin + "/agents")
	s.signIn()
	s.Press(`nav [href^="/hosts"]`)
	s.Press(`nav [href^="/account"]`)
	s.Sees("Sign out")
	s.Open(authorize)
	s.signIn()
	s.Press("[value=approve]")
	s.Sees("cookie: true sent to /sign-in")
}
