package fields

import (
	"slices"
	"strings"
	"testing"

	"inseam/cmd/inseam/inseamtest"
)

var vault = files{
	"Acme.md":               "---\ntags: [client, Europe/North]\naliases: [The Firm]\nstatus: active\nauthor: Ann Lee\npassword: Xq7vLp2mZr9Tk4Wd\n---\nSee [[Plan]] and ![[logo.png]].\n",
	"Bolt.md":               "Met them today. #client/new\n\n[[the firm|them]] [up](projects/Plan.md#goals)\n",
	"tagging.md":            "How to tag a client: tag, client, tag client. `#client` `[[Plan]]`\n",
	"projects/Plan.md":      "# Plan\n\nBack to [Acme](../Acme.md), on to [[Unwritten]].\n",
	"archive/2019/Plan.md":  "# An old plan\n",
	"archive/2019/Diary.md": "[[Plan#Goals]]\n",
	"logo.png":              inseamtest.Picture,
}

func TestQuestionsAboutNotes(t *testing.T) {
	t.Parallel()
	_, agent, _ := inseamtest.Served(t, vault)
	for q, want := range map[string]string{
		"tag:client": "Acme.md Bolt.md", "tag:client -status:active": "Bolt.md", "tag:europe author:lee": "Acme.md",
		"linksto:projects/Plan.md": "Acme.md Bolt.md", "linksto:notes/archive/2019/Plan.md": "archive/2019/Diary.md",
		"linksto:Plan": "Acme.md Bolt.md archive/2019/Diary.md", "linksto:" + at("Acme.md"): "Bolt.md projects/Plan.md",
		"linksto:[[The Firm]]": "Bolt.md projects/Plan.md", "linksto:logo.png": "Acme.md", "linksto:unwritten": "projects/Plan.md",
		"linksto:inseam://home/other/Acme.md": "", "tag:client -linksto:Acme": "Acme.md", "type:picture": "logo.png",
	} {
		got := ask(t, agent, args{"q": q}).Strings("hits.*.address")
		if slices.Sort(got); strings.Join(got, " ") != at(strings.Fields(want)...) {
			t.Errorf("%s finds %v, want %s", q, got, want)
		}
	}
	expect(t, ask(t, agent, args{"q": "the firm"}), "hits.0.address", at("Acme.md"), "hits.0.meta.tags.*", "client Europe/North", "hits.0.meta.author", "Ann Lee")
	expect(t, agent.Must("get", args{"address": at("Acme.md")}), "record.fields.status.*", "active", "record.fields.password", "")
	expect(t, agent.Must("search", args{"q": "password:Xq7vLp2mZr9Tk4Wd"}), "filters", "")
}

func TestAMoveNamesTheNotesThatItBroke(t *testing.T) {
	t.Parallel()
	server, agent, _ := inseamtest.Served(t, vault)
	for _, c := range []struct{ from, to, broken string }{
		{"tagging.md", "howto.md", ""},
		{"logo.png", "pictures/logo.png", ""},
		{"pictures/logo.png", "logo2.png", "Acme.md"},
		{"projects", "work", "Bolt.md"},
		{"work/Plan.md", "work/new/Plan.md", "work/new/Plan.md"},
		{"work/new/Plan.md", "work/new/Goals.md", "Acme.md"},
		{"archive/2019", "archive/old", ""},
	} {
		expect(t, agent.Must("move", args{"address": at(c.from), "to": at(c.to)}), "brokenLinks.*", at(strings.Fields(c.broken)...), "note", "")
	}
	blind := server.Agent("blind", "--scopes", "write")
	expect(t, blind.Must("move", args{"address": at("archive/old/Plan.md"), "to": at("archive/old/Gone.md")}), "brokenLinks", "", "moreBroken", "")
	expect(t, agent.Must("search", args{"q": "linksto:" + at("archive/old/Plan.md"), "path": "archive"}), "hits.*.address", at("archive/old/Diary.md"))
}

func TestQuestionsAboutCode(t *testing.T) {
	t.Parallel()
	_, agent, _ := inseamtest.Served(t, files{
		"store.py":      "LIMIT = 3\n\nclass Store:\n    def flush_cache(self):\n        return pelican\n",
		"main.py":       strings.Repeat("store.flush_cache()\n", 9),
		"test_store.py": "def test_flush_cache():\n" + strings.Repeat("    flush_cache()\n", 9),
	})
	expect(t, ask(t, agent, args{"q": "flush_cache"}), "hits.0.address", at("store.py"), "hits.0.meta.section", "Store > flush_cache")
	expect(t, ask(t, agent, args{"q": "defines:Store.flush_cache"}), "hits.*.address", at("store.py"))
	expect(t, agent.Must("get", args{"address": at("store.py")}), "record.fields.defines.*", "LIMIT Store flush_cache", "record.outline.*.line", "3 4")
}
