package writes

import (
	"strings"
	"testing"

	"inseam/cmd/inseam/inseamtest"
)

func TestAFolderMovesAsOneChange(t *testing.T) {
	content := files{
		".gitignore": "/pinned/secret.md\n/shut/\n*.bak\n", "pinned/secret.md": "hidden", "pinned/a.md": "a",
		"old/a.md": "heron", "old/deep/b.md": "otter", "old/.env": "A=1", "old/.gitignore": "/local.md", "old/local.md": "hidden", "old/c.bak": "hidden",
	}
	onEachDisk(t, content, func(s *scene, _ string) {
		id := s.Must("get", args{"address": "notes/old/deep/b.md"}).Get("record.id")
		s.Fails("forbidden", "move", args{"address": "notes/pinned", "to": "notes/free"})
		s.Fails("forbidden", "move", args{"address": "notes/old", "to": "notes/shut"})
		s.Fails("conflict", "move", args{"address": "notes/old", "to": "notes/pinned"})
		s.Fails("invalid", "move", args{"address": "notes/old", "to": "notes/old/deep/in"})

		inseamtest.Expect(s, s.Must("move", args{"address": "notes/old/", "to": "notes/2024/new/"}), "moved", "3", "entry.address", inseamtest.At("2024/new"))
		if got := strings.Join(s.Search("otter"), " "); got != inseamtest.At("2024/new/deep/b.md") {
			s.Errorf("search finds %q", got)
		}
		s.sync()
		inseamtest.Expect(s, s.Must("get", args{"address": "notes/2024/new/deep/b.md"}), "record.id", id)
		if s.onDisk("2024/new/.env") != "A=1" || len(s.Search("hidden")) > 0 {
			s.Error("a hidden file was left behind, or is shown")
		}
		s.undo(s.newest())
		s.expectTree(".gitignore old old/.env old/.gitignore old/a.md old/c.bak old/deep old/deep/b.md old/local.md pinned pinned/a.md pinned/secret.md")
		inseamtest.Expect(s, s.Must("get", args{"address": "notes/old/deep/b.md"}), "record.id", id)
	})
}

func TestAFolderOfThePadMovesAsOneChange(t *testing.T) {
	t.Parallel()
	s := newScene(t, "folder", nil)
	own := strings.TrimSuffix(s.Must("hosts", nil).Get("padFolder"), "/")
	for _, name := range []string{"a.md", "deep/b.md"} {
		s.Must("write", args{"address": own + "/drafts/" + name, "content": name})
	}
	s.Fails("forbidden", "move", args{"address": own, "to": own + "2"})
	s.undo(s.change("move", args{"address": own + "/drafts", "to": own + "/done"}))
	inseamtest.Expect(t, s.Must("list", args{"prefix": own + "/"}), "entries.*.address", own+"/drafts/a.md "+own+"/drafts/deep/b.md")
}

func TestEditReplacesAllAndShowsTheChangedLines(t *testing.T) {
	t.Parallel()
	s := newScene(t, "folder", files{
		"a.md":     "# Plan\r\nAsk Bob, then Bob.\r\nWait.\r\nPay Bob.\r\n",
		"app.yaml": "url: postgres://app:Xk29fjq81LmZp@old.example.org/db\n",
		"many.md":  strings.Repeat(strings.Repeat("語", 2000)+" Bob\n", 300),
	})
	if text := s.Fails("conflict", "edit", args{"address": "notes/a.md", "find": "Bob", "replace": "Eve"}); !strings.Contains(text, "all") {
		t.Errorf("the error does not tell of all: %s", text)
	}
	s.Fails("invalid", "edit", args{"address": "notes/a.md", "append": "x", "all": true})
	r := s.Must("edit", args{"address": "notes/a.md", "find": "Bob", "replace": "Eve\nand Al", "all": true})
	inseamtest.Expect(t, r, "replaced", "3", "changed.*.line", "2 6", "changed.1.text", "Pay Eve\r\nand Al.")
	if got := s.onDisk("a.md"); got != "# Plan\r\nAsk Eve\r\nand Al, then Eve\r\nand Al.\r\nWait.\r\nPay Eve\r\nand Al.\r\n" {
		t.Errorf("the file has %q", got)
	}
	inseamtest.Expect(t, s.Must("edit", args{"address": "notes/a.md", "append": "End.\n"}), "changed.*.line", "8", "changed.*.text", "End.")

	r = s.Must("edit", args{"address": "notes/app.yaml", "find": "old", "replace": "new"})
	inseamtest.Expect(t, r, "changed.*.text", "url: postgres://app:[secret]@new.example.org/db")

	r = s.Must("edit", args{"address": "notes/many.md", "find": "Bob", "replace": "Eve", "all": true})
	if r.Get("replaced") != "300" || len(r.Text) > 8<<10 || !strings.HasSuffix(r.Get("changed.0.text"), "語 Eve") {
		t.Errorf("%d bytes: %.500s", len(r.Text), r.Text)
	}
	s.Fails("too_large", "edit", args{"address": "notes/many.md", "find": "語", "replace": strings.Repeat("x", 1<<20), "all": true})
}

func TestTheCommandLineEditsAndMoves(t *testing.T) {
	t.Parallel()
	s := newScene(t, "folder", files{"old/a.md": "Ask Bob.\nWait.\nPay Bob.\n"})
	if out := s.server.Site.Must("edit", "notes/old/a.md", "--find", " Bob", "--replace", "", "--all"); !strings.Contains(out, "1: Ask.\n3: Pay.") {
		t.Errorf("edit prints %q", out)
	}
	s.run("move", "notes/old", "notes/new")
	s.expectTree("new new/a.md")
	s.undo(s.newest())
	if got := s.onDisk("old/a.md"); got != "Ask.\nWait.\nPay.\n" {
		t.Errorf("the file has %q", got)
	}
}
