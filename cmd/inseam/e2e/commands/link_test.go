package commands

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"inseam/cmd/inseam/inseamtest"
)

// linking is a server with an owner, and an agent that may do everything.
type linking struct {
	*testing.T
	server *inseamtest.Server
	agent  *inseamtest.Agent
}

const linkPassword = "a long enough password"

func newLinking(t *testing.T) linking {
	t.Parallel()
	server := inseamtest.New(t).Serve()
	if o := server.Site.Feed(linkPassword, "user", "add", "owner", "--admin", "--password-stdin"); o.Code != 0 {
		t.Fatal(o.Stderr)
	}
	return linking{t, server, server.Agent("test", "--scopes", "search,read,write")}
}

func (l linking) start(laptop *inseamtest.Site, args ...string) *inseamtest.Process {
	return laptop.Start(append([]string{"link", l.server.URL + "/mcp", "--name", "laptop"}, args...)...)
}

func (l linking) decide(device *inseamtest.Process, button string) *inseamtest.Process {
	l.Helper()
	l.must(inseamtest.Decide(device.Await(`(http\S+/activate\S+)\s`), "owner", linkPassword, button))
	return device
}

func (l linking) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l linking) equal(got, want string) {
	l.Helper()
	if got = strings.ReplaceAll(got, "inseam://home/", ""); got != want {
		l.Errorf("got %q, want %q", got, want)
	}
}

func (l linking) hosts(field string) string {
	return l.agent.Must("hosts", nil).Get("hosts.*." + field)
}

func (l linking) await(host, state string) {
	l.Helper()
	inseamtest.Eventually(l, host+" is "+state, func() bool {
		hosts := l.agent.Must("hosts", nil)
		i := slices.Index(hosts.Strings("hosts.*.id"), host)
		return i >= 0 && hosts.Strings("hosts.*.state")[i] == state
	})
	if state == "online" {
		l.server.Site.Must("host", "sync", host)
	}
}

func (l linking) awaitHits(q string, count int) {
	l.Helper()
	inseamtest.Eventually(l, "the hits for "+q+" change", func() bool { return len(l.agent.Search(`"`+q+`"`)) == count })
}

func (l linking) listed() string {
	return l.agent.Must("list", inseamtest.Args{"prefix": ""}).Get("entries.*.address")
}

func (l linking) credential(laptop *inseamtest.Site) (c struct{ Token, Folder, Key string }) {
	files, _ := filepath.Glob(filepath.Join(laptop.Data, "links", "*", "credentials.json"))
	data, err := os.ReadFile(files[0])
	l.must(errors.Join(err, json.Unmarshal(data, &c)))
	return c
}

// behindTLS returns the URL of a reverse proxy whose certificate the laptop trusts,
// on the systems where the environment can say so.
func (l linking) behindTLS(laptop *inseamtest.Site) string {
	if runtime.GOOS != "linux" {
		return l.server.URL
	}
	proxy := httptest.NewUnstartedServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: l.server.Address})
	}})
	proxy.EnableHTTP2 = true
	proxy.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	proxy.StartTLS()
	l.Cleanup(proxy.Close)
	authority := filepath.Join(l.TempDir(), "authority.crt")
	inseamtest.WriteFile(l, authority, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw})))
	laptop.Env = []string{"SSL_CERT_FILE=" + authority}
	return proxy.URL
}

