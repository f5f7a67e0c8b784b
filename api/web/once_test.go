package web

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gorilla/mux"
	"github.com/pquerna/otp/totp"

	"inseam/api/ops"
	"inseam/oauth/identity"
	"inseam/storage"
)

// sending is a form that a visitor is about to send, and a text of the page that follows.
type sending struct {
	by               *visitor
	path, form, sees string
}

// everyForm readies each form that changes something. A step may use what earlier ones left.
func everyForm(f *fixture) []func() sending {
	ctx, first := f.t.Context(), f.Auth.People.FirstOwner()
	dir := f.host("notes", texts{"a.md": "one", "b.md": "bee"})
	v, guest, agent := f.signedIn("first"), f.visitor(), f.agent("scribe")
	plain := func(path, form, sees string) func() sending {
		return func() sending { return sending{v, path, form, sees} }
	}
	edit := func(text string) string {
		must(f.Ops.Writer.Edit(ctx, agent, ops.EditInput{Address: "notes/a.md", Append: &text}))
		return must(f.Ops.Activity.List(ctx, first, storage.AuditQuery{ChangesOnly: true, Limit: 1}))[0].ID
	}
	invite := func(network string) string {
		n := f.Store.Directory().NetworkNamed(network)
		return must(f.Auth.Invitations.Invite(ctx, identity.Invitation{Network: n.ID, By: first.ID}))
	}
	guestPage := func() string { return fmt.Sprint("/members/home/", must(f.Auth.People.Named("guest")).ID) }
	client := v.send(http.MethodPost, "/oauth/register", `{"redirect_uris":["`+f.server.URL+`/agents"],"grant_types":["authorization_code","urn:ietf:params:oauth:grant-type:device_code"]}`).find(`"client_id":"(.*?)"`)
	authorize := "/oauth/authorize?response_type=code&code_challenge_method=S256&code_challenge=" + strings.Repeat("a", 43) + "&client_id=" + client
	activate := func() string {
		return "/activate?user_code=" + f.visitor().send(http.MethodPost, "/oauth/device", "client_id="+client).is(http.StatusOK).find(`"user_code":"(.*?)"`)
	}
	disconnect := func() string {
		return must(f.Ops.Requests.DisconnectHost(ctx, f.agent("asker"), ops.DisconnectInput{Host: "asked"})).URL
	}
	const terms, current = "&network=home&hosts.home=all&scope=read&duration=never", "&current=" + password
	key := must(identity.TOTPKey(first, ""))
	code := func(later time.Duration) string { return must(totp.GenerateCode(key.Secret(), time.Now().Add(later))) }
	return []func() sending{
		plain("/hosts/new", "do=add&kind=folder&title=More&location="+url.QueryEscape(f.folder(nil)), "Added."),
		plain("/hosts/home/more", "do=sync", "Synced."),
		plain("/hosts/home/more/settings", "do=save&title=Less", "Saved."),
		plain("/hosts/home/more/remove", "do=remove", "The host is removed."),
		func() sending {
			asked := must(f.Ops.Requests.ConnectHost(ctx, agent, ops.ConnectInput{}))
			return sending{v, asked.URL, "do=add&kind=folder&title=Asked&location=" + url.QueryEscape(f.folder(nil)), "Added."}
		},
		func() sending { return sending{v, disconnect(), "do=decline", "Nothing was changed"} },
		func() sending { return sending{v, disconnect(), "do=remove", "The host is removed."} },
		func() sending { return sending{v, activityPath, "do=undo&change=" + edit(" two"), "Undone"} },
		func() sending {
			id := edit(" three")
			return sending{v, activityPath + "/" + id, "do=undo&change=" + id, "Undone"}
		},
		func() sending {
			return sending{v, activityPath, "do=undo-picked&pick=" + edit(" a") + "&pick=" + edit(" b"), "Undone: 2 changes"}
		},
		func() sending {
			from := f.Store.Now().UnixNano()
			edit(" c")
			return sending{v, undoPath, fmt.Sprint("do=undo-agent&agent=", agent.Grant, "&from=", from, "&to=", f.Store.Now().UnixNano()), "Undone: 1 change"}
		},
		func() sending {
			edit(" four")
			r := must(f.Ops.Reader.Get(ctx, agent, ops.GetInput{Address: "notes/a.md"})).Record
			return sending{v, "/document?address=notes/a.md", "do=restore&version=" + r.Versions[0].ETag + "&present=" + r.ETag, "Restored"}
		},
		func() sending {
			for n := range 30 {
				must(f.Ops.Writer.Write(ctx, agent, ops.WriteInput{Address: fmt.Sprintf("notes/old/%d.md", n), Content: new(fmt.Sprint(n))}))
			}
			check(os.RemoveAll(filepath.Join(dir, "old")))
			v.post("/hosts/home/notes", "do=sync").is(http.StatusConflict)
			return sending{v, "/hosts/home/notes", "do=confirm", "Confirmed."}
		},
		plain("/agents/token", "do=create&name=script"+terms, "ias_"),
		func() sending { return sending{v, agentsPath, fmt.Sprint("do=revoke&grant=", agent.Grant), "Revoked."} },
		plain(authorize, "do=approve"+terms, "Agents"),
		plain(authorize, "do=deny", "Agents"),
		func() sending { return sending{v, activate(), "do=approve" + terms, "Approved"} },
		func() sending { return sending{v, activate(), "do=deny", "Denied"} },
		plain(membersPath, "do=add-network&name=work", "the new network"),
		plain("/members/invite", "do=invite&network=home&role=member", identity.InvitePath),
		func() sending {
			open := must(f.Auth.Invitations.Open(f.home))
			if len(open) != 1 {
				f.t.Errorf("%d invitations are open", len(open))
			}
			return sending{v, membersPath, fmt.Sprint("do=withdraw&network=home&invitation=", open[0].ID), "Withdrawn."}
		},
		func() sending {
			return sending{guest, invite("home"), "do=create&name=guest&password=" + password, "Welcome."}
		},
		func() sending { return sending{guest, invite("work"), "do=join", "everything in work"} },
		func() sending { return sending{v, guestPage(), "do=save&role=member&sees=all", "Saved."} },
		func() sending { return sending{v, guestPage(), "do=remove&sure=on", "no longer a member"} },
		func() sending {
			return sending{guest, accountPath, "do=password&password=another+one" + current, "Your password is changed"}
		},
		func() sending {
			link := must(f.Auth.Logins.ResetLink(ctx, must(f.Auth.People.Named("guest")).ID))
			return sending{guest, link, "do=set&password=" + password, "Your password is set"}
		},
		plain(accountPath, "do=sign-out-others", "other browsers are signed out"),
		plain(accountPath, "do=sign-out", "You are signed out."),
		plain(signInPath, "do=password&name=first&password="+password, "Sign out"),
		func() sending {
			return sending{v, accountPath + "/authenticator", "do=enable&secret=" + key.Secret() + "&code=" + code(0) + current, "recovery codes"}
		},
		func() sending {
			other := f.visitor()
			half := other.post(signInPath, "do=password&name=first&password="+password).find(`name="half" value="(.*?)"`)
			return sending{other, signInPath, "do=code&half=" + half + "&code=" + code(30*time.Second), "Sign out"}
		},
		plain(accountPath, "do=remove-totp"+current, "no longer asks for a code"),
	}
}

