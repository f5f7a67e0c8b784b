package web

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"inseam/api/ops"
)

func contents(dir string) string {
	found := texts{}
	for _, entry := range must(os.ReadDir(dir)) {
		found[entry.Name()] = string(must(os.ReadFile(filepath.Join(dir, entry.Name()))))
	}
	return fmt.Sprint(found)
}

func TestEveryKindOfChangeIsUndone(t *testing.T) {
	f := newFixture(t)
	dir := f.host("notes", texts{"a.md": "one\r\ntwo\r\n", "b.md": "bee", "c.md": "sea", "d.md": "dee"})
	before, agent, ctx := contents(dir), f.agent("scribe"), t.Context()
	must(f.Ops.Finder.Search(ctx, agent, ops.SearchInput{Q: "<bee>"}))
	must(f.Ops.Writer.Edit(ctx, agent, ops.EditInput{Address: "notes/a.md", Find: new("two"), Replace: new("<three>")}))
	must(f.Ops.Writer.Write(ctx, agent, ops.WriteInput{Address: "notes/b.md", Content: new("wasp")}))
	must(f.Ops.Writer.Write(ctx, agent, ops.WriteInput{Address: "notes/new.md", Content: new("fresh")}))
	must(f.Ops.Writer.Move(ctx, agent, ops.MoveInput{Address: "notes/c.md", To: "notes/moved.md"}))
	must(f.Ops.Writer.Delete(ctx, agent, ops.DeleteInput{Address: "notes/d.md"}))
	v, other := f.signedIn("first"), f.member("second")
	v.get(activityPath).is(http.StatusOK, "&lt;bee&gt;", "</b> edited", "</b> overwrote", "</b> created", "</b> moved", "</b> deleted")
	if to := v.get("/document?address=notes/c.md").location(); !strings.Contains(to, "moved.md") {
		t.Errorf("a moved document's page leads to %q", to)
	}
	v.get("/document?address=notes/d.md").is(http.StatusOK, "was deleted", "Deleted by <bdi>scribe")
	changes := v.get(activityPath + "?only=changes").lacks("&lt;bee&gt;").all(`name="change" value="(.*?)"`)
	if len(changes) != 5 {
		t.Fatalf("%d changes can be undone", len(changes))
	}
	v.get(activityPath+"/"+changes[4]).is(http.StatusOK, "<del>two</del>", "<ins>&lt;three&gt;</ins>")
	for _, id := range changes {
		other.post(activityPath, "do=undo&change="+id).is(http.StatusNotFound)
		v.post(activityPath, "do=undo&change="+id).is(http.StatusSeeOther)
		v.post(activityPath, "do=undo&change="+id).is(http.StatusConflict, "undone already")
	}
	if after := contents(dir); after != before {
		t.Errorf("got %q, want %q", after, before)
	}
}

func TestUndoNeverOverwritesLaterWork(t *testing.T) {
	f := newFixture(t)
	dir := f.host("notes", texts{"a.md": "first", "b.md": "bee"})
	agent := f.agent("scribe")
	must(f.Ops.Writer.Write(t.Context(), agent, ops.WriteInput{Address: "notes/a.md", Content: new("second")}))
	must(f.Ops.Writer.Delete(t.Context(), agent, ops.DeleteInput{Address: "notes/b.md"}))
	v := f.signedIn("first")
	changes := v.get(activityPath).all(`name="change" value="(.*?)"`)
	// These are saved on the host, and not synced yet.
	for _, name := range []string{"a.md", "b.md"} {
		check(os.WriteFile(filepath.Join(dir, name), []byte("by hand"), 0o600))
	}
	for _, id := range changes {
		v.post(activityPath, "do=undo&change="+id).is(http.StatusConflict, "has changed since")
	}
	if got := contents(dir); len(changes) != 2 || got != "map[a.md:by hand b.md:by hand]" {
		t.Errorf("after undoing %d changes the files are %s", len(changes), got)
	}

	const page = "/document?address=notes/a.md"
	old := v.follow(v.get(page), ">From ").is(http.StatusOK, "an earlier version", ">first<")
	v.follow(old, ">What changed").is(http.StatusOK, "<del>first</del>")
	v.post(page, "do=restore&version="+old.find(`name="version" value="(.*?)"`)+"&present="+old.find(`name="present" value="(.*?)"`)).is(http.StatusSeeOther)
	v.get(page).is(http.StatusOK, ">first<", "Replaced by <bdi>first")
}