func TestALinkedDeviceIsSearchedWhileOffAndCatchesUp(t *testing.T) {
	l, laptop := newLinking(t), inseamtest.New(t)
	notes := inseamtest.Folder(t, "Notes", map[string]string{
		"stays.md": "heron", "edited.md": "badger", "deleted.md": "otter", "d/moved.md": "marten", "hidden-later.md": "vole",
		".env": "SECRET=weasel", "key.txt": "-----BEGIN PRIVATE KEY-----\nweasel", "journal/a.md": "weasel",
	})
	papers := inseamtest.Folder(t, "papers", map[string]string{"p.md": "lynx"})
	laptop.Data = filepath.Join(notes, "state")
	args := []string{notes, papers, "--exclude", "journal/"}
	device := l.decide(l.start(laptop, args...), "approve")
	l.await("notes", "online")
	l.await("papers", "online")
	l.equal(l.listed(), "notes/d/moved.md notes/deleted.md notes/edited.md notes/hidden-later.md notes/stays.md papers/p.md")
	l.agent.Fails("forbidden", "write", inseamtest.Args{"address": "notes/new.md", "content": "x"})
	if o := laptop.Run("link", l.server.URL, notes); !strings.Contains(o.Stderr, "another `inseam link` is running") {
		t.Errorf("a second link of one folder: %+v", o)
	}
	l.must(filepath.WalkDir(laptop.Data, func(path string, entry fs.DirEntry, err error) error {
		if info, _ := entry.Info(); runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		return err
	}))

	inseamtest.WriteFile(t, filepath.Join(papers, "new/deep/live.md"), "ermine")
	l.awaitHits("ermine", 1)

	device.Kill()
	l.await("notes", "offline")
	l.equal(strings.Join(l.agent.Search("badger"), " "), "notes/edited.md")
	l.equal(l.agent.Must("read", inseamtest.Args{"address": "notes/deleted.md"}).Get("text"), "otter")
	since := l.agent.Must("changes", nil).Get("next")
	inseamtest.WriteFile(t, filepath.Join(notes, "edited.md"), "beaver")
	inseamtest.WriteFile(t, filepath.Join(notes, "added.md"), "stoat")
	l.must(errors.Join(os.Remove(filepath.Join(notes, "deleted.md")), os.Rename(filepath.Join(notes, "d"), filepath.Join(notes, "e"))))

	device = l.start(laptop, args...)
	l.await("notes", "online")
	changed := l.agent.Must("changes", inseamtest.Args{"since": since}).Strings("changes.*.address")
	slices.Sort(changed)
	l.equal(strings.Join(changed, " "), "notes/added.md notes/d/moved.md notes/deleted.md notes/edited.md")
	l.equal(l.agent.Must("read", inseamtest.Args{"address": "notes/edited.md"}).Get("text"), "beaver")
	l.equal(l.agent.Must("get", inseamtest.Args{"address": "notes/d/moved.md"}).Get("record.movedTo"), "notes/e/moved.md")

	l.server.Restart()
	inseamtest.WriteFile(t, filepath.Join(notes, "later.md"), "shrew")
	l.awaitHits("shrew", 1)
	inseamtest.WriteFile(t, filepath.Join(notes, ".inseamignore"), "hidden-*\n.inseamignore\n")
	l.awaitHits("vole", 0)
	l.agent.Fails("not_found", "get", inseamtest.Args{"address": "notes/hidden-later.md"})
	l.awaitHits("weasel", 0)
	l.equal(l.hosts("id"), "notes pad papers")
	device.Stop()
	if strings.Contains(device.Output(), "/activate") {
		t.Error("it asked for approval again")
	}
}

func TestADevicesPhotoHasTheRecordThatALocalOneHas(t *testing.T) {
	l, laptop := newLinking(t), inseamtest.New(t)
	photo := "\x89PNG\r\n\x1a\n" + strings.Repeat("\x00\x01", 1<<20)
	photos := inseamtest.Folder(t, "photos", map[string]string{"a.png": photo})
	l.decide(l.start(laptop, photos), "approve")
	l.await("photos", "online")
	l.server.Site.Must("host", "add", "folder", "local", photos)
	l.await("local", "online")
	far, near := l.agent.Must("get", inseamtest.Args{"address": "photos/a.png"}), l.agent.Must("get", inseamtest.Args{"address": "local/a.png"})
	for _, field := range []string{"etag", "mime", "size", "reason"} {
		l.equal(far.Get("record."+field), near.Get("record."+field))
	}
	l.server.Site.Must("host", "set", "photos", "--keep-originals")
	l.await("photos", "online")
	l.equal(l.agent.Must("get", inseamtest.Args{"address": "photos/a.png"}).Get("record.content"), fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(photo))))
}

