package agents

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"inseam/cmd/inseam/inseamtest"
)

func TestLookingAtDocuments(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("aé€🦊", 9)
	_, agent, _ := served(t, files{
		"plan.md": "# The plan\r\n\r\nquarterly budget\r\nlast line", "copy/plan.md": "# The plan\r\n\r\nquarterly budget\r\nlast line",
		"long.txt": long, "empty.txt": "", "photo.png": picture, "cafe\u0301/menu.txt": "espresso",
		"page.html": "<!DOCTYPE html><html><title>Page</title><body><p>Visible <b>words</b></p></body></html>",
	})
	t.Run("search", func(t *testing.T) {
		r := agent.Must("search", args{"q": "quarterly zzyzx", "hosts": texts{"notes", "nowhere"}})
		expect(t, r, "hits.*.host", "notes", "hits.0.title", "The plan", "unmatched.*.word", "zzyzx",
			"hosts.*.id", "notes nowhere", "hosts.*.searched", "true false", "hosts.*.items", "7 0", "hosts.0.coverage", "1", "hosts.0.reason", "")
		if len(r.Strings("hits.0.meta.alsoAt.*")) != 1 || !strings.Contains(r.Get("hits.0.snippet"), "quarterly") {
			t.Errorf("want a snippet and one copy: %s", r.Text)
		}
		expect(t, agent.Must("search", args{"q": "budget", "path": "copy/**"}), "hits.*.address", at("copy/plan.md"))
		for _, filter := range []args{{"modifiedBefore": "2001-01-01"}, {"exclude": "quarterly"}, {"offset": 1}, {"hosts": texts{"nowhere"}}} {
			filter["q"] = "budget"
			expect(t, agent.Must("search", filter), "hits", "[]")
		}
	})
	t.Run("get", func(t *testing.T) {
		expect(t, agent.Must("get", args{"address": "notes/empty.txt"}), "record.address", at("empty.txt"), "record.size", "0", "record.depth", "text",
			"record.title", "empty.txt", "record.content", "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855", "record.deleted", "")
		expect(t, agent.Must("get", args{"address": at("photo.png")}), "record.depth", "name", "record.mime", "image/png")
		expect(t, agent.Must("get", args{"address": "notes/caf\u00e9/menu.txt"}), "record.address", at("cafe\u0301/menu.txt"))
	})
	t.Run("read", func(t *testing.T) {
		expect(t, agent.Must("read", args{"address": "notes/plan.md", "line": 3, "lines": 1}), "text", "quarterly budget\r\n", "source", "index", "next", "32")
		expect(t, agent.Must("read", args{"address": "notes/plan.md", "line": 4}), "text", "last line", "truncated", "false", "next", "")
		expect(t, agent.Must("read", args{"address": "notes/long.txt", "offset": 4, "maxBytes": 5}), "text", "€", "next", "6")
		expect(t, agent.Must("read", args{"address": "notes/photo.png"}), "base64", base64.StdEncoding.EncodeToString([]byte(picture)), "source", "host", "text", "")
		expect(t, agent.Must("read", args{"address": "notes/photo.png", "offset": 1, "maxBytes": 3}), "base64", "UE5H", "next", "4")
		expect(t, agent.Must("read", args{"address": "notes/page.html", "raw": true, "maxBytes": 9}), "text", "<!DOCTYPE", "source", "index")
		if r := agent.Must("read", args{"address": "notes/empty.txt"}); !strings.Contains(r.Text, `"text":""`) {
			t.Errorf("an empty file has no empty text: %s", r.Text)
		}
		for size := 1; size <= 7; size++ {
			whole := ""
			for more := true; more; {
				r := agent.Must("read", args{"address": "notes/long.txt", "offset": len(whole), "maxBytes": size})
				whole, more = whole+r.Get("text"), r.Get("truncated") == "true"
				if more && r.Get("next") != strconv.Itoa(len(whole)) {
					t.Fatalf("next is not where the text ends: %s", r.Text)
				}
			}
			if whole != long {
				t.Errorf("parts of %d bytes make %q", size, whole)
			}
		}
	})
	t.Run("grep", func(t *testing.T) {
		first := agent.Must("grep", args{"pattern": "QUART.*GET", "ignoreCase": true, "limit": 1})
		second := agent.Must("grep", args{"pattern": "QUART.*GET", "ignoreCase": true, "after": first.Get("next")})
		expect(t, first, "matches.*.line", "3", "matches.*.text", "quarterly budget", "more", "true")
		expect(t, second, "matches.*.line", "3", "more", "false", "next", "")
		expect(t, agent.Must("grep", args{"pattern": "<b>", "literal": true}), "matches.*.address", at("page.html"))
		expect(t, agent.Must("grep", args{"pattern": "no such line"}), "matches", "[]")
	})
	t.Run("hosts", func(t *testing.T) {
		expect(t, agent.Must("hosts", nil), "hosts.*.id", "notes pad", "hosts.*.kind", "folder pad", "hosts.*.state", "online online", "hosts.*.items", "7 0",
			"hosts.*.coverage", "1 1", "hosts.*.youMayWrite", "true true", "hosts.0.counts.nameOnly", "1", "hosts.0.counts.failed", "0", "padFolder", padFolder)
	})
	t.Run("research", func(t *testing.T) {
		research := *agent
		research.Endpoint += "/research"
		id := research.Must("search", args{"query": "espresso"}).Get("results.*.id")
		expect(t, research.Must("fetch", args{"id": id}), "id", at("cafe\u0301/menu.txt"), "title", "menu.txt", "text", "espresso")
	})
	t.Run("refusals", func(t *testing.T) {
		for _, c := range []struct {
			kind, tool string
			args       args
		}{
			{"invalid", "search", nil}, {"invalid", "search", args{"q": ""}}, {"invalid", "search", args{"q": 1}},
			{"invalid", "search", args{"q": "a", "topK": 0}}, {"invalid", "search", args{"q": "a", "topK": 101}}, {"invalid", "search", args{"q": "a", "topK": 1.5}},
			{"invalid", "search", args{"q": "a", "topk": 5}}, {"invalid", "search", args{"q": "a", "hosts": "notes"}},
			{"invalid", "search", args{"q": "a", "modifiedAfter": "lately"}}, {"invalid", "search", args{"q": "a", "path": "[a"}},
			{"too_large", "search", args{"q": strings.Repeat("a", 4097)}}, {"too_large", "grep", args{"pattern": strings.Repeat("a", 4097)}},
			{"invalid", "grep", args{"pattern": "("}}, {"invalid", "grep", args{"pattern": "a", "after": "nonsense"}},
			{"invalid", "get", args{"address": "notes/../x"}}, {"invalid", "get", args{"address": "notes"}}, {"not_found", "get", args{"address": "notes/no.md"}},
			{"too_large", "get", args{"address": "notes/" + strings.Repeat("a", 4097)}},
			{"invalid", "read", args{"address": "notes/plan.md", "maxBytes": 262145}}, {"invalid", "read", args{"address": "notes/plan.md", "offset": 1e4}},
			{"invalid", "read", args{"address": "notes/plan.md", "offset": 1, "line": 1}}, {"invalid", "read", args{"address": "notes/photo.png", "line": 1}},
			{"not_found", "read", args{"address": "notes/plan.md", "version": "0"}}, {"invalid", "list", args{"limit": 1001}},
			{"invalid", "hosts", args{"all": true}}, {"invalid", "changes", args{"since": "lately"}},
			{"invalid", "write", args{"address": "notes/a.md"}}, {"invalid", "write", args{"address": "notes/a.md", "content": "", "contentBase64": ""}},
			{"invalid", "write", args{"address": "notes/a.md", "contentBase64": "*"}},
			{"invalid", "write", args{"address": "notes/a.md", "content": "", "ifMatch": "0", "ifAbsent": true}},
			{"too_large", "write", args{"address": "notes/a.md", "content": strings.Repeat("a", 16<<20+1)}},
			{"invalid", "edit", args{"address": "notes/plan.md"}}, {"invalid", "edit", args{"address": "notes/plan.md", "find": "a"}},
			{"invalid", "edit", args{"address": "notes/plan.md", "append": "a", "restore": "0"}},
			{"invalid", "move", args{"address": "notes/plan.md", "to": "pad/plan.md"}}, {"conflict", "move", args{"address": "notes/plan.md", "to": "notes/long.txt"}},
			{"not_found", "delete", args{"address": "notes/no.md"}}, {"conflict", "delete", args{"address": "notes/plan.md", "ifMatch": "0"}},
			{"invalid", "connect_host", args{"kind": "floppy"}}, {"invalid", "connect_host", args{"location": "https://me:secret@example.org/"}},
			{"not_found", "connect_status", args{"request": "x"}}, {"invalid", "disconnect_host", args{"host": "pad"}},
		} {
			agent.Fails(c.kind, c.tool, c.args)
		}
	})
}

