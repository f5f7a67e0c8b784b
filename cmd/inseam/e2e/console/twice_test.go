//go:build integration

package console

import (
	"fmt"
	"path/filepath"
	"testing"

	"inseam/cmd/inseam/inseamtest"
)

func TestActivityKeepsUpAndUndoesNothingByAccident(t *testing.T) {
	s := newTour(t, map[string]string{"a.md": "ay", "b.md": "bee", "c.md": "sea", "d.md": "dee", "e.md": "ee"})
	s.visit("/activity")
	for _, name := range []string{"a.md", "b.md", "c.md"} {
		s.agent.Must("delete", args{"address": "notes/" + name})
	}
	s.Awaits("deleted notes/c.md")

	// The second click comes when the next page has put another Undo under the pointer.
	const newest = ".events [value=undo]"
	x, y := s.Centre(newest)
	s.Press(newest)
	s.Sees("Undone: notes/c.md is back")
	s.Holds(fmt.Sprintf(`(document.querySelector(%[3]q).style.cssText = "position: fixed; left: %[1]fpx; top: %[2]fpx",
		performance.now = () => 0, addEventListener("click", e => window.dropped = e.defaultPrevented))`, x-10, y-10, newest))
	s.ClickAt(x, y)
	s.Until("window.dropped")
	s.Reload()

	s.Click(`[name=pick][aria-label$="a.md"]`)
	s.Click(`[name=pick][aria-label$="b.md"]`)
	s.look("activity-picked")
	s.Press("[value=undo-picked]")
	s.Sees("Undone: 2 changes")
	s.agent.Must("delete", args{"address": "notes/d.md"})
	s.agent.Must("delete", args{"address": "notes/e.md"})
	inseamtest.WriteFile(t, filepath.Join(s.notes, "e.md"), "by hand")
	s.Press(`[href^="/activity/undo"]`)
	s.look("undo-agent")
	s.Press("[value=undo-agent]")
	s.Reload()
	s.Sees("Undone: 1 change. Not undone: 1 change.")
	s.look("undo-report")
	if !s.has("a.md") || !s.has("b.md") || !s.has("c.md") || !s.has("d.md") {
		t.Error("a file is not back")
	}
}

func TestAPageSaysWhenItIsOutOfDate(t *testing.T) {
	s := newTour(t, map[string]string{"a.md": "otter", "b.md": "badger", "c.bin": "\x00\x01"})
	s.SetZone("Asia/Tokyo")
	s.visit("/hosts/home/notes/name-only")
	s.look("name-only")
	s.visit("/manual/console")
	s.look("manual")
	s.visit("/search?q=otter")
	s.Until(`document.querySelector(".hits time").title.endsWith("JST")`)
	s.server.Stop()
	s.Type("#q", "badger")
	s.Awaits("The server cannot be reached")
	s.Until(`!document.querySelector(".hits").checkVisibility()`)
	s.look("unreachable")
	s.server.Restart()
	s.Awaits("notes/b.md")

	// This tab's form is then from an earlier sign-in.
	s.visit("/agents")
	s.Holds(`sessionStorage.setItem("old", JSON.stringify([location.href, document.querySelector("[name=csrf]").value]))`)
	s.Press("[value=sign-out]")
	s.signIn()
	s.visit("/agents")
	s.Holds(`(([url, token]) => { history.replaceState(null, "", url); document.getElementsByName("csrf").forEach(e => e.value = token) })(JSON.parse(sessionStorage.getItem("old")))`)
	s.Click("[value=revoke]")
	s.Text("html:not([data-locked]) .notice.warn ~ .rows")
	s.Sees("nothing was done")
	s.look("earlier-sign-in")
}