func TestAWritableDeviceTakesChangesUntilItIsRevoked(t *testing.T) {
	l, laptop := newLinking(t), inseamtest.New(t)
	notes := inseamtest.Folder(t, "notes", map[string]string{"a.md": "one\r\n", "b.md": "two", ".gitignore": "private/\n"})
	device := l.decide(l.start(laptop, notes, "--writable"), "approve")
	l.await("notes", "online")
	onDisk := func(path string) string {
		data, _ := os.ReadFile(filepath.Join(notes, path))
		return string(data)
	}
	large := strings.Repeat("a line about kestrels\n", 150_000)
	l.agent.Must("write", inseamtest.Args{"address": "notes/new/c.md", "content": large})
	l.agent.Must("edit", inseamtest.Args{"address": "notes/new/c.md", "append": "end"})
	l.agent.Must("edit", inseamtest.Args{"address": "notes/a.md", "find": "one", "replace": "uno"})
	l.agent.Must("move", inseamtest.Args{"address": "notes/a.md", "to": "notes/d/a.md"})
	l.agent.Must("delete", inseamtest.Args{"address": "notes/b.md"})
	l.equal(onDisk("a.md")+onDisk("b.md")+onDisk("d/a.md"), "uno\r\n")
	if onDisk("new/c.md") != large+"end" {
		t.Error("the large file is not what was written")
	}
	l.agent.Fails("forbidden", "write", inseamtest.Args{"address": "notes/private/x.md", "content": "x"})
	l.agent.Fails("forbidden", "move", inseamtest.Args{"address": "notes/d/a.md", "to": "notes/private/a.md"})
	id := l.agent.Must("get", inseamtest.Args{"address": "notes/d/a.md"}).Get("record.id")

	device.Stop()
	l.await("notes", "offline")
	l.agent.Fails("unavailable", "write", inseamtest.Args{"address": "notes/x.md", "content": "x"})
	device = l.start(laptop, notes)
	l.await("notes", "online")
	l.equal(l.hosts("writable"), "false true")
	l.server.Site.Must("host", "set", "notes", "--writable")
	l.agent.Fails("forbidden", "write", inseamtest.Args{"address": "notes/x.md", "content": "x"})

	l.server.Site.Must("token", "revoke", "laptop")
	if code := device.Wait(); code != 4 || !strings.Contains(device.Output(), "revoked") {
		t.Errorf("exit code %d after a revocation", code)
	}
	l.await("notes", "offline")
	l.decide(l.start(laptop, notes), "approve")
	l.await("notes", "online")
	l.equal(l.hosts("id")+" "+l.hosts("writable"), "notes pad false true")
	l.equal(l.agent.Must("get", inseamtest.Args{"address": "notes/d/a.md"}).Get("record.id"), id)
}

func TestADevicesLaterRulesRemoveWhatWasDeleted(t *testing.T) {
	l, laptop := newLinking(t), inseamtest.New(t)
	content := map[string]string{"by-flag/a.md": "one", "d/by-file.md": "two", "stays.md": "three"}
	notes := inseamtest.Folder(t, "notes", content)
	// It hides itself, so no listing shows that it changes.
	inseamtest.WriteFile(t, filepath.Join(notes, "d/.inseamignore"), ".inseamignore\n")
	device := l.decide(l.start(laptop, notes, "--writable"), "approve")
	l.await("notes", "online")
	for path := range content {
		l.agent.Must("delete", inseamtest.Args{"address": "notes/" + path})
	}
	l.must(os.RemoveAll(filepath.Join(notes, "by-flag")))
	device.Stop()
	l.await("notes", "offline")

	l.start(laptop, notes, "--writable", "--exclude", "by-flag/")
	l.await("notes", "online")
	l.agent.Fails("not_found", "get", inseamtest.Args{"address": "notes/by-flag/a.md"})
	etag := l.agent.Must("get", inseamtest.Args{"address": "notes/d/by-file.md"}).Get("record.versions.0.etag")

	inseamtest.WriteFile(t, filepath.Join(notes, "d/.inseamignore"), ".inseamignore\nby-file.md\n")
	l.await("notes", "online")
	l.agent.Fails("not_found", "read", inseamtest.Args{"address": "notes/d/by-file.md", "version": etag})
	l.equal(l.agent.Must("get", inseamtest.Args{"address": "notes/stays.md"}).Get("record.versions.*.size"), "5")
}