// needAuthenticator are sent twice by the browser tests, which have one.
var needAuthenticator = []string{"passkey", "begin-passkey", "remove-passkey"}

func TestEveryFormActsOnceHoweverOftenItIsSent(t *testing.T) {
	f := newFixture(t)
	site, router, untried := New(f.Config), mux.NewRouter(), map[string]bool{}
	site.Mount(router)
	for _, p := range site.pages {
		for action := range p.actions {
			untried[p.path+" "+action] = !slices.Contains(needAuthenticator, action)
		}
	}
	events := func() int {
		return len(must(f.Store.Activity(t.Context(), storage.AuditQuery{Person: f.Auth.People.FirstOwner().ID, ChangesOnly: true, Limit: 1000})))
	}
	for _, ready := range everyForm(f) {
		s := ready()
		fields := must(url.ParseQuery(s.form))
		fields.Set(tokenField, s.by.formToken())
		var match mux.RouteMatch
		router.Match(&http.Request{Method: http.MethodPost, URL: must(url.Parse(s.path))}, &match)
		name := must(match.Route.GetPathTemplate()) + " " + fields.Get("do")
		delete(untried, name)

		// A double click sends two at once, and a later click or a reload one more.
		replies, before := make([]reply, 3), events()
		var clicks sync.WaitGroup
		for n := range 2 {
			clicks.Go(func() { replies[n] = s.by.send(http.MethodPost, s.path, fields.Encode()) })
		}
		clicks.Wait()
		replies[2] = s.by.send(http.MethodPost, s.path, fields.Encode())
		for _, r := range replies {
			if r.status != http.StatusSeeOther || r.location() != replies[0].location() {
				t.Fatalf("%s leads to %q, and then with %d to %q: %s", name, replies[0].location(), r.status, r.location(), r.find(`role="alert">(.*?)<`))
			}
		}
		if n := events() - before; n > max(len(fields["pick"]), 1) {
			t.Errorf("%s left %d events", name, n)
		}
		s.by.land(replies[2]).is(http.StatusOK, s.sees).lacks(`role="alert">`)
	}
	for name, missed := range untried {
		if missed {
			t.Errorf("the form %s was not sent", name)
		}
	}
}

func TestAResultSurvivesAReloadInItsOwnSessionAlone(t *testing.T) {
	f := newFixture(t)
	v := f.signedIn("first")
	const form = "do=create&name=script&network=home&hosts.home=all&scope=read&duration=never"
	page := v.post("/agents/token", form).location()
	token := v.get(page).is(http.StatusOK, "Authorization: Bearer ias_").find(`<code>(ias_.*?)<`)
	v.get(page).is(http.StatusOK, token)
	f.signedIn("first").get(page).is(http.StatusNotFound).lacks(token)
	// The same fields on a page that was opened anew are a new wish.
	v.submit("/agents/token", form).is(http.StatusOK, "ias_").lacks(token)
}

func TestAFormFromAnEarlierSignInSaysThatItDidNothing(t *testing.T) {
	f := newFixture(t)
	v := f.signedIn("first")
	stale := url.Values{"do": {"revoke"}, "grant": {fmt.Sprint(f.agent("scribe").Grant)}, tokenField: {v.formToken()}}.Encode()
	v.submit(accountPath, "do=sign-out")
	v.land(v.send(http.MethodPost, agentsPath, stale)).is(http.StatusOK, "nothing was done")
	v.submit(signInPath, "do=password&name=first&password="+password)
	v.send(http.MethodPost, agentsPath, stale).is(http.StatusForbidden, "nothing was done", "Revoke scribe")
}
