package web

import (
	"fmt"
	"html"
	"net/http"
	"strings"
	"testing"

	"inseam/storage/model"
)

func TestOwnersInviteChangeAndRemoveMembers(t *testing.T) {
	f := newFixture(t)
	f.host("notes", texts{"a.md": "lantern one"})
	f.host("payroll", texts{"b.md": "lantern two"})
	owner, guest := f.signedIn("first"), f.visitor()
	invite := func() string {
		return owner.submit("/members/invite", "do=invite&role=member&see=notes&note=a+guest").is(http.StatusOK).find(`(/invite/[^<]+)<`)
	}
	withdrawn := invite()
	id := owner.get(membersPath).is(http.StatusOK, "a guest", "Reads notes").find(`name="invitation" value="(\d+)"`)
	owner.post(membersPath, "do=withdraw&invitation="+id).is(http.StatusSeeOther)
	guest.get(withdrawn).is(http.StatusNotFound)
	guest.post(invite(), "do=create&name=guest&password="+password).is(http.StatusSeeOther)
	guest.get("/search?q=lantern").is(http.StatusOK, "a.md").lacks("payroll")

	pages := owner.get(membersPath).all(`href="(/members/home/\d+)"`)
	guest.post(pages[1], "do=save&role=owner").is(http.StatusForbidden)
	guest.post(pages[0], "do=remove&sure=on").is(http.StatusNotFound)
	guest.post("/members/invite", "do=invite&role=owner").is(http.StatusForbidden)
	guest.post(membersPath, "do=add-network&name=mine").is(http.StatusForbidden)
	owner.post(pages[0], "do=save&role=member").is(http.StatusConflict, "the only owner")
	owner.post(pages[1], "do=save&role=member&sees=all").is(http.StatusSeeOther)
	guest.get("/search?q=lantern").is(http.StatusOK, "payroll/b.md")
	owner.post(pages[1], "do=remove").is(http.StatusBadRequest)
	owner.post(pages[1], "do=remove&sure=on").is(http.StatusSeeOther)
	guest.get("/search?q=lantern").is(http.StatusForbidden, "not a member", "Your account")
	guest.get(accountPath).is(http.StatusOK)
}

func TestTheChosenNetworkIsRememberedButFormsKeepTheirOwn(t *testing.T) {
	f := newFixture(t)
	f.host("notes", texts{"a.md": "lantern"})
	v := f.signedIn("first")
	v.get(v.post(membersPath, "do=add-network&name=work").location()).is(http.StatusOK, "everything in work", `href="/search?network=home"`)
	v.get("/search?q=lantern").is(http.StatusOK, "Nothing found")
	v.submit("/members/invite", "do=invite&network=home&role=member").is(http.StatusOK, "joins <b>home</b>")
	v.get("/hosts?network=work").is(http.StatusOK).lacks("/notes")
	v.get("/document?address=inseam://home/notes/a.md").is(http.StatusOK, "lantern")
	v.get(hostsPath).is(http.StatusOK, "/hosts/home/notes")
	f.member("second").get("/search?network=work").is(http.StatusForbidden)
}

func TestEachClientGetsItsLinesAndTheFirstCallShows(t *testing.T) {
	f := newFixture(t)
	v, endpoint := f.signedIn("first"), f.server.URL+"/mcp"
	for client, want := range (texts{
		"claude-code": "claude mcp add --transport http --scope user inseam " + endpoint, "codex": "codex mcp add inseam --url " + endpoint,
		"claude-desktop": `"--data"`, "claude-ai": "--public-url", "chatgpt": endpoint + "/research",
		"cursor": "cursor://anysphere.cursor-deeplink/mcp/install?name=inseam&config=ey", "vs-code": "vscode:mcp/install?%7B%22name%22",
	}) {
		if r := v.get(connectPath+"?client="+client).is(http.StatusOK, "Waiting"); !strings.Contains(html.UnescapeString(r.body), want) {
			t.Errorf("%s lacks %s: %s", client, want, r.body)
		}
	}
	f.member("second").get(connectPath+"?client=claude-desktop").is(http.StatusOK, "custom connector").lacks("--data")
	f.agent("scout")
	v.get(connectPath).is(http.StatusOK, "scout</bdi></b> is connected")
}

func TestAMembersRightsAreShownAsTheyHold(t *testing.T) {
	f := newFixture(t)
	f.host("notes", nil)
	owner, member := f.signedIn("first"), f.member("second")
	id := must(f.Auth.People.Named("second")).ID
	must(f.Store.PutHost(t.Context(), model.Host{Network: f.home, Name: "theirs", Kind: "webdav", Owner: id, Shared: true}))
	page := fmt.Sprint("/members/home/", id)
	owner.get(page).is(http.StatusOK, "disabled>theirs", `name="write" value="pad" checked`).lacks(`name="see" value="notes" checked`)
	const rights = "eads notes, theirs, and writes to no host"
	owner.submit(page, "do=save&role=member&see=notes&write=pad").is(http.StatusOK, "second r"+rights, "R"+rights)
	member.get(membersPath).is(http.StatusOK, rights)
}

func TestAUsedInvitationIsNotCalledWithdrawn(t *testing.T) {
	f := newFixture(t)
	owner := f.signedIn("first")
	link := owner.submit("/members/invite", "do=invite&role=member&sees=all").find(`(/invite/[^<]+)<`)
	id := owner.get(membersPath).find(`name="invitation" value="(\d+)"`)
	f.visitor().submit(link, "do=create&name=guest&password="+password)
	owner.post(membersPath, "do=withdraw&invitation="+id).is(http.StatusConflict, "no longer open", "<bdi>guest")
}

func TestANewTokenIsForTheChosenNetworkAndReachesSomething(t *testing.T) {
	v := newFixture(t).signedIn("first")
	v.submit(membersPath, "do=add-network&name=work")
	v.get("/agents/token").is(http.StatusOK, `name="network" value="work" checked`)
	const form = "do=create&name=script&network=work&duration=never"
	v.post("/agents/token", form+"&scope=read&hosts.work=some").is(http.StatusBadRequest, "Pick at least one host")
	v.post("/agents/token", form+"&scope=write&hosts.work=all").is(http.StatusBadRequest, "Pick a host that it may write to")
	v.submit("/agents/token", form).is(http.StatusOK, "only its own pad folder")
}
