package web

import (
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/net/webdav"

	"inseam/api/ops"
	"inseam/hostsync"
	"inseam/hostsync/kinds/device"
	"inseam/oauth/grant"
	"inseam/storage/model"
)

func TestAHostIsAddedChangedAndRemoved(t *testing.T) {
	f := newFixture(t)
	dir := filepath.Join(f.folder(texts{"My Notes/a.md": "otter", "My Notes/drafts/b.md": "badger", "My Notes/.env": "KEY=1", "My Notes/torn.docx": "PK\x03\x04torn"}), "My Notes")
	v := f.signedIn("first")
	v.post("/hosts/new?kind=folder", "do=add&kind=folder&title=&location="+url.QueryEscape(dir+"-typo")).is(http.StatusServiceUnavailable, "the folder is missing", `Notes-typo"`)
	page := v.post("/hosts/new?kind=folder", "do=add&kind=folder&location="+url.QueryEscape(dir)).is(http.StatusSeeOther).location()
	if page != "/hosts/home/my-notes" {
		t.Fatalf("the new host is at %s", page)
	}
	v.post(page, "do=sync").is(http.StatusSeeOther)
	v.get(page).is(http.StatusOK, "Private to you", "read-only", "<bdi>.env</bdi>", "torn.docx", ">failed<", "66% searchable")
	v.post(page+"/settings", "do=save&title=Journal&shared=on&exclude=drafts/**%0D%0A%0D%0A*.docx").is(http.StatusSeeOther)
	v.get(page+"/settings").is(http.StatusOK, "drafts/**\n*.docx", `name="shared" checked`)
	v.get("/search?q=otter+badger").is(http.StatusOK, "a.md").lacks("b.md")
	v.get(page+"/remove").is(http.StatusOK, "Remove <bdi>Journal</bdi>?")
	v.post(page+"/remove", "do=remove").is(http.StatusSeeOther)
	v.get(hostsPath).is(http.StatusOK, "No documents yet")
	must(os.Stat(filepath.Join(dir, "a.md")))
}

func TestEachKindsFormHasItsSettingsAndEchoesNoSecret(t *testing.T) {
	f := newFixture(t)
	v := f.signedIn("first")
	for _, kind := range hostsync.Kinds() {
		page, form := "/hosts/new?kind="+kind.Name, "do=add&title=&id=NOT+AN+ID&kind="+kind.Name
		for _, setting := range kind.Settings {
			v.get(page).is(http.StatusOK, `name="setting.`+setting.Name+`"`)
			form += fmt.Sprintf("&setting.%s=secret-is-%t", setting.Name, setting.Secret)
		}
		v.post(page, form).is(http.StatusBadRequest, `value="NOT AN ID"`).lacks("secret-is-true")
	}
	member := f.member("second")
	member.get("/hosts/new").is(http.StatusOK, "kind=git", "kind=device").lacks("kind=folder", "kind=rclone")
	member.post("/hosts/new", "do=add&kind=folder&location="+url.QueryEscape(f.folder(nil))).is(http.StatusForbidden)
}

func TestAHeldDeletionWaitsForItsButton(t *testing.T) {
	f := newFixture(t)
	files := texts{"stays.md": "here"}
	for n := range 30 {
		files[fmt.Sprintf("old/%d.md", n)] = fmt.Sprint("walrus ", n)
	}
	check(os.RemoveAll(filepath.Join(f.host("notes", files), "old")))
	v := f.signedIn("first")
	v.post("/hosts/home/notes", "do=sync").is(http.StatusConflict, "30 documents vanished", `value="confirm"`, "<bdi>old/29.md").lacks("inseam host")
	f.member("second").get("/hosts/home/notes").is(http.StatusOK, "30 documents vanished").lacks(`value="confirm"`)
	v.get("/search?q=walrus").is(http.StatusOK, "notes/old/", `rel="next"`)
	v.post("/hosts/home/notes", "do=confirm").is(http.StatusSeeOther)
	v.get("/search?q=walrus").is(http.StatusOK, "Nothing found")
}