func TestANewDocumentThatMovedOnIsNotShownAsUndone(t *testing.T) {
	f := newFixture(t)
	agent := f.agent("scribe")
	must(f.Ops.Writer.Write(t.Context(), agent, ops.WriteInput{Address: "pad/a.md", Content: new("fresh")}))
	must(f.Ops.Writer.Move(t.Context(), agent, ops.MoveInput{Address: "pad/a.md", To: "pad/b.md"}))
	f.signedIn("first").get(activityPath).is(http.StatusOK, "changed since").lacks(">undone<")
}

func TestADiffOfALargeDocumentHasTheRightLines(t *testing.T) {
	f := newFixture(t)
	filler := strings.Repeat("the same as ever\n", 50000)
	f.host("notes", texts{"log.txt": filler + "old\n" + filler})
	must(f.Ops.Writer.Edit(t.Context(), f.agent("scribe"), ops.EditInput{Address: "notes/log.txt", Find: new("old"), Replace: new("new\nnewer")}))
	v := f.signedIn("first")
	r := v.follow(v.get(activityPath), ">What changed").is(http.StatusOK, "2 lines added", "1 line removed").lacks("more than fits")
	if got, want := fmt.Sprint(r.all(`data-line="(\d+)"`)), "[49998 49999 50000 50001 50001 50002 50003 50004 50005]"; got != want {
		t.Errorf("got the lines %s, want %s", got, want)
	}
}

func TestADiffHasTheSameLinesWithAnyLineEnd(t *testing.T) {
	f := newFixture(t)
	files := texts{"lf.txt": "a\nold\nb\n", "crlf.txt": "a\r\nold\r\nb\r\n", "cr.txt": "a\rold\rb\r"}
	f.host("notes", files)
	agent, v := f.agent("scribe"), f.signedIn("first")
	for name := range files {
		must(f.Ops.Writer.Edit(t.Context(), agent, ops.EditInput{Address: "notes/" + name, Find: new("old"), Replace: new("new")}))
		r := v.follow(v.get(activityPath), ">What changed").is(http.StatusOK, "/"+name, "1 line added", "1 line removed")
		if got := fmt.Sprint(r.all(`data-line="(\d+)"`)); got != "[1 2 2 3]" {
			t.Errorf("%s has the lines %s", name, got)
		}
	}
}

func TestActivityPagesWithoutGaps(t *testing.T) {
	f := newFixture(t)
	agent := f.agent("reader")
	for n := range eventsPerPage + 10 {
		must(f.Ops.Finder.Search(t.Context(), agent, ops.SearchInput{Q: fmt.Sprint("q", n)}))
	}
	v := f.signedIn("first")
	first := v.get(activityPath)
	if n := len(first.all(`(q\d+)<`)) + len(v.follow(first, ` rel="next"`).all(`(q\d+)<`)); n != eventsPerPage+10 {
		t.Errorf("the pages show %d searches", n)
	}
}

// standings are the labels and buttons of the agents' changes, newest first.
func (v *visitor) standings(agent ops.Caller) string {
	return strings.Join(v.get(fmt.Sprint(activityPath, "?agent=", agent.Grant)).all(`>([^<>]+)</(?:span|button)></form>`)[1:], ", ")
}

