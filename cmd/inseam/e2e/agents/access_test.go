package agents

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"inseam/cmd/inseam/inseamtest"
)

// area is a part of the server with documents whose names and words occur nowhere else.
type area struct {
	// prefix is where its documents are; mark is in their names, and word in their text.
	prefix, mark, word string
}

var areas = map[string]area{
	"shared":    {"inseam://home/shared/", "markaardvark", "wordalbatross"},
	"readonly":  {"inseam://home/readonly/", "markbuffalo", "wordbluejay"},
	"private":   {"inseam://home/private/", "markcheetah", "wordcormorant"},
	"work":      {"inseam://work/shared/", "markdolphin", "worddunlin"},
	"pad":       {"inseam://home/pad/common/", "markelephant", "wordegret"},
	"keeper":    {"inseam://home/pad/agents/keeper/", "markferret", "wordflamingo"},
	"colleague": {"inseam://home/pad/agents/colleague/", "markgiraffe", "wordgoshawk"},
}

// key is a field that only the area has.
func (a area) key() string { return "key" + strings.TrimPrefix(a.mark, "mark") }

// fill gives an area a document with fields, a link and an earlier version, a forward, a member, and a copy of what every area has.
func (a area) fill(t *testing.T, agent *inseamtest.Agent) {
	agent.Must("write", args{"address": a.prefix + a.mark + "-old.md", "content": "first " + a.word})
	agent.Must("move", args{"address": a.prefix + a.mark + "-old.md", "to": a.prefix + a.mark + ".md"})
	agent.Must("write", args{"address": a.prefix + a.mark + ".md", "content": "---\n" + a.key() + ": yes\ntags: [all]\n---\neverywhere " + a.word + " [[hub]]\n"})
	agent.Must("write", args{"address": a.prefix + a.mark + "-copy.md", "content": "everywhere alike"})
	agent.Must("write", args{"address": a.prefix + a.mark + ".mbox", "content": "From a Mon Jan  1 10:00:00 2024\nMessage-ID: <a>\nSubject: " + a.mark + "\n\neverywhere " + a.word})
	inseamtest.Eventually(t, "the mail is found", func() bool { return slices.Contains(agent.Search(a.word), a.member()) })
}

// member is the address of the one mail in an area's mbox.
func (a area) member() string {
	id := sha256.Sum256([]byte("<a>"))
	return fmt.Sprintf("%s%s.mbox!/undated-%x.eml", a.prefix, a.mark, id[:5])
}

func populatedServer(t *testing.T) *inseamtest.Server {
	site := inseamtest.New(t)
	server := site.Serve("--writable", inseamtest.Folder(t, "shared", nil), inseamtest.Folder(t, "readonly", nil))
	for _, user := range [][]string{{"first", "--admin"}, {"second", "--admin"}, {"third"}} {
		if o := site.Feed("a long password", append([]string{"user", "add", "--password-stdin"}, user...)...); o.Code != 0 {
			t.Fatal(o.Stderr)
		}
	}
	site.Must("member", "add", "second")
	site.Must("member", "add", "third", "--hosts", "readonly")
	site.Must("network", "add", "work")
	site.Must("host", "add", "folder", "private", inseamtest.Folder(t, "private", nil), "--writable", "--user", "second")
	site.Must("host", "add", "folder", "shared", inseamtest.Folder(t, "work", nil), "--writable", "--network", "work")

	const all = "--scopes=search,read,write"
	keeper, colleague := server.Agent("keeper", all), server.Agent("colleague", all, "--user=second")
	for name, agent := range map[string]*inseamtest.Agent{
		"shared": keeper, "readonly": keeper, "pad": keeper, "keeper": keeper,
		"private": colleague, "colleague": colleague, "work": server.Agent("worker", all, "--network=work"),
	} {
		areas[name].fill(t, agent)
	}
	site.Must("host", "set", "readonly", "--writable=false")
	return server
}

// grant is a token, and the areas in which each scope should hold for it.
type grant struct {
	name, flags         string
	search, read, write string
}

var grants = []grant{
	{"default", "", "shared readonly pad", "shared readonly pad", ""},
	{"everything", "--scopes=search,read,write", "shared readonly pad", "shared readonly pad", "shared pad"},
	{"no-scopes", "--scopes=", "", "", ""},
	{"search-only", "--scopes=search", "shared readonly pad", "", ""},
	{"read-only", "--scopes=read", "", "shared readonly pad", ""},
	{"write-only", "--scopes=write", "", "", "shared pad"},
	{"one-host", "--scopes=search,read,write --hosts=shared", "shared", "shared", "shared"},
	{"one-to-write", "--scopes=search,read,write --write-hosts=pad", "shared readonly pad", "shared readonly pad", "pad"},
	{"keeper", "--scopes=", "keeper", "keeper", "keeper"},
	{"other-network", "--scopes=search,read,write --network=work", "work", "work", "work"},
	{"member", "--scopes=search,read,write --user=second", "shared readonly pad private", "shared readonly pad private", "pad private"},
	{"colleague", "--scopes=search,read,write --hosts=readonly", "readonly", "readonly", ""},
	{"narrow-member", "--scopes=search,read,write --user=third", "readonly", "readonly", ""},
}