func TestListPagesInByteOrder(t *testing.T) {
	t.Parallel()
	content := files{"a.txt": "", "a/b/c.txt": "", "a/b.txt": "", "a-b.txt": "", "z.txt": "", "cafe\u0301/x.txt": ""}
	for i := range 70 {
		content[fmt.Sprintf("many/%02d.txt", i)] = ""
	}
	_, agent, _ := served(t, content)
	agent.Must("write", args{"address": padFolder + "mine.md", "content": "mine"})
	walk := func(in args) string {
		var all []string
		for more := true; more; {
			r := agent.Must("list", in)
			page := append(r.Strings("entries.*.address"), r.Strings("folders.*")...)
			slices.Sort(page)
			all, more, in["after"] = append(all, page...), r.Get("more") == "true", r.Get("next")
			if more == (r.Get("next") == "") {
				t.Fatalf("next and more disagree: %s", r.Text)
			}
		}
		return strings.Join(all, " ")
	}
	var everything []string
	for path := range content {
		everything = append(everything, path)
	}
	slices.Sort(everything)
	for _, limit := range []int{1, 2, 1000} {
		for want, in := range map[string]args{
			at(everything...) + " " + padFolder + "mine.md":               {"prefix": ""},
			at("a-b.txt", "a.txt", "a/b.txt", "a/b/c.txt"):                {"prefix": "notes/a"},
			at("a-b.txt", "a.txt", "a/", "cafe\u0301/", "many/", "z.txt"): {"prefix": "notes/", "shallow": true},
			at("a/b.txt", "a/b/"):                                         {"prefix": at("a/"), "shallow": true},
			at("cafe\u0301/x.txt"):                                        {"prefix": "notes/caf\u00e9/"},
			"inseam://home/notes/ inseam://home/pad/":                     {"prefix": "", "shallow": true},
			"": {"prefix": "notes/nothing/"},
		} {
			if in["limit"] = limit; walk(in) != want {
				delete(in, "after")
				t.Errorf("%v gives %s", in, walk(in))
			}
		}
	}
}