func TestAnAgentsRequestsWaitForItsPerson(t *testing.T) {
	f := newFixture(t)
	agent, v, dir := f.agent("scout"), f.signedIn("first"), f.folder(nil)
	is := func(r *ops.RequestResult, want ops.RequestState) {
		t.Helper()
		if got := must(f.Ops.Requests.ConnectStatus(t.Context(), agent, ops.StatusInput{Request: r.Request})).State; got != want {
			t.Errorf("the request is %s, not %s", got, want)
		}
	}
	add := must(f.Ops.Requests.ConnectHost(t.Context(), agent, ops.ConnectInput{Kind: "folder", Location: dir}))
	f.member("second").get(add.URL).is(http.StatusNotFound)
	v.get(add.URL).is(http.StatusOK, "scout</bdi></b> asks", dir)
	is(add, ops.Pending)
	v.post(add.URL, "do=add&kind=folder&title=Found&location="+url.QueryEscape(dir)).is(http.StatusSeeOther)
	is(add, ops.Added)
	v.get(add.URL).is(http.StatusOK, "The host is added")

	agent = f.agent("scout two")
	for _, step := range []struct {
		do   string
		want ops.RequestState
	}{{"decline", ops.Declined}, {"remove", ops.Removed}} {
		remove := must(f.Ops.Requests.DisconnectHost(t.Context(), agent, ops.DisconnectInput{Host: "found"}))
		v.get(remove.URL).is(http.StatusOK, "Remove <bdi>Found")
		v.post(remove.URL, "do="+step.do).is(http.StatusSeeOther)
		is(remove, step.want)
	}
}

func TestNoAdminWidensAMembersHost(t *testing.T) {
	f, server := newFixture(t), httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	f.member("second")
	admin, member := f.Auth.People.FirstOwner(), must(f.Auth.People.Named("second"))
	must(f.Store.PutHost(t.Context(), model.Host{
		Network: f.home, Name: "cloud", Kind: "webdav", Location: server.URL + "/team", Owner: member.ID, Shared: true, Exclude: []string{"mine/"},
	}))
	unhide := ops.HostSpec{ID: "cloud", Exclude: new([]string{})}
	for _, spec := range []ops.HostSpec{unhide, {ID: "cloud", Location: server.URL}, {ID: "cloud", Writable: new(true)}} {
		if err := f.Ops.Hosts.Change(t.Context(), admin, f.home, spec); err == nil || !strings.Contains(err.Error(), "only the person who added") {
			t.Errorf("%+v gives %v", spec, err)
		}
	}
	check(f.Ops.Hosts.Change(t.Context(), admin, f.home, ops.HostSpec{ID: "cloud", Title: "Team"}))
	check(f.Auth.People.RemoveMember(t.Context(), f.home, member.ID))
	check(f.Ops.Hosts.Change(t.Context(), admin, f.home, unhide))
}