func has(list, name string) bool { return slices.Contains(strings.Fields(list), name) }

func TestEveryToolKeepsToItsGrant(t *testing.T) {
	t.Parallel()
	server := populatedServer(t)
	for _, g := range grants {
		t.Run(g.name, func(t *testing.T) {
			agent := server.Agent(g.name, strings.Fields(g.flags)...)
			checkSweepingTools(t, agent, g)
			for name, a := range areas {
				checkAddressedTools(t, agent, g, name, a)
			}
		})
	}
}

// checkSweepingTools makes the calls that name no document.
func checkSweepingTools(t *testing.T, agent *inseamtest.Agent, g grant) {
	research := *agent
	research.Endpoint += "/research"
	own := agent.Must("hosts", nil).Get("padFolder")
	agent.Must("write", args{"address": own + "gone.md", "content": "everywhere alike"})
	agent.Must("delete", args{"address": own + "gone.md"})
	everyHost := texts{"shared", "readonly", "private", "pad"}

	for _, c := range []struct {
		// scope has the areas that the reply may tell of; if complete, it must tell of them all.
		scope    string
		complete bool
		result   inseamtest.Result
	}{
		{g.search, true, agent.Must("search", args{"q": "everywhere", "topK": 100})},
		{g.search, true, agent.Must("search", args{"q": "word* mark*", "topK": 100, "hosts": everyHost})},
		{g.search, false, agent.Must("search", args{"q": "wordalbatros wordcormoran worddunli wordegre wordflaming wordgoshaw"})},
		{g.search, true, agent.Must("search", args{"sort": "newest", "topK": 100})},
		{g.search, true, agent.Must("search", args{"q": "tag:all linksto:hub", "topK": 100})},
		{g.search, false, research.Must("search", args{"query": "everywhere"})},
		{g.search, true, agent.Must("list", args{"limit": 1000})},
		{g.search, false, agent.Must("list", args{"prefix": "pad/agents/", "shallow": true})},
		{g.search, true, agent.Must("changes", args{"limit": 1000})},
		{g.search, false, agent.Must("get", args{"address": own + "gone.md", "follow": true})},
		{g.read, true, agent.Must("grep", args{"pattern": "everywhere"})},
		{g.read, false, agent.Call("grep", args{"pattern": ".", "hosts": everyHost})},
		{g.read, false, agent.Call("read", args{"address": own + "gone.md"})},
		{"", false, agent.Must("connect_host", nil)},
	} {
		for name, a := range areas {
			shown := strings.Contains(c.result.Text, a.mark)
			if allowed := has(c.scope, name); !allowed && (shown || strings.Contains(c.result.Text, a.word) || strings.Contains(c.result.Text, a.prefix)) {
				t.Errorf("%s shows in %s", name, c.result.Text)
			} else if allowed && c.complete && !shown {
				t.Errorf("%s is missing from %s", name, c.result.Text)
			}
		}
	}

	// The notes of the pad link to this name.
	agent.Must("write", args{"address": own + "hub.md", "content": "x"})
	broken := agent.Must("move", args{"address": own + "hub.md", "to": own + "spoke.md"})
	agent.Must("delete", args{"address": own + "spoke.md"})
	for name, a := range areas {
		if strings.Contains(broken.Text, a.mark) != (has(g.search, name) && strings.Contains(a.prefix, "/pad/")) {
			t.Errorf("%s in %s", name, broken.Text)
		}
	}

	hosts := agent.Must("hosts", nil)
	reached, items := len(slices.Compact(slices.Sorted(strings.FieldsSeq(g.search+" "+g.read)))), 0
	for _, n := range hosts.Strings("hosts.*.items") {
		var count int
		_, _ = fmt.Sscan(n, &count)
		items += count
	}
	if items != 4*reached || strings.Contains(hosts.Text, "private") != has(g.search, "private") {
		t.Errorf("it reaches %d areas of four documents each, but hosts gives %s", reached, hosts.Text)
	}
}

