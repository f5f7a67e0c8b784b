//go:build integration

// Package console takes a person through the console in Chromium, on the built binary.
package console

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"inseam/cmd/inseam/inseamtest"
	"inseam/cmd/inseam/inseamtest/browser"
)

type args = inseamtest.Args

// tour is one person's first hour. Each step goes on from the last.
type tour struct {
	*browser.Browser
	t              *testing.T
	server         *inseamtest.Server
	agent          *inseamtest.Agent
	notes, archive string
}

func TestFromTheFirstRunToARevokedAgent(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	if err := os.CopyFS(root, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	s := &tour{t: t, server: inseamtest.New(t).Serve(), notes: filepath.Join(root, "notes"), archive: filepath.Join(root, "archive")}
	s.Browser = browser.New(t)
	for _, step := range []func(){s.firstRun, s.addHost, s.search, s.connect, s.answerRequests, s.read, s.undo, s.confirmDeletion, s.invite, s.revoke} {
		step()
	}
}

func (s *tour) visit(path string) { s.Open(s.server.URL + path) }

// look also checks that every control has a name.
func (s *tour) look(name string) {
	s.t.Helper()
	s.Look(name)
	if s.Holds(`[...document.querySelectorAll("input:not([type=hidden]), select, textarea, button, a, progress")]
		.some(e => !e.labels?.length && !e.ariaLabel && !e.matches(":is(a, button):not(:empty)"))`) {
		s.t.Errorf("a control on the page %s has no label", name)
	}
}

func (s *tour) firstRun() {
	s.setUp()
	s.Sees("Two steps to your agent's first answer")
	s.look("first-run")
}

func (s *tour) addHost() {
	s.Press(".steps .primary")
	s.look("host-kinds")
	s.Press(`[href$="kind=folder"]`)
	s.Type("[name=location]", s.notes)
	s.Click("[name=writable]")
	s.look("host-new")
	s.Press("[value=add]")
	s.Awaits("100% searchable")
	inseamtest.WriteFile(s.t, filepath.Join(s.notes, ".env"), "KEY=1")
	inseamtest.WriteFile(s.t, filepath.Join(s.notes, "house", "torn.docx"), "PK\x03\x04torn")
	s.Awaits("torn.docx")
	s.Awaits(".env")
	s.look("host")
	if err := os.Remove(filepath.Join(s.notes, "house", "torn.docx")); err != nil {
		s.t.Fatal(err)
	}
	s.Press("[value=sync]")
	s.Press(`[href$="/settings"]`)
	s.Click(".more summary")
	s.look("host-settings")
	for _, kind := range []string{"sftp", "device"} {
		s.visit("/hosts/new?kind=" + kind)
		s.look("host-new-" + kind)
	}
}

func (s *tour) search() {
	s.visit("/search")
	s.Until(`document.activeElement.id == "q"`)
	s.Keys("radia")
	s.Until(`document.querySelectorAll(".hits mark").length >= 2 && location.search.endsWith("q=radia")`)
	s.Click(".more summary")
	s.Type("[name=without]", "gutters")
	s.Until(`document.querySelectorAll(".hits li").length == 1 && location.search.endsWith("gutters")`)
	s.look("search-filtered")
	s.Click(".more summary")
	s.Shortcut("/")
	s.Until(`document.activeElement.value == "radia"`)
	s.Keys(kb.ArrowDown)
	s.Press(".hits a:focus")
	s.Back()
	s.Keys(kb.ArrowDown)
	s.Press(".hits a:focus")
	if got := s.Text("#hit"); got != "radiators" {
		s.t.Errorf("the document opens at %q", got)
	}
	s.look("document")
}

func (s *tour) connect() {
	for _, client := range []string{"claude-desktop", "chatgpt", "vs-code", "claude-code"} {
		s.visit("/agents/connect?client=" + client)
		s.look("connect-" + client)
	}
	s.agent = s.server.Agent("Assistant", "--scopes", "search,read,write")
	s.Awaits("Assistant is approved")
	s.agent.Search("when is the boiler due")
	s.Awaits("its first call has arrived")
	s.look("connected")
}

func (s *tour) answerRequests() {
	asked := s.agent.Must("connect_host", args{"kind": "folder", "location": s.archive})
	s.Open(asked.Get("url"))
	s.look("request-add")
	s.Press("[value=add]")
	s.Awaits("100% searchable")
	if got := s.agent.Must("connect_status", args{"request": asked.Get("request")}).Get("host.id"); got != "archive" {
		s.t.Errorf("the agent learns of the host %q", got)
	}
	s.Open(s.agent.Must("disconnect_host", args{"host": "archive"}).Get("url"))
	s.look("request-remove")
	s.Press("[value=decline]")
	s.Sees("Nothing was changed")
	s.look("request-settled")
	s.visit("/search?q=boiler+service+warranty")
	s.look("search")
}

func (s *tour) read() {
	research := *s.agent
	research.Endpoint += "/research"
	s.Open(research.Must("search", args{"query": "labour"}).Get("results.0.url"))
	s.Sees("covers parts and labour")
	if !s.Holds(`document.title.startsWith("Ten-year")`) {
		s.t.Error("a document's script ran")
	}
	filler := strings.Repeat("All is quiet on the pond today.\n", 20000)
	s.agent.Must("write", args{"address": "notes/garden/pond.log", "content": filler + "A kingfisher!\n" + filler})
	s.visit("/search?q=xylophone")
	s.look("search-empty")
	s.visit("/search?q=kingfisher")
	s.Press(".hits h2 a")
	s.Until(`(top => top > 0 && top < innerHeight)(document.getElementById("hit").getBoundingClientRect().top)`)
	s.look("document-long")
	s.Type("[name=line]", "777")
	s.Keys(kb.Enter)
	s.Text(`#hit[data-line="777"]`)
	s.visit("/browse?address=notes/house/")
	s.look("browse")
	s.Press(".crumbs a:last-child")
	s.look("browse-host")
}

func (s *tour) undo() {
	s.agent.Must("read", args{"address": "notes/house/boiler.md"})
	s.agent.Must("move", args{"address": "notes/trips/lisbon.md", "to": "notes/trips/portugal.md"})
	s.agent.Must("edit", args{"address": "notes/house/boiler.md", "find": "1.2 bar", "replace": "12 bar"})
	s.visit("/activity")
	s.look("activity")
	s.Press(`.events .button[href^="/activity/"]`)
	if !strings.Contains(s.Text("del"), "1.2 bar") || !strings.Contains(s.Text("ins"), "12 bar") {
		s.t.Errorf("the diff is %s", s.Text(".diff"))
	}
	s.look("change")
	s.Press("[value=undo]")
	s.Sees("Undone")
	if text, err := os.ReadFile(filepath.Join(s.notes, "house", "boiler.md")); !strings.Contains(string(text), "1.2 bar") {
		s.t.Errorf("after the undo the file is %q (%v)", text, err)
	}
	s.Press(".lead a")
	s.Press("#versions li a")
	s.look("version")
	s.Press(`[href^="/compare"]`)
	s.look("compare")
}

func (s *tour) confirmDeletion() {
	for n := range 30 {
		inseamtest.WriteFile(s.t, filepath.Join(s.archive, "old", fmt.Sprint(n, ".txt")), fmt.Sprint("receipt ", n))
	}
	s.server.Site.Must("host", "sync", "archive")
	s.visit("/hosts")
	if err := os.Rename(filepath.Join(s.archive, "old"), filepath.Join(s.t.TempDir(), "old")); err != nil {
		s.t.Fatal(err)
	}
	s.Awaits("needs you")
	s.look("hosts")
	s.Press(".hosts a")
	s.look("host-held")
	s.Press("[value=confirm]")
	if hits := s.agent.Search("receipt"); len(hits) > 0 {
		s.t.Errorf("a confirmed deletion leaves %v", hits)
	}
}

func (s *tour) invite() {
	s.visit("/members/invite")
	s.Type("[name=note]", "The neighbours")
	s.look("invite")
	s.Press("[value=invite]")
	s.look("invited")
	s.visit("/members")
	s.Type("[name=name]", "work")
	s.Press("[value=add-network]")
	s.Click(".menu summary")
	s.Press(`.menu [href$="=home"]`)
	s.Sees("documents on 2 hosts")
	s.look("home")
	s.visit("/members")
	s.Sees("The neighbours")
	s.look("members")
	s.Press(".rows a")
	s.look("member")
}

func (s *tour) revoke() {
	s.visit("/agents")
	s.look("agents")
	s.Press("[value=revoke]")
	if _, err := s.agent.Try("hosts", args{}); err == nil || !strings.Contains(err.Error(), "401") {
		s.t.Errorf("a revoked agent gets %v", err)
	}
}