func TestSavingAHostKeepsItsCredentialUnlessAskedTo(t *testing.T) {
	f := newFixture(t)
	files := &webdav.Handler{FileSystem: webdav.Dir(f.folder(texts{"a.md": "puffin"})), LockSystem: webdav.NewMemLS()}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, given, _ := r.BasicAuth(); given != "open sesame" {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		files.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	v, form := f.signedIn("first"), "kind=webdav&title=Cloud&setting.user=me&location="+server.URL
	page := v.post("/hosts/new", form+"&do=add&setting.password=open+sesame").is(http.StatusSeeOther).location()
	v.get(page+"/settings").is(http.StatusOK, `name="setting.user" value="me"`).lacks("sesame")
	if r := v.post(page+"/settings", form+"&do=save&forget.password=on"); r.status < 400 {
		t.Errorf("a host without its password is saved with %d", r.status)
	}
	again := v.post(page+"/settings", form+"&do=save&setting.password=new+one&exclude=%5B").is(http.StatusBadRequest, "Type it again").lacks("new one")
	if again.find(`name="setting.password"[^>]*( required)`) == "" {
		t.Error("a password that was not saved may be left out")
	}
	v.post(page+"/settings", form+"&do=save&setting.password=").is(http.StatusSeeOther)
	v.post(page, "do=sync").is(http.StatusSeeOther)
	v.get("/search?q=puffin").is(http.StatusOK, "cloud/a.md")
}

func TestAHostsFormSavesNothingThatWouldNotWork(t *testing.T) {
	f := newFixture(t)
	dir := f.host("notes", texts{"a.md": "otter", "drafts/b.md": "badger", "old/c.md": "vole", "x, y.md": "stoat"})
	v, settings := f.signedIn("first"), "/hosts/home/notes/settings"
	v.post("/hosts/new?kind=folder", "do=add&kind=folder&title=Again&location="+url.QueryEscape(dir+"/drafts/..")).is(http.StatusConflict, "already")
	v.post(settings, "do=save&title=notes&exclude=drafts,+old").is(http.StatusBadRequest, "on a line of its own")
	v.post(settings, "do=save&title=notes&exclude=~/elsewhere").is(http.StatusBadRequest, "not within this host")
	v.submit(settings, "do=save&title=notes&exclude=notes/old%0Aa.md").is(http.StatusOK, "no document matches “notes/old”, so")
	v.submit(settings, "do=save&title=notes&exclude="+url.QueryEscape(filepath.Join(dir, "drafts")+"\ninseam://home/notes/old/\nx\\, y.{md,txt}"))
	v.submit("/hosts/home/notes", "do=sync")
	v.get("/search?q=otter+badger+vole+stoat").is(http.StatusOK, "a.md").lacks("b.md", "c.md", "y.md")
}

func TestFilesThatAreFoundByNameAloneAreListed(t *testing.T) {
	f := newFixture(t)
	f.host("notes", texts{"a.md": "otter", "b.bin": "\x00\x01\x02", "torn.docx": "PK\x03\x04torn"})
	v := f.signedIn("first")
	v.follow(v.get("/hosts/home/notes"), ">1</a>").is(http.StatusOK, "b.bin", "No text is read from").lacks("a.md", "torn.docx")
}

func TestAHostThatIsOffSaysSoWhereverItsDocumentsShow(t *testing.T) {
	f := newFixture(t)
	var picture strings.Builder
	check(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
	dir := f.host("notes", texts{"a.md": "otter", "dot.png": picture.String()})
	check(os.Rename(dir, filepath.Join(t.TempDir(), "unplugged")))
	v := f.signedIn("first")
	v.post("/hosts/home/notes", "do=sync").is(http.StatusServiceUnavailable, "Offline since").lacks("Z: ")
	for _, page := range []string{"/search?q=otter", "/browse?address=notes/", "/document?address=notes/a.md", "/document?address=notes/dot.png"} {
		v.get(page).is(http.StatusOK, "notes</a> is offline. This is its copy from <time")
	}
	v.get(browsePath).is(http.StatusOK, ">offline<")
	v.follow(v.get("/document?address=notes/a.md"), ">Download").is(http.StatusOK, "otter")
	v.get("/document?address=notes/dot.png").is(http.StatusOK, "until the host is back").lacks(downloadPath)
}

func TestLinkingADeviceAnswersTheRequestForOne(t *testing.T) {
	f := newFixture(t)
	agent, v := f.agent("scout"), f.signedIn("first")
	asked := must(f.Ops.Requests.ConnectHost(t.Context(), agent, ops.ConnectInput{Kind: "device", Location: "~/Papers"}))
	v.get(asked.URL).is(http.StatusOK, "inseam link "+f.server.URL+" ~/Papers")
	link := grant.Grant{Name: "laptop", Terms: grant.Terms{Person: agent.Person, Network: f.home}, Link: &grant.Link{Folders: []string{"/home/me/Papers"}}}
	must(f.Ops.Hosts.Linked(t.Context(), link, device.Offer{Folder: "/home/me/Papers"}))
	if got := must(f.Ops.Requests.ConnectStatus(t.Context(), agent, ops.StatusInput{Request: asked.Request})); !got.Added {
		t.Errorf("the request is %s", got.State)
	}
	v.get(asked.URL).is(http.StatusOK, "The host is added")
}

func TestAHostShowsItsProgressByMeaningWhileThatLasts(t *testing.T) {
	for share, want := range map[*float64]string{nil: "", new(0.437): "<small>43% searchable by meaning</small>", new(1.0): ""} {
		var got strings.Builder
		check(must(pageTemplate("hosts")).ExecuteTemplate(&got, "meaning", ops.HostInfo{Meaning: share}))
		if got.String() != want {
			t.Errorf("got %q, want %q", got.String(), want)
		}
	}
}