func TestChangingDocuments(t *testing.T) {
	t.Parallel()
	server, agent, dir := served(t, files{"twin.md": "the same bytes"})
	cursor := agent.Must("changes", nil).Get("next")

	first := agent.Must("write", args{"address": "notes/new/a.md", "content": "alpha\n", "ifAbsent": true})
	expect(t, first, "entry.address", at("new/a.md"), "entry.created", "true", "entry.size", "6", "entry.depth", "text")
	etag, id := first.Get("entry.etag"), agent.Must("get", args{"address": "notes/new/a.md"}).Get("record.id")
	expect(t, agent.Must("search", args{"q": "alpha"}), "hits.*.address", at("new/a.md"))
	agent.Fails("conflict", "write", args{"address": "notes/new/a.md", "content": "x", "ifAbsent": true})

	expect(t, agent.Must("edit", args{"address": "notes/new/a.md", "append": "beta\n", "ifMatch": etag}), "entry.created", "false", "entry.size", "11")
	agent.Fails("conflict", "edit", args{"address": "notes/new/a.md", "append": "late", "ifMatch": etag})
	agent.Must("edit", args{"address": "notes/new/a.md", "find": "alpha\n", "replace": ""})
	expect(t, agent.Must("read", args{"address": "notes/new/a.md", "version": etag}), "text", "alpha\n", "etag", etag)

	agent.Must("move", args{"address": "notes/new/a.md", "to": "notes/b.md"})
	expect(t, agent.Must("move", args{"address": "notes/b.md", "to": "notes/c.md"}), "entry.address", at("c.md"))
	expect(t, agent.Must("get", args{"address": "notes/new/a.md"}), "record.deleted", "true", "record.movedTo", at("b.md"), "record.id", id, "record.size", "")
	expect(t, agent.Must("get", args{"address": "notes/new/a.md", "follow": true}), "record.address", at("c.md"), "record.id", id, "record.versions.*.by", "test test")
	expect(t, agent.Must("read", args{"address": "notes/new/a.md"}), "address", at("c.md"), "text", "beta\n")

	expect(t, agent.Must("delete", args{"address": "notes/c.md"}), "address", at("c.md"))
	expect(t, agent.Must("get", args{"address": "notes/new/a.md", "follow": true}), "record.address", at("c.md"), "record.deleted", "true", "record.movedTo", "")
	agent.Fails("not_found", "read", args{"address": "notes/c.md"})
	expect(t, agent.Must("edit", args{"address": "notes/c.md", "restore": etag}), "entry.etag", etag, "entry.created", "true")
	if onDisk, _ := os.ReadFile(filepath.Join(dir, "c.md")); string(onDisk) != "alpha\n" {
		t.Errorf("the restored file holds %q", onDisk)
	}

	server.Restart()
	page := agent.Must("changes", args{"since": cursor, "limit": 4})
	expect(t, page, "changes.*.change", "created modified modified moved", "changes.3.movedTo", at("b.md"), "more", "true")
	page = agent.Must("changes", args{"since": page.Get("next")})
	expect(t, page, "changes.*.change", "moved deleted created", "more", "false")
	expect(t, agent.Must("changes", args{"since": page.Get("next")}), "changes", "[]")
	expect(t, agent.Must("changes", args{"since": "2001-01-01", "prefix": "notes/tw"}), "changes.*.address", at("twin.md"))

	agent.Must("write", args{"address": "pad/twin.md", "contentBase64": base64.StdEncoding.EncodeToString([]byte("the same bytes"))})
	agent.Must("delete", args{"address": "pad/twin.md"})
	expect(t, agent.Must("get", args{"address": "pad/twin.md"}), "record.movedTo", at("twin.md"))
}