func TestALinkReachesOnlyItsOwnHosts(t *testing.T) {
	l, first, second := newLinking(t), inseamtest.New(t), inseamtest.New(t)
	notes := inseamtest.Folder(t, "notes", map[string]string{"a.md": "one"})
	denied := l.decide(l.start(inseamtest.New(t), notes), "deny")
	device := l.decide(l.start(first, notes), "approve")
	l.await("notes", "online")
	l.decide(second.Start("link", l.behindTLS(second), notes, "--name", "laptop"), "approve")
	l.await("laptop-notes", "online")
	own, other := l.credential(first), l.credential(second)
	for name, c := range map[string]struct{ token, folder, key, writable, want string }{
		"its own folder":       {own.Token, own.Folder, own.Key, "false", "204 notes/"},
		"another device's key": {own.Token, own.Folder, other.Key, "false", "204 notes/"},
		"another folder":       {own.Token, "/etc", own.Key, "false", "401 "},
		"writing":              {own.Token, own.Folder, own.Key, "true", "401 "},
		"an agent's token":     {l.agent.Token, own.Folder, own.Key, "false", "401 "},
		"no key":               {own.Token, own.Folder, "", "false", "400 "},
	} {
		r, _ := http.NewRequest(http.MethodGet, l.server.URL+"/link", nil)
		r.Header.Set("Authorization", "Bearer "+c.token)
		r.Header.Set("Inseam-Offer", url.Values{"protocol": {"3"}, "folder": {c.folder}, "key": {c.key}, "writable": {c.writable}}.Encode())
		reply, err := http.DefaultClient.Do(r)
		l.must(err)
		reply.Body.Close()
		l.equal(name+": "+reply.Status[:4]+reply.Header.Get("Inseam-Host"), name+": "+c.want)
	}
	if _, err := l.server.WithToken(own.Token).Try("hosts", nil); err == nil || !strings.Contains(err.Error(), "401") {
		t.Errorf("a device's token at /mcp gives %v", err)
	}
	if code := denied.Wait(); code != 4 || !strings.Contains(denied.Output(), "denied") {
		t.Errorf("exit code %d after a denial", code)
	}

	l.server.Site.Must("host", "remove", "notes")
	if code := device.Wait(); code != 4 || !strings.Contains(device.Output(), "removed") {
		t.Errorf("exit code %d after its host was removed", code)
	}
	l.start(first, notes).Await("/activate")
	l.equal(l.hosts("id"), "laptop-notes pad")
}

func TestLinkRefusesWhatCannotWork(t *testing.T) {
	t.Parallel()
	laptop, notes := inseamtest.New(t), inseamtest.Folder(t, "notes", map[string]string{"a.md": ""})
	server := inseamtest.New(t).Serve().URL
	for want, args := range map[string][]string{
		"URL first":        {notes, server},
		"then the folders": {"Notes", server},
		"is a file":        {server, filepath.Join(notes, "a.md")},
		"cannot be linked": {server, filepath.Join(notes, "missing")},
		"no valid pattern": {server, notes, "--exclude", "[a"},
	} {
		if o := laptop.Run(append([]string{"link"}, args...)...); o.Code == 0 || !strings.Contains(o.Stderr, want) {
			t.Errorf("link %q: %+v, want %q", args, o, want)
		}
	}
}