// checkAddressedTools makes the calls that name a document in one area.
func checkAddressedTools(t *testing.T, agent *inseamtest.Agent, g grant, name string, a area) {
	research := *agent
	research.Endpoint += "/research"
	search, read, write := has(g.search, name), has(g.read, name), has(g.write, name)
	document, scratch := a.prefix+a.mark+".md", a.prefix+"scratch-"+g.name
	own := agent.Must("hosts", nil).Get("padFolder")
	type call struct {
		allowed bool
		agent   *inseamtest.Agent
		tool    string
		args    args
	}
	calls := []call{
		{search, agent, "get", args{"address": document}},
		{search, agent, "get", args{"address": a.prefix + a.mark + "-old.md", "follow": true}},
		{read, agent, "read", args{"address": document}},
		{read, agent, "read", args{"address": document, "raw": true}},
		{read, &research, "fetch", args{"id": document}},
		{search, agent, "get", args{"address": a.member()}},
		{read, agent, "read", args{"address": a.member()}},
		{read, agent, "read", args{"address": a.member(), "raw": true}},
		{read, agent, "read", args{"address": a.prefix + a.mark + ".mbox"}},
		{read, &research, "fetch", args{"id": a.member()}},
		{write, agent, "write", args{"address": scratch, "content": "x"}},
		{write && read, agent, "edit", args{"address": scratch, "append": "y"}},
		{write, agent, "move", args{"address": scratch, "to": scratch + "-moved"}},
		{write, agent, "delete", args{"address": scratch + "-moved"}},
	}
	if strings.Contains(a.prefix, "/pad/") && (!read || !write) {
		calls = append(calls, call{false, agent, "move", args{"address": document, "to": own + "taken.md"}})
	}
	if r := agent.Must("search", args{"q": a.key() + ":yes"}); search != (r.Get("filters") != "") {
		t.Errorf("a field is known only where its document is: %s", r.Text)
	}
	for _, c := range calls {
		r := c.agent.Call(c.tool, c.args)
		if c.allowed == r.IsError || r.IsError && !strings.HasPrefix(r.Text, "forbidden: not allowed: ") || !read && strings.Contains(r.Text, a.word) {
			t.Errorf("%s %v, allowed %v: %s", c.tool, c.args, c.allowed, r.Text)
		}
		if versions := r.Get("record.versions") != ""; c.tool == "get" && c.args["address"] != a.member() && versions != (search && read && write) {
			t.Errorf("versions are for those who read and write: %s", r.Text)
		}
	}
}

func TestAHostThatIsNotGrantedLooksLikeNone(t *testing.T) {
	t.Parallel()
	server := inseamtest.New(t).Serve("--writable", inseamtest.Folder(t, "hidden", files{"a.md": "text"}), inseamtest.Folder(t, "notes", nil))
	server.Site.Must("host", "sync", "hidden")
	agent := server.Agent("test", "--scopes", "search,read,write", "--hosts", "notes")
	answers := func(host string) string {
		var all strings.Builder
		address := host + "/a.md"
		for _, c := range []struct {
			tool string
			args args
		}{
			{"search", args{"q": "text", "hosts": texts{host}}}, {"grep", args{"pattern": "text", "hosts": texts{host}}},
			{"get", args{"address": address}}, {"read", args{"address": address}}, {"list", args{"prefix": host + "/"}}, {"list", args{"prefix": host}},
			{"list", args{"prefix": host, "shallow": true}}, {"changes", args{"prefix": host + "/"}}, {"write", args{"address": address, "content": ""}},
			{"edit", args{"address": address, "append": "x"}}, {"move", args{"address": "notes/a.md", "to": address}},
			{"delete", args{"address": address}}, {"disconnect_host", args{"host": host}},
		} {
			all.WriteString(agent.Call(c.tool, c.args).Text + "\n")
		}
		return strings.ReplaceAll(all.String(), host, "HOST")
	}
	if hidden, absent := answers("hidden"), answers("absent"); hidden != absent {
		t.Errorf("not granted:\n%s\nabsent:\n%s", hidden, absent)
	}

	server.Site.Must("host", "remove", "notes")
	server.Site.Must("host", "add", "folder", "notes", inseamtest.Folder(t, "new", nil))
	expect(t, agent.Must("hosts", nil), "hosts.*.id", "pad")
	server.Site.Must("token", "revoke", "test")
	scenario{method: http.MethodPost, path: "/mcp", body: hostsCall, status: 401}.play(t, server.URL, agent.Token)
}

func TestOnlyAdminsReachTheServersDisk(t *testing.T) {
	t.Parallel()
	dir := inseamtest.Folder(t, "notes", nil)
	site := inseamtest.New(t).Serve(dir).Site
	site.Feed("a long password", "user", "add", "guest", "--password-stdin")
	site.Must("member", "add", "guest")
	refused := func(command ...string) {
		t.Helper()
		if o := site.Run(append(command, "--user", "guest")...); o.Code != 4 {
			t.Errorf("%v gave %+v", command, o)
		}
	}
	refused("host", "add", "folder", "mine", t.TempDir())
	refused("host", "set", "notes", "--title", "Mine")
	refused("host", "remove", "notes")
	if shown := site.Must("host", "show", "notes", "--user", "guest"); strings.Contains(shown, dir) {
		t.Errorf("a member sees the location:\n%s", shown)
	}
	site.Must("member", "add", "guest", "--owner")
	site.Must("host", "set", "notes", "--title", "Ours", "--user", "guest")
	refused("host", "set", "notes", "--location", t.TempDir())
	refused("host", "set", "notes", "--writable")
}