func TestAHostThatIsOffIsStillSearchedAndRead(t *testing.T) {
	t.Parallel()
	server, agent, dir := served(t, files{"plan.md": "quarterly budget", "photo.png": picture})
	server.Stop()
	if err := os.Rename(dir, dir+".away"); err != nil {
		t.Fatal(err)
	}
	server.Restart()
	if o := server.Site.Run("host", "sync", "notes"); o.Code != 1 {
		t.Errorf("syncing it gave %+v", o)
	}
	r := agent.Must("search", args{"q": "budget"})
	expect(t, r, "hits.*.address", at("plan.md"), "hosts.0.searched", "true")
	if !strings.Contains(r.Get("hosts.0.reason"), "since") {
		t.Errorf("the reason does not say since when: %s", r.Text)
	}
	expect(t, agent.Must("read", args{"address": "notes/plan.md"}), "text", "quarterly budget", "source", "index")
	expect(t, agent.Must("hosts", nil), "hosts.0.state", "offline", "hosts.0.items", "2")
	agent.Fails("unavailable", "read", args{"address": "notes/photo.png"})
	agent.Fails("unavailable", "write", args{"address": "notes/plan.md", "content": "x"})
}

func TestSearchResultsStaySmall(t *testing.T) {
	t.Parallel()
	var folders []string
	for host := range 60 {
		content := files{"other.md": "nothing here"}
		for i := 0; host < 5 && i < 4; i++ {
			content[fmt.Sprintf("projects/2026/planning/meeting-notes-%d.md", i)] =
				fmt.Sprintf("# Planning meeting %d of team %d\n\n%s", i, host, strings.Repeat("The quarterly budget was discussed at some length. ", 40))
		}
		folders = append(folders, inseamtest.Folder(t, fmt.Sprintf("host-%02d", host), content))
	}
	server := inseamtest.New(t).Serve(folders...)
	all, five := server.Agent("all"), server.Agent("five", "--hosts", "host-00,host-01,host-02,host-03,host-04")
	inseamtest.Eventually(t, "every host is synced", func() bool {
		return !slices.ContainsFunc(all.Must("hosts", nil).Strings("hosts.*.coverage"), func(c string) bool { return c != "1" })
	})
	if r := five.Must("search", args{"q": "quarterly budget"}); len(r.Strings("hits.*")) != 10 || len(r.Text) >= 9000 {
		t.Errorf("%d bytes: %s", len(r.Text), r.Text)
	}
	if err := os.RemoveAll(folders[59]); err != nil {
		t.Fatal(err)
	}
	server.Site.Run("host", "sync", "host-59")
	expect(t, all.Must("search", args{"q": "budget", "topK": 20}), "hosts.*.id", "host-00 host-01 host-02 host-03 host-04 host-59", "moreHosts", "55")
}

func TestAgentsOnlyAskToConnectHosts(t *testing.T) {
	t.Parallel()
	server, agent, _ := served(t, nil)
	asked := agent.Must("connect_host", args{"kind": "folder", "location": "/srv/papers"})
	request := asked.Get("request")
	expect(t, asked, "url", server.URL+"/requests/"+request, "kinds.*.kind", "folder")
	expect(t, agent.Must("connect_status", args{"request": request}), "state", "pending", "added", "false")
	server.Agent("other").Fails("not_found", "connect_status", args{"request": request})

	request = agent.Must("disconnect_host", args{"host": "notes"}).Get("request")
	expect(t, agent.Must("hosts", nil), "hosts.*.id", "notes pad")
	server.Site.Must("host", "remove", "notes")
	expect(t, agent.Must("connect_status", args{"request": request}), "state", "removed")
}