func TestEachChangeSaysWhatBecameOfIt(t *testing.T) {
	f := newFixture(t)
	files := texts{"a.md": "ay", "b.md": "bee"}
	dir, agent, v, ctx := f.host("notes", files), f.agent("scribe"), f.signedIn("first"), t.Context()
	before := contents(dir)
	is := func(want string) {
		t.Helper()
		if got := v.standings(agent); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	must(f.Ops.Writer.Move(ctx, agent, ops.MoveInput{Address: "notes/a.md", To: "notes/c.md"}))
	must(f.Ops.Writer.Delete(ctx, agent, ops.DeleteInput{Address: "notes/c.md"}))
	must(f.Ops.Writer.Edit(ctx, agent, ops.EditInput{Address: "notes/b.md", Append: new(" one")}))
	must(f.Ops.Writer.Edit(ctx, agent, ops.EditInput{Address: "notes/b.md", Append: new(" two")}))
	is("Undo, changed since, Undo, changed since")
	v.submit(activityPath, "do=undo-picked&pick="+strings.Join(v.get(activityPath).all(`name="pick" value="(.*?)"`), "&pick=")).is(http.StatusOK, "Undone: 4 changes")
	is("undone, undone, undone, undone")
	if after := contents(dir); after != before {
		t.Errorf("got %s, want %s", after, before)
	}
	v.submit(activityPath, "do=undo&change="+v.get(activityPath).find(`name="change" value="(.*?)"`)).is(http.StatusOK, "Undone: notes/c.md is back in its place")
	is("undone, undone, undone, Undo")

	agent = f.agent("drafter")
	must(f.Ops.Writer.Write(ctx, agent, ops.WriteInput{Address: "notes/drafts/new.md", Content: new("fresh")}))
	v.submit("/hosts/home/notes/settings", "do=save&title=notes&writable=on&exclude=drafts")
	v.submit("/hosts/home/notes", "do=sync")
	is("excluded now")
	v.submit("/hosts/home/notes/settings", "do=save&title=notes")
	is("the host is read-only")
}

func TestAllThatARevokedAgentDidIsUndoneAtOnce(t *testing.T) {
	f := newFixture(t)
	files := texts{"kept.md": "one", "other.md": "one"}
	for n := range eventsPerPage + 10 {
		files[fmt.Sprint(n, ".md")] = fmt.Sprint("note ", n)
	}
	dir, rogue, ctx := f.host("notes", files), f.agent("rogue"), t.Context()
	must(f.Ops.Writer.Write(ctx, f.agent("helper"), ops.WriteInput{Address: "notes/other.md", Content: new("helped")}))
	must(f.Ops.Writer.Write(ctx, rogue, ops.WriteInput{Address: "notes/kept.md", Content: new("spoilt")}))
	check(os.WriteFile(filepath.Join(dir, "kept.md"), []byte("by hand"), 0o600))
	want := contents(dir)
	for n := range eventsPerPage + 10 {
		must(f.Ops.Writer.Delete(ctx, rogue, ops.DeleteInput{Address: fmt.Sprint("notes/", n, ".md")}))
	}
	v := f.signedIn("first")
	v.submit(agentsPath, fmt.Sprint("do=revoke&grant=", rogue.Grant))
	v.get(undoPath+"?since=2999-01-01T00:00").is(http.StatusOK, "changed nothing since")
	page := v.get(undoPath).is(http.StatusOK, "selected>rogue", "Undo 61 changes")
	form := "do=undo-agent&agent=" + page.find(`name="agent" value="(\d+)"`) + "&from=" + page.find(`name="from" value="(\d+)"`) + "&to=" + page.find(`name="to" value="(\d+)"`)
	v.submit(undoPath, form).is(http.StatusOK, "Undone: 60 changes. Not undone: 1 change.", "notes/kept.md", "has changed since")
	if got := contents(dir); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAVersionShowsItsOwnFactsAndItsOwnChange(t *testing.T) {
	f := newFixture(t)
	dir := f.host("notes", texts{"a.md": "# Old title\n"})
	must(f.Ops.Writer.Write(t.Context(), f.agent("scribe"), ops.WriteInput{Address: "notes/a.md", Content: new("# New title\n")}))
	check(os.WriteFile(filepath.Join(dir, "a.md"), []byte("# New title\nby hand\n"), 0o600))
	v := f.signedIn("first")
	page := v.get("/document?address=notes/a.md").is(http.StatusOK, "by hand")
	v.follow(page, ">From ").is(http.StatusOK, "<h1><bdi>Old title", "<span>12 B</span><span>Changed").lacks("New title")
	for _, from := range []reply{page, v.get(activityPath)} {
		v.follow(from, ">What changed").is(http.StatusOK, "<ins># New title</ins>").lacks("by hand")
	}
}
